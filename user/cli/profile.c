#include "user/cli/commands.h"
#include "user/cli/experiment_options.h"
#include "user/cli/tenant_options.h"
#include "user/contention/experiment/tenant_measure.h"
#include "user/views/text/experiment_result.h"

static int profile_command(const struct experiment_flags *flags, const struct arguments *arguments,
			   struct error *error)
{
	const struct experiment_options options = experiment_options(flags);
	struct profile *profile = NULL;
	struct command_experiment experiment;
	int err = command_experiment_open(&options, &experiment, error);

	if (!err)
		err = command_measure_profile(&experiment, arguments->operands[0],
					      arguments->command, &profile);
	err = command_experiment_close(&experiment, err);
	if (profile)
		print_profile(profile, flags->format);
	profile_free(profile);
	return err;
}

static int profile_tenant(const struct experiment_flags *flags, const struct tenant_flags *tenants,
			  const char *name, bool whole_host, struct error *error)
{
	const struct tenant_experiment_options options = tenant_options(flags, tenants);
	struct profile *profile = NULL;
	struct tenant_experiment experiment;
	int err = tenant_experiment_open(&options, &experiment, error);

	if (!err)
		err = (whole_host ? whole_host_measure : tenant_measure_profile)(&experiment, name,
										 &profile);
	err = tenant_experiment_close(&experiment, err);
	if (profile)
		print_profile(profile, flags->format);
	profile_free(profile);
	return err;
}

int cmd_profile(int argc, char **argv, struct error *error)
{
	struct experiment_flags flags = EXPERIMENT_DEFAULTS(32 * NS_PER_S);
	struct tenant_flags tenants = TENANT_DEFAULTS;
	struct trace_options span = { 0 };
	const char *stale = NULL;
	bool whole_host = false;
	const struct option_spec options[] = {
		{ "duration", 'd', "DURATION", "The time to spend (default: 32s)",
		  .duration_ns = &flags.common.budget_ns },
		{ "width", 0, "N", "Stressor threads (default: one on each CPU that is shared)",
		  .number = &flags.width, .min = 1, .max = CPU_SETSIZE },
		{ "tenant", 0, "NAME", "Profile this running VM, service or cgroup",
		  .list = &tenants.names },
		{ "whole-host", 0, NULL, "Profile all busy tenants, or each --tenant, as one mix",
		  .flag = &whole_host },
		{ "stale", 0, "TRACE", "Profile again the tenants that have changed in this trace",
		  .text = &stale },
		SPAN_OPTIONS(span),
		TENANT_OPTIONS(tenants),
		EXPERIMENT_OPTIONS(flags),
		{ 0 },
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
		.options = options,
		.max_operands = 1,
		.takes_command = true,
	};
	const struct arguments arguments = options_parse(&usage, argc, argv);
	const bool running = stale || whole_host || tenants.names.count;
	const int err = tenant_options_check(
		&tenants, whole_host && tenants.names.count ? tenants.names.count : running, error);

	if (err)
		return err;
	if (running == !!arguments.command)
		return fail(error, -EINVAL,
			    "%s to profile; give a command after --, or else --tenant",
			    running ? "too much" : "nothing");
	if (whole_host && stale)
		return fail(error, -EINVAL, "give either --whole-host or --stale");
	if (!whole_host && tenants.names.count > 1)
		return fail(error, -EINVAL,
			    "a profile is of one tenant; give --tenant once, or add --whole-host");
	if (stale && (arguments.operand_count || flags.common.trace))
		return fail(error, -EINVAL, "--stale finds the names itself, and writes no trace");
	if (!stale && (span.from || span.to))
		return fail(error, -EINVAL, "--from and --to need a trace; name one with --stale");
	flags.common.force |= stale != NULL; /* It asks for profiles to be replaced. */
	if (stale)
		return profile_stale(&flags, &tenants, stale, &span, error);
	if (!arguments.operand_count)
		return fail(error, -EINVAL, "expected: cotenant profile NAME; name the profile");
	return running ? profile_tenant(&flags, &tenants, arguments.operands[0], whole_host, error)
		       : profile_command(&flags, &arguments, error);
}
