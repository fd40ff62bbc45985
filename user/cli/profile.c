#include <stdlib.h>

#include "user/analysis/blame/drift.h"
#include "user/cli/baseline_options.h"
#include "user/cli/commands.h"
#include "user/cli/experiment_options.h"
#include "user/views/text/experiment_result.h"

static int profile_command(const struct experiment_flags *flags, const struct arguments *arguments,
			   struct profile **out, struct error *error)
{
	const struct experiment_options options = experiment_options(flags);
	struct command_experiment experiment;
	int err = command_experiment_open(&options, &experiment, error);

	if (!err)
		err = command_measure_profile(&experiment, arguments->operands[0],
					      arguments->command, out);
	return command_experiment_close(&experiment, err);
}

static int profile_tenant(const struct experiment_flags *flags, const char *name, bool whole_host,
			  struct profile **out, struct error *error)
{
	const struct tenant_experiment_options options = tenant_options(flags);
	struct tenant_experiment experiment;
	int err = tenant_experiment_open(&options, &experiment, error);

	if (!err)
		err = (whole_host ? whole_host_measure : tenant_measure_profile)(&experiment, name,
										 out);
	return tenant_experiment_close(&experiment, err);
}

struct renewal {
	const struct experiment_flags *flags;
	struct trace_reader *reader;
	struct topology topology;
	struct store *store;
	struct drifter *drifters;
	struct stale_list list;
};

static int find_drifters(struct renewal *renewal, const char *trace,
			 const struct trace_options *reading, struct error *error)
{
	const struct baseline_sources baseline = { .store = renewal->flags->common.store };
	const char *here = renewal->topology.host_type;
	struct baselines *baselines = NULL;
	const struct trace_header *header;
	struct span span;
	int err = trace_options_open(reading, trace, &renewal->reader, &span, error);

	if (err)
		return err;
	header = trace_header(renewal->reader);
	if (!header->metric)
		return fail(error, -EINVAL,
			    "%s has no CPI, by which a change would show; profile tenants by name",
			    trace);
	if (!trace_header_fits_host_type(header, here))
		return fail(error, -EINVAL,
			    "%s is from \"%s\", not \"%s\"; run this where it was recorded", trace,
			    header->host_type, here);
	err = baseline_sources_load(&baseline, header, renewal->reader, &baselines, error);
	if (!err)
		err = drift_trace(renewal->reader, span, baselines, reading->tenant,
				  &renewal->drifters, &renewal->list.drifter_count, error);
	baselines_free(baselines);
	return err;
}

static int renew(struct renewal *renewal, struct error *error)
{
	const struct experiment_flags *const flags = renewal->flags;
	const struct tenant_experiment_options options = tenant_options(flags);
	struct stale_list *const list = &renewal->list;
	int err = 0;

	list->drifters = renewal->drifters;
	list->host_type = renewal->topology.host_type;
	list->sharing = options.common.layout.sharing;
	if (list->drifter_count)
		err = store_open(options.common.store, DATABASE_READ, &renewal->store, error);
	if (!err && list->drifter_count)
		err = stale_find(list, renewal->store, error);
	if (!err)
		err = tenant_options_check(flags, list->count > 1 ? 2 : 1, error);
	if (err)
		return err;
	if (!list->count)
		note(error, "no profile is stale");
	err = stale_renew(list, &options, error);
	if (list->count ? !flags->precautions.dry_run : flags->format != FORMAT_TEXT)
		print_stale(list, flags->format);
	return err;
}

/* Profiles again the tenants that have drifted in a trace, among those that --tenant matches. */
static int profile_stale(const struct experiment_flags *flags, const char *trace,
			 const struct trace_options *span, struct error *error)
{
	const struct trace_options reading = { .tenant = flags->tenants.items[0],
					       .from = span->from,
					       .to = span->to };
	struct renewal renewal = { .flags = flags };
	int err = precautions_permit(&flags->precautions, error);

	if (!err)
		err = topology_load(&renewal.topology, error);
	if (!err)
		err = find_drifters(&renewal, trace, &reading, error);
	if (!err)
		err = renew(&renewal, error);
	stale_release(&renewal.list);
	free(renewal.drifters);
	store_close(renewal.store);
	trace_close(renewal.reader);
	topology_free(&renewal.topology);
	return err;
}

int cmd_profile(int argc, char **argv, struct error *error)
{
	struct experiment_flags flags = EXPERIMENT_DEFAULTS(32 * NS_PER_S);
	struct trace_options span = { 0 };
	const char *stale = NULL;
	bool whole_host = false;
	struct profile *profile = NULL;
	const struct option_spec options[OPTIONS_MAX] = {
		{ "duration", 'd', "DURATION", "The time to spend (default: 32s)",
		  .duration_ns = &flags.common.budget_ns },
		{ "width", 0, "N", "Stressor threads (default: one on each CPU that is shared)",
		  .number = &flags.width, .min = 1, .max = CPU_SETSIZE },
		{ "tenant", 0, "NAME", "Profile this running VM, service or cgroup",
		  .list = &flags.tenants },
		{ "whole-host", 0, NULL, "Profile all busy tenants, or each --tenant, as one mix",
		  .flag = &whole_host },
		{ "stale", 0, "TRACE", "Profile again the tenants that have changed in this trace",
		  .text = &stale },
		SPAN_OPTIONS(span),
		EXPERIMENT_OPTIONS(flags),
	};
	const struct usage usage = {
		.synopsis = "NAME [OPTION]... -- COMMAND...\n"
			    "NAME (--tenant NAME | --whole-host) [OPTION]...\n"
			    "--stale TRACE [OPTION]...",
		.about = "Measure how much eight stressors slow a command, and it them, and save\n"
			 "that as the profile NAME. The command is run hundreds of times: it\n"
			 "should do the same work each time, in 20-200 ms. A running tenant is\n"
			 "measured where it is, and is slowed down meanwhile.",
		.example = "sudo cotenant profile gzip -- gzip -c /bin/bash\n"
			   "sudo cotenant profile web --tenant web-1 --dry-run\n"
			   "sudo cotenant profile --stale host.trace --allow-stress",
		.operands.max = 1,
		.takes_command = true,
	};
	const struct arguments arguments = options_parse(&usage, options, argc, argv);
	const bool running = stale || whole_host || flags.tenants.count;
	int err = tenant_options_check(
		&flags, whole_host && flags.tenants.count ? flags.tenants.count : running, error);

	if (err)
		return err;
	if (running == !!arguments.command)
		return fail(error, -EINVAL,
			    "%s to profile; give a command after --, or else --tenant",
			    running ? "too much" : "nothing");
	if (whole_host && stale)
		return fail(error, -EINVAL, "give either --whole-host or --stale");
	if (!whole_host && flags.tenants.count > 1)
		return fail(error, -EINVAL,
			    "a profile is of one tenant; give --tenant once, or add --whole-host");
	if (stale && (arguments.operand_count || flags.common.trace))
		return fail(error, -EINVAL, "--stale finds the names itself, and writes no trace");
	if (!stale && (span.from || span.to))
		return fail(error, -EINVAL, "--from and --to need a trace; name one with --stale");
	flags.common.force |= stale != NULL; /* It asks for profiles to be replaced. */
	if (stale)
		return profile_stale(&flags, stale, &span, error);
	if (!arguments.operand_count)
		return fail(error, -EINVAL, "expected: cotenant profile NAME; name the profile");
	err = running ? profile_tenant(&flags, arguments.operands[0], whole_host, &profile, error)
		      : profile_command(&flags, &arguments, &profile, error);
	if (profile)
		print_profile(profile, flags.format);
	profile_free(profile);
	return err;
}
