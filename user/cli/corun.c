#include <stdlib.h>

#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/cli/commands.h"
#include "user/cli/experiment_options.h"
#include "user/cli/tenant_options.h"
#include "user/contention/predict/mixing.h"

static void print_pairs(const struct pair *pairs, size_t count, const struct conditions *conditions,
			enum format format)
{
	static const struct column columns[] = {
		{ "victim", "VICTIM", COLUMN_TEXT, 0 },
		{ "aggressor", "AGGRESSOR", COLUMN_TEXT, 0 },
		MEASUREMENT_COLUMNS("pd"),
	};
	const struct rows_layout layout = { columns, COUNT_OF(columns), "pairs",
					    conditions_json(conditions) };
	struct rows *rows = rows_begin(stdout, format, &layout);

	for (size_t i = 0; i < count; i++) {
		rows_text(rows, pairs[i].victim);
		rows_text(rows, pairs[i].aggressor);
		rows_measurement(rows, pairs[i].pd);
	}
	rows_end(rows);
	if (format == FORMAT_TEXT)
		puts("\nLOW to HIGH is the 95% interval.");
}

static int run_pairs(struct lab *lab, const struct arguments *arguments, enum format format)
{
	struct pair *pairs = NULL;
	size_t count = 0;
	const int err =
		measure_pairs(lab, arguments->operands, arguments->operand_count, &pairs, &count);

	if (!err)
		print_pairs(pairs, count, &lab->conditions, format);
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

static int run_mix(struct lab *lab, const char *victim, const struct option_list *aggressors,
		   enum format format)
{
	struct pair mix = { .victim = xstrdup(victim), .aggressor = mix_name(aggressors) };
	const int err = measure_mix(lab, victim, mix.aggressor, &mix.pd);

	if (!err)
		print_pairs(&mix, 1, &lab->conditions, format);
	free(mix.victim);
	free(mix.aggressor);
	return err;
}

static int run_tenants(const struct experiment_flags *flags, const struct visiting_flags *visiting,
		       struct error *error)
{
	struct pair *pairs = NULL;
	size_t count = 0;
	struct visit visit;
	int err;

	if (visiting->tenants.count < 2)
		return fail(error, -EINVAL, "a pair needs two tenants; give --tenant for each");
	if (!visiting->precautions.dry_run &&
	    !(visiting->precautions.allow_stress && visiting->allow_pause))
		return fail(error, -EPERM,
			    "a running tenant is alone only while the other is paused; see what "
			    "that takes with --dry-run, and accept it with --allow-stress "
			    "--allow-pause");
	err = visiting_open(flags, visiting, &visit, error);
	if (!err)
		err = measure_live_pairs(&visit, &pairs, &count);
	if (!err && count)
		print_pairs(pairs, count, &visit.conditions, flags->format);
	pairs_free(pairs, count);
	return visit_close(&visit, err);
}

int cmd_corun(int argc, char **argv, struct error *error)
{
	struct experiment_flags flags = EXPERIMENT_DEFAULTS(12 * NS_PER_S);
	struct visiting_flags visiting = VISITING_DEFAULTS;
	struct option_list aggressors = { 0 };
	const char *victim = NULL;
	const struct option_spec options[] = {
		{ "victim", 0, "NAME", "Measure this workload in one mix, instead of pairs",
		  .text = &victim },
		{ "aggressor", 0, "NAME,...",
		  "The victim's neighbours, all at once; may be repeated", .list = &aggressors },
		{ "duration", 'd', "DURATION", "The time to spend on each pair (default: 12s)",
		  .duration_ns = &flags.lab.budget_ns },
		{ "tenant", 0, "NAME", "Measure running tenants; give it for two or more",
		  .list = &visiting.tenants },
		VISITING_OPTIONS(visiting),
		EXPERIMENT_OPTIONS(flags),
		{ 0 },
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
		.options = options,
		.max_operands = SIZE_MAX,
	};
	const struct arguments arguments = options_parse(&usage, argc, argv);
	struct lab lab;
	int err = visiting_check(&visiting, visiting.tenants.count, error);

	if (err)
		return err;
	if (visiting.tenants.count) {
		if (victim || aggressors.count || arguments.operand_count ||
		    flags.cpu != UINT64_MAX)
			return fail(error, -EINVAL,
				    "--tenant goes with no other names, and no --cpu");
		visiting.allow_pause |= visiting.precautions.dry_run;
		return run_tenants(&flags, &visiting, error);
	}
	if (!victim != !aggressors.count || (victim && arguments.operand_count))
		return fail(error, -EINVAL,
			    "a mix takes both --victim and --aggressor, and no other names");
	flags.width = victim ? 0 : 1; /* In a pair each is a victim, so their seats are alike. */
	err = experiment_open(&flags, &lab, error);
	if (!err)
		err = victim ? run_mix(&lab, victim, &aggressors, flags.format)
			     : run_pairs(&lab, &arguments, flags.format);
	return lab_close(&lab, err);
}
