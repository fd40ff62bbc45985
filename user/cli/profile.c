#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/cli/commands.h"
#include "user/cli/experiment_options.h"
#include "user/cli/tenant_options.h"
#include "user/contention/experiment/whole_host.h"

static void print_profile(const struct profile *profile, enum format format)
{
	static const struct column columns[] = {
		{ "probe", "PROBE", COLUMN_TEXT, 0 },
		MEASUREMENT_COLUMNS("degradation"),
	};
	json_t *about = conditions_json(&profile->conditions);
	const struct rows_layout layout = { columns, COUNT_OF(columns), "probes", about };
	struct rows *rows;

	json_object_set_new(about, "workload", json_text(profile->name));
	json_object_set_new(about, "width", json_integer(profile->width));
	json_object_set_new(about, "cost_alone", json_known(profile->cost_alone));
	rows = rows_begin(stdout, format, &layout);
	for (size_t i = 0; i < profile->probe_count; i++) {
		rows_text(rows, profile->probes[i].name);
		rows_measurement(rows, profile->probes[i].degradation);
	}
	rows_end(rows);
	if (format == FORMAT_TEXT)
		puts("\nvcs: how much the stressor slows the workload. vci: the other way round.\n"
		     "LOW to HIGH is the 95% interval.\n"
		     "Stressors: Cache or Memory, Sequential or Random, Read or Write.");
}

static int profile_command(const struct experiment_flags *flags, const struct arguments *arguments,
			   struct error *error)
{
	struct profile *profile = NULL;
	struct lab lab;
	int err = experiment_open(flags, &lab, error);

	if (!err)
		err = measure_profile(&lab, arguments->operands[0], arguments->command, &profile);
	err = lab_close(&lab, err);
	if (profile)
		print_profile(profile, flags->format);
	profile_free(profile);
	return err;
}

static int profile_tenant(const struct experiment_flags *flags,
			  const struct visiting_flags *visiting, const char *name, bool whole_host,
			  struct error *error)
{
	struct profile *profile = NULL;
	struct visit visit;
	int err = visiting_open(flags, visiting, &visit, error);

	if (!err)
		err = (whole_host ? measure_host : measure_live_profile)(&visit, name, &profile);
	err = visit_close(&visit, err);
	if (profile)
		print_profile(profile, flags->format);
	profile_free(profile);
	return err;
}

int cmd_profile(int argc, char **argv, struct error *error)
{
	struct experiment_flags flags = EXPERIMENT_DEFAULTS(32 * NS_PER_S);
	struct visiting_flags visiting = VISITING_DEFAULTS;
	struct reading_flags span = { 0 };
	const char *stale = NULL;
	bool whole_host = false;
	const struct option_spec options[] = {
		{ "duration", 'd', "DURATION", "The time to spend (default: 32s)",
		  .duration_ns = &flags.lab.budget_ns },
		{ "width", 0, "N", "Stressor threads (default: one on each CPU that is shared)",
		  .number = &flags.width, .min = 1, .max = CPU_SETSIZE },
		{ "tenant", 0, "NAME", "Profile this running VM, service or cgroup",
		  .list = &visiting.tenants },
		{ "whole-host", 0, NULL, "Profile all busy tenants, or each --tenant, as one mix",
		  .flag = &whole_host },
		{ "stale", 0, "TRACE", "Profile again the tenants that have changed in this trace",
		  .text = &stale },
		SPAN_OPTIONS(span),
		VISITING_OPTIONS(visiting),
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
	const bool running = stale || whole_host || visiting.tenants.count;
	const int err = visiting_check(
		&visiting, whole_host && visiting.tenants.count ? visiting.tenants.count : running,
		error);

	if (err)
		return err;
	if (running == !!arguments.command)
		return fail(error, -EINVAL,
			    "%s to profile; give a command after --, or else --tenant",
			    running ? "too much" : "nothing");
	if (whole_host && stale)
		return fail(error, -EINVAL, "give either --whole-host or --stale");
	if (!whole_host && visiting.tenants.count > 1)
		return fail(error, -EINVAL,
			    "a profile is of one tenant; give --tenant once, or add --whole-host");
	if (stale && (arguments.operand_count || flags.lab.trace))
		return fail(error, -EINVAL, "--stale finds the names itself, and writes no trace");
	if (!stale && (span.from || span.to))
		return fail(error, -EINVAL, "--from and --to need a trace; name one with --stale");
	flags.lab.force |= stale != NULL; /* It asks for profiles to be replaced. */
	if (stale)
		return profile_stale(&flags, &visiting, stale, &span, error);
	if (!arguments.operand_count)
		return fail(error, -EINVAL, "expected: cotenant profile NAME; name the profile");
	return running ? profile_tenant(&flags, &visiting, arguments.operands[0], whole_host, error)
		       : profile_command(&flags, &arguments, error);
}
