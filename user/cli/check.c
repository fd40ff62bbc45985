#include <math.h>

#include "user/cli/commands.h"
#include "user/cli/progress.h"
#include "user/cli/trace_options.h"
#include "user/views/text/check_result.h"

#define DEGRADATION_DEFAULT 0.1

struct check_flags {
	struct trace_options reading, baseline_reading;
	const char *baseline;
	struct destination junit;
	enum format format;
	struct check_request request;
	struct error *error;
};

static bool has_baseline(const struct check_flags *flags)
{
	return flags->baseline || flags->baseline_reading.from || flags->baseline_reading.to;
}

static int settle_limits(struct check_flags *flags)
{
	struct check_limits *const limits = &flags->request.limits;

	if (has_baseline(flags) && isnan(limits->degradation))
		limits->degradation = DEGRADATION_DEFAULT;
	if (!has_baseline(flags) && !isnan(limits->degradation))
		return fail(flags->error, -EINVAL,
			    "--max-degradation needs something to compare with; give "
			    "--baseline TRACE, or --baseline-to TIME");
	if (isnan(limits->degradation) && isnan(limits->wait) && isnan(limits->lost))
		return fail(flags->error, -EINVAL,
			    "nothing to check; give --baseline, --max-wait or --max-lost");
	return 0;
}

static int open_traces(struct check_flags *flags, const char *path)
{
	struct span span, before;
	int err = trace_options_open(&flags->reading, path, &flags->request.trace, &span,
				     flags->error);

	if (err || !has_baseline(flags))
		return err;
	err = trace_options_open(&flags->baseline_reading, flags->baseline ? flags->baseline : path,
				 &flags->request.baseline, &before, flags->error);
	/* What both sides hold would dilute the difference between them. */
	if (!err && !flags->baseline && span.from_ns < before.to_ns && before.from_ns < span.to_ns)
		err = fail(flags->error, -EINVAL,
			   "the baseline overlaps the time to check; part them, as in "
			   "--baseline-to 5m --from 5m");
	return err;
}

/* The JUnit file is written in any case, so that an older one cannot pass for this run's. */
static int run(struct check_flags *flags, const char *path)
{
	struct check check = { 0 };
	int saved = 0, result = settle_limits(flags);

	if (!result)
		result = open_traces(flags, path);
	if (!result) {
		struct progress *const progress = progress_start("Reading", flags->request.trace);

		result = check_run(&flags->request, &check, flags->error);
		progress_stop(progress);
	}
	if (flags->junit.path)
		saved = check_result_save_junit(result ? NULL : &check, &flags->junit,
						flags->error);
	if (!result) {
		check_result_print(&check, flags->format, flags->error);
		result =
			check.outcome == OUTCOME_ERROR ? -ENODATA : check.outcome == OUTCOME_FAILED;
	}
	check_release(&check);
	trace_close(flags->request.trace);
	trace_close(flags->request.baseline);
	return saved ? saved : result;
}

int cmd_check(int argc, char **argv, struct error *error)
{
	struct check_flags flags = { .baseline_reading.prefix = "baseline-",
				     .request.limits = { NAN, NAN, NAN },
				     .error = error };
	const struct option_spec options[OPTIONS_MAX] = {
		{ "baseline", 0, "TRACE", "Compare tenants with their namesakes in this trace",
		  .text = &flags.baseline },
		{ "baseline-from", 0, "TIME",
		  "Start the baseline here; without --baseline, in TRACE",
		  .text = &flags.baseline_reading.from },
		{ "baseline-to", 0, "TIME", "Stop the baseline here",
		  .text = &flags.baseline_reading.to },
		{ "max-degradation", 0, "SHARE",
		  "Limit the cost over the baseline's (default: 10%)",
		  .fraction = &flags.request.limits.degradation },
		{ "max-wait", 0, "SHARE", "Limit a tenant's wait and throttling, over its CPU time",
		  .fraction = &flags.request.limits.wait },
		{ "max-lost", 0, "SHARE", "Limit the CPU time that the monitor lost",
		  .fraction = &flags.request.limits.lost },
		OPTION_MIX_HOST_TYPES(&flags.request.mix_host_types),
		TRACE_OPTIONS(flags.reading),
		{ "junit", 0, "FILE", "Also write the result as JUnit XML", .is_output = true,
		  .text = &flags.junit.path },
		OPTION_FORCE_OUTPUT(&flags.junit),
		OPTION_FORMAT("text|csv|json", &flags.format),
	};
	const struct usage usage = {
		.synopsis = "TRACE [OPTION]...",
		.about = "Hold a trace to limits. The exit status is 0 if it passes,\n"
			 "1 if it fails, and 2 if the data cannot say.",
		.example =
			"cotenant check new.trace --baseline old.trace --max-degradation 10%\n"
			"cotenant check host.trace --baseline-to 5m --from 5m --tenant 'web-*'\n"
			"cotenant check host.trace --max-wait 5% --max-lost 1% --junit check.xml",
		.operands = { .min = 1, .max = 1 },
	};
	const struct arguments arguments = options_parse(&usage, options, argc, argv);
	const int err = OUTPUT_CHECK(error, &flags.junit, arguments.operands[0], flags.baseline);

	/* A tenant that only the baseline has is a finding, so the check applies the glob. */
	flags.request.glob = flags.reading.tenant;
	flags.reading.tenant = NULL;
	return err ? err : run(&flags, arguments.operands[0]);
}
