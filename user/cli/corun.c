#include <stdlib.h>

#include "user/base/memory.h"
#include "user/cli/commands.h"
#include "user/cli/experiment_options.h"
#include "user/contention/predict/mixing.h"
#include "user/views/text/experiment_result.h"

static int run_pairs(struct command_experiment *experiment, const struct arguments *arguments,
		     enum format format)
{
	struct pair *pairs = NULL;
	size_t count = 0;
	const int err = command_measure_pairs(experiment, arguments->operands,
					      arguments->operand_count, &pairs, &count);

	if (!err)
		print_pairs(pairs, count, &experiment->base.conditions, format);
	pairs_free(pairs, count);
	return err;
}

/* The name under which a mix is saved: its members between commas. The caller frees it. */
static char *mix_name(const struct option_list *aggressors)
{
	char *name;
	size_t size;
	FILE *const stream = xmemstream(&name, &size);

	for (size_t i = 0; i < aggressors->count; i++) {
		char *const members = mix_spelling(aggressors->items[i]);

		fprintf(stream, "%s%s", i ? "," : "", members);
		free(members);
	}
	fclose(stream);
	return name;
}

static int run_mix(struct command_experiment *experiment, const char *victim,
		   const struct option_list *aggressors, enum format format)
{
	struct pair mix = { .victim = xstrdup(victim), .aggressor = mix_name(aggressors) };
	const int err = command_measure_mix(experiment, victim, mix.aggressor, &mix.pd);

	if (!err)
		print_pairs(&mix, 1, &experiment->base.conditions, format);
	free(mix.victim);
	free(mix.aggressor);
	return err;
}

static int run_tenants(const struct experiment_flags *flags, struct error *error)
{
	const struct tenant_experiment_options options = tenant_options(flags);
	struct pair *pairs = NULL;
	size_t count = 0;
	struct tenant_experiment experiment;
	int err;

	if (flags->tenants.count < 2)
		return fail(error, -EINVAL, "a pair needs two tenants; give --tenant for each");
	if (!flags->precautions.dry_run && !(flags->precautions.allow_stress && flags->allow_pause))
		return fail(error, -EPERM,
			    "a running tenant is alone only while the other is paused; see what "
			    "that takes with --dry-run, and accept it with --allow-stress "
			    "--allow-pause");
	err = tenant_experiment_open(&options, &experiment, error);
	if (!err)
		err = tenant_measure_pairs(&experiment, &pairs, &count);
	if (!err && count)
		print_pairs(pairs, count, &experiment.base.conditions, flags->format);
	pairs_free(pairs, count);
	return tenant_experiment_close(&experiment, err);
}

int cmd_corun(int argc, char **argv, struct error *error)
{
	struct experiment_flags flags = EXPERIMENT_DEFAULTS(12 * NS_PER_S);
	struct option_list aggressors = { 0 };
	const char *victim = NULL;
	const struct option_spec options[OPTIONS_MAX] = {
		{ "victim", 0, "NAME", "Measure this workload in one mix, instead of pairs",
		  .text = &victim },
		{ "aggressor", 0, "NAME,...",
		  "The victim's neighbours, all at once; may be repeated", .list = &aggressors },
		{ "duration", 'd', "DURATION", "The time to spend on each pair (default: 12s)",
		  .duration_ns = &flags.common.budget_ns },
		{ "tenant", 0, "NAME", "Measure running tenants; give it for two or more",
		  .list = &flags.tenants },
		EXPERIMENT_OPTIONS(flags),
	};
	const struct usage usage = {
		.synopsis = "[NAME]... [OPTION]...\n"
			    "--victim NAME --aggressor NAME,... [OPTION]...\n"
			    "--tenant NAME --tenant NAME [OPTION]...",
		.about = "Measure how much profiled workloads slow each other, two at a time:\n"
			 "those named, or all. A pair is saved at once, and not measured again.",
		.example = "sudo cotenant corun gzip xz sort\n"
			   "sudo cotenant corun --tenant web-1 --tenant db-1 --allow-stress "
			   "--allow-pause",
		.operands.max = SIZE_MAX,
	};
	const struct arguments arguments = options_parse(&usage, options, argc, argv);
	struct experiment_options common;
	struct command_experiment experiment;
	int err = tenant_options_check(&flags, flags.tenants.count, error);

	if (err)
		return err;
	if (flags.tenants.count) {
		if (victim || aggressors.count || arguments.operand_count ||
		    flags.cpu != UINT64_MAX)
			return fail(error, -EINVAL,
				    "--tenant goes with no other names, and no --cpu");
		flags.allow_pause |= flags.precautions.dry_run;
		return run_tenants(&flags, error);
	}
	if (!victim != !aggressors.count || (victim && arguments.operand_count))
		return fail(error, -EINVAL,
			    "a mix takes both --victim and --aggressor, and no other names");
	flags.width = victim ? 0 : 1; /* In a pair each is a victim, so their CPUs are alike. */
	common = experiment_options(&flags);
	err = command_experiment_open(&common, &experiment, error);
	if (!err)
		err = victim ? run_mix(&experiment, victim, &aggressors, flags.format)
			     : run_pairs(&experiment, &arguments, flags.format);
	return command_experiment_close(&experiment, err);
}
