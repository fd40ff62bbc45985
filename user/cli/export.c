#include "user/cli/commands.h"
#include "user/cli/progress.h"
#include "user/cli/trace_options.h"
#include "user/trace/summary.h"
#include "user/views/text/samples.h"

static int print_intervals(struct trace_reader *trace, const struct samples_view *view,
			   struct error *error)
{
	struct samples_printer *const printer = samples_begin(view, trace_header(trace));
	const struct interval *interval;
	int result;

	while ((result = trace_next(trace, &interval, error)) == 1 && !ferror(stdout))
		samples_print(printer, interval);
	samples_end(printer);
	return result < 0 ? result : 0; /* main() checks stdout. */
}

static int print_summary(struct trace_reader *trace, struct samples_view view, struct error *error)
{
	struct interval total;
	struct progress *const progress = progress_start("Reading", trace);
	const int err = summary_read(trace, &total, error);

	progress_stop(progress);
	view.total = &total;
	if (!err) {
		struct samples_printer *const printer = samples_begin(&view, trace_header(trace));

		samples_print(printer, &total);
		samples_end(printer);
	}
	summary_release(&total);
	return err;
}

static int choose_rows(const bool *asked, enum row_kind *chosen, struct error *error)
{
	for (enum row_kind kind = 0; kind < ROW_KINDS; kind++) {
		if (asked[kind] && *chosen != ROWS_OF_TENANTS)
			return fail(
				error, -EINVAL,
				"a table has one kind of row; give only one of --vcpus, --waits, "
				"--devices, --caches and --limits");
		if (asked[kind])
			*chosen = kind;
	}
	return 0;
}

int cmd_export(int argc, char **argv, struct error *error)
{
	struct samples_view view = { .format = FORMAT_CSV };
	struct trace_options selection = { 0 };
	bool summary = false, asked[ROW_KINDS] = { false };
	const struct option_spec options[OPTIONS_MAX] = {
		{ "summary", 0, NULL, "One row for each tenant, with its totals",
		  .flag = &summary },
		{ "vcpus", 0, NULL, "Rows for the vCPUs of VMs, and not for tenants",
		  .flag = &asked[ROWS_OF_VCPUS] },
		{ "waits", 0, NULL, "Rows for who held the CPU while each tenant waited",
		  .flag = &asked[ROWS_OF_WAITS] },
		{ "devices", 0, NULL, "Rows for each tenant's I/O on each block device",
		  .flag = &asked[ROWS_OF_DEVICES] },
		{ "caches", 0, NULL, "Rows for its CPU time under each last-level cache",
		  .flag = &asked[ROWS_OF_CACHES] },
		{ "limits", 0, NULL, "Rows for the limits in force on it",
		  .flag = &asked[ROWS_OF_LIMITS] },
		TRACE_OPTIONS(selection),
		OPTION_FORMAT("csv|json|text", &view.format),
	};
	const struct usage usage = {
		.synopsis = "TRACE [OPTION]...",
		.about = "Print a trace, one row for each tenant and interval.",
		.example = "cotenant export host.trace --summary --format text\n"
			   "cotenant export host.trace --waits --summary --format text\n"
			   "cotenant export host.trace --tenant 'web-*' --from -5m",
		.operands = { .min = 1, .max = 1 },
	};
	const struct arguments arguments = options_parse(&usage, options, argc, argv);
	struct trace_reader *trace = NULL;
	struct span span;
	int err = choose_rows(asked, &view.kind, error);

	if (!err)
		err = trace_options_open(&selection, arguments.operands[0], &trace, &span, error);
	view.tenant = selection.tenant;
	if (!err)
		err = summary ? print_summary(trace, view, error)
			      : print_intervals(trace, &view, error);
	trace_close(trace);
	return err;
}
