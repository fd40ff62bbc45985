/* Reading users' tables of profiles and of pairs. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "models/model.h"
#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/contention/profiles/mix.h"
#include "user/contention/profiles/profile_set.h"
#include "user/formats/sheet.h"

#define PD_DOUBTFUL 10 /* Eleven times the cost alone: far likelier 10%. */

static const struct known_column known_columns[] = {
	{ "workload", QUANTITY_TEXT, NULL },
	{ "victim", QUANTITY_TEXT, NULL },
	{ "aggressor", QUANTITY_TEXT, NULL },
	{ "metric", QUANTITY_TEXT, NULL },
	{ "host_type", QUANTITY_TEXT, NULL },
	{ "sharing", QUANTITY_TEXT, NULL },
	{ "width", QUANTITY_NUMBER, NULL },
	{ "cost_alone", QUANTITY_NUMBER, NULL },
	{ "pd", QUANTITY_SHARE, NULL },
	{ "low", QUANTITY_SHARE, NULL },
	{ "high", QUANTITY_SHARE, NULL },
	{ SENSITIVITY_PREFIX, QUANTITY_SHARE, NULL },
	{ INTENSITY_PREFIX, QUANTITY_SHARE, NULL },
	{ LOW_PREFIX SENSITIVITY_PREFIX, QUANTITY_SHARE, NULL },
	{ LOW_PREFIX INTENSITY_PREFIX, QUANTITY_SHARE, NULL },
	{ HIGH_PREFIX SENSITIVITY_PREFIX, QUANTITY_SHARE, NULL },
	{ HIGH_PREFIX INTENSITY_PREFIX, QUANTITY_SHARE, NULL },
	{ 0 },
};

static struct conditions conditions_at(const struct sheet *sheet)
{
	return (struct conditions){ sheet_text(sheet, table_file_find(sheet->file, "metric")),
				    sheet_text(sheet, table_file_find(sheet->file, "host_type")),
				    sheet_text(sheet, table_file_find(sheet->file, "sharing")) };
}

struct measurement_columns {
	ssize_t value, low, high;
};

/* Beside a value in percent, a bound without a unit may be in percent too. */
static double bound_at(struct sheet *sheet, ssize_t column, ssize_t value)
{
	const double bound = sheet_number(sheet, column);

	if (islessgreater(bound, 0) && !sheet_unit(sheet, column) &&
	    sheet_unit(sheet, value) == unit_find("%"))
		sheet_refuse_share(sheet, column);
	return bound;
}

static struct measurement measurement_at(struct sheet *sheet, struct measurement_columns columns)
{
	return (struct measurement){ sheet_number(sheet, columns.value),
				     bound_at(sheet, columns.low, columns.value),
				     bound_at(sheet, columns.high, columns.value) };
}

struct probe_columns {
	char *name; /* In lower case. */
	struct measurement_columns columns;
};

static ssize_t bound_column(const struct sheet *sheet, const char *prefix, const char *probe)
{
	char *const name = xasprintf("%s%s", prefix, probe);
	const ssize_t column = table_file_find(sheet->file, name);

	free(name);
	return column;
}

static void find_probes(struct sheet *sheet, const char *prefix, struct probe_columns **probes,
			size_t *count)
{
	const size_t before = *count;

	for (size_t column = 0; !sheet->err && column < ct_table_columns(sheet->table); column++) {
		const char *const name = ct_table_name(sheet->table, column);
		struct probe_columns *probe;

		if (!text_starts_any_case(name, prefix))
			continue;
		probe = APPEND(*probes, *count);
		probe->name = text_lower(name);
		probe->columns =
			(struct measurement_columns){ (ssize_t)column,
						      bound_column(sheet, LOW_PREFIX, name),
						      bound_column(sheet, HIGH_PREFIX, name) };
		if (*count > PROBES_MAX)
			sheet->err = fail(sheet->error, -E2BIG,
					  "%s: more than the limit of %d probes; use fewer",
					  table_file_name(sheet->file), PROBES_MAX);
	}
	if (!sheet->err && *count == before)
		sheet->err =
			fail(sheet->error, -EINVAL,
			     "%s: no column is named %s*; a profile has vcs_* for its sensitivity "
			     "and vci_* for its intensity",
			     table_file_name(sheet->file), prefix);
}

static unsigned width_at(struct sheet *sheet, ssize_t column)
{
	const double width = sheet_number(sheet, column);

	if (width >= 0 && width <= UINT_MAX && width == floor(width))
		return (unsigned)width;
	if (!isnan(width))
		sheet_fail(sheet, "the width is %g; give a whole number of stressor threads",
			   width);
	return 0;
}

static void read_profiles(struct sheet *sheet, struct profile_set *set)
{
	struct probe_columns *probes = NULL;
	ssize_t workload, width, cost;
	size_t count = 0;

	set->profile_source = xstrdup(table_file_name(sheet->file));
	workload = sheet_required_column(sheet, "workload");
	width = table_file_find(sheet->file, "width");
	cost = table_file_find(sheet->file, "cost_alone");
	find_probes(sheet, SENSITIVITY_PREFIX, &probes, &count);
	find_probes(sheet, INTENSITY_PREFIX, &probes, &count);
	for (; !sheet->err && sheet->row < ct_table_rows(sheet->table); sheet->row++) {
		const struct conditions conditions = conditions_at(sheet);
		struct profile *const profile =
			profile_new(sheet_text(sheet, workload), &conditions);

		*APPEND(set->profiles, set->profile_count) = profile;
		sheet_require_cell(sheet, workload);
		profile->width = width_at(sheet, width);
		profile->cost_alone = sheet_number(sheet, cost);
		for (size_t i = 0; i < count; i++)
			profile_add_probe(profile, "", probes[i].name,
					  measurement_at(sheet, probes[i].columns));
	}
	for (size_t i = 0; i < count; i++)
		free(probes[i].name);
	free(probes);
}

/* A cost can double, so one pd above 1 is no sign of percentages that lack their sign. A table
 * with all three conditions has the form in which cotenant writes its own, as fractions. */
static void refuse_percentages(struct sheet *sheet, ssize_t pd)
{
	size_t bare = 0, doubled = 0, largest_row = 0;
	double largest = 0;

	if (table_file_find(sheet->file, "metric") >= 0 &&
	    table_file_find(sheet->file, "host_type") >= 0 &&
	    table_file_find(sheet->file, "sharing") >= 0)
		return;
	for (sheet->row = 0; sheet->row < ct_table_rows(sheet->table); sheet->row++) {
		const double size = fabs(sheet_number(sheet, pd));

		if (sheet_unit(sheet, pd))
			continue;
		bare++;
		doubled += size > 1;
		if (size > largest) {
			largest = size;
			largest_row = sheet->row;
		}
	}
	sheet->row = largest_row;
	if (2 * doubled > bare || largest >= PD_DOUBTFUL)
		sheet_refuse_share(sheet, pd);
}

static void read_pairs(struct sheet *sheet, struct profile_set *set)
{
	struct measurement_columns pd;
	ssize_t victim, aggressor;

	set->pair_source = xstrdup(table_file_name(sheet->file));
	victim = sheet_required_column(sheet, "victim");
	aggressor = sheet_required_column(sheet, "aggressor");
	pd = (struct measurement_columns){ sheet_required_column(sheet, "pd"),
					   table_file_find(sheet->file, "low"),
					   table_file_find(sheet->file, "high") };
	for (; !sheet->err && sheet->row < ct_table_rows(sheet->table); sheet->row++) {
		const struct conditions conditions = conditions_at(sheet);
		struct measured_pair *const seen = APPEND(set->pairs, set->pair_count);

		sheet_require_cell(sheet, victim);
		sheet_require_cell(sheet, aggressor);
		sheet_require_cell(sheet, pd.value);
		seen->line = table_file_line(sheet->file, sheet->row);
		seen->conditions = conditions_copy(&conditions);
		seen->pair.victim = xstrdup(sheet_text(sheet, victim));
		seen->pair.aggressor = mix_spelling(sheet_text(sheet, aggressor));
		seen->pair.pd = measurement_at(sheet, pd);
	}
	if (!sheet->err)
		refuse_percentages(sheet, pd.value);
}

static void read_either(struct sheet *sheet, struct profile_set *set)
{
	if (table_file_find(sheet->file, "victim") >= 0)
		read_pairs(sheet, set);
	else
		read_profiles(sheet, set);
}

static int read_sheet(const char *path, void (*read)(struct sheet *, struct profile_set *),
		      struct profile_set *set, struct error *error)
{
	const struct header_rules rules = { .columns = known_columns };
	struct sheet sheet;
	const int err = sheet_open_known(path, &rules, &sheet, error);

	if (err)
		return err;
	read(&sheet, set);
	table_file_free(sheet.file);
	return sheet.err;
}

int profile_set_read_profiles(struct profile_set *set, const char *path, struct error *error)
{
	return read_sheet(path, read_profiles, set, error);
}

int profile_set_read_pairs(struct profile_set *set, const char *path, struct error *error)
{
	return read_sheet(path, read_pairs, set, error);
}

int profile_set_read_table(struct profile_set *set, const char *path, struct error *error)
{
	return read_sheet(path, read_either, set, error);
}
