#include "user/contention/predict/features.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "models/model.h"
#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/contention/predict/features_rows.h"

/* Fills a table by column name, row by row. A column is added when it is first named, and is
 * missing in the rows that do not name it. Once err is set, nothing more happens. */
struct table_builder {
	struct ct_table *table;
	double *cells;
	size_t cell_count, next; /* Rows nearly always name the columns in order. */
	struct ct_error error;
	int err;
};

static size_t column_named(struct table_builder *builder, const char *name, enum ct_kind kind)
{
	size_t column = builder->next;

	if (column >= builder->cell_count ||
	    strcmp(ct_table_name(builder->table, column), name) != 0)
		column = ct_table_find(builder->table, name);
	if (column == CT_NOT_FOUND) {
		column = builder->cell_count;
		builder->err = ct_table_add_column(builder->table, name, kind, &builder->error);
		*APPEND(builder->cells, builder->cell_count) = NAN;
	}
	builder->next = column + 1;
	return column;
}

static void put_number(struct table_builder *builder, const char *name, double value)
{
	if (!builder->err) {
		const size_t column = column_named(builder, name, CT_KIND_NUMERIC);

		builder->cells[column] = value;
	}
}

static void put_text(struct table_builder *builder, const char *name, const char *text)
{
	const size_t column = builder->err ? 0 : column_named(builder, name, CT_KIND_NOMINAL);
	char *level;

	if (builder->err || !text)
		return;
	level = text_valid(text);
	builder->err = ct_table_add_level(builder->table, column, level, &builder->cells[column],
					  &builder->error);
	free(level);
}

static void clear_row(struct table_builder *builder)
{
	for (size_t i = 0; i < builder->cell_count; i++)
		builder->cells[i] = NAN;
	builder->next = 0;
}

static void put_conditions(struct table_builder *builder, const struct conditions *conditions)
{
	put_text(builder, "metric", conditions->metric);
	put_text(builder, "host_type", conditions->host_type);
	put_text(builder, "sharing", conditions->sharing);
}

static void put_labels(struct table_builder *builder, const struct features_row *row)
{
	put_text(builder, "victim", row->pair->victim);
	put_text(builder, "aggressor", row->pair->aggressor);
	put_conditions(builder, &row->conditions);
}

static void put_inputs(struct table_builder *builder, const struct profile *profile,
		       const char *prefix)
{
	for (size_t i = 0; i < profile->probe_count; i++)
		if (text_starts(profile->probes[i].name, prefix))
			put_number(builder, profile->probes[i].name,
				   profile->probes[i].degradation.value);
}

/* Profiles may differ in their probes, and pd has to come after all of them. */
static void declare_features(struct table_builder *builder, const struct features_row *rows,
			     size_t count)
{
	put_labels(builder, &rows[0]);
	for (size_t i = 0; i < count; i++)
		put_inputs(builder, rows[i].victim, SENSITIVITY_PREFIX);
	for (size_t i = 0; i < count; i++)
		put_inputs(builder, rows[i].aggressor, INTENSITY_PREFIX);
}

static void put_features(struct table_builder *builder, const struct features_row *row)
{
	put_labels(builder, row);
	put_inputs(builder, row->victim, SENSITIVITY_PREFIX);
	put_inputs(builder, row->aggressor, INTENSITY_PREFIX);
	put_number(builder, "pd", row->pair->pd.value);
}

static void put_bound(struct table_builder *builder, const char *prefix, const char *probe,
		      double value)
{
	char *const name = xasprintf("%s%s", prefix, probe);

	put_number(builder, name, value);
	free(name);
}

static void put_probes(struct table_builder *builder, const struct profile *profile,
		       const char *prefix)
{
	for (size_t i = 0; i < profile->probe_count; i++) {
		const struct probe *const probe = &profile->probes[i];

		if (!text_starts(probe->name, prefix))
			continue;
		put_number(builder, probe->name, probe->degradation.value);
		put_bound(builder, LOW_PREFIX, probe->name, probe->degradation.low);
		put_bound(builder, HIGH_PREFIX, probe->name, probe->degradation.high);
	}
}

static void put_profile(struct table_builder *builder, const struct features_row *row)
{
	const struct profile *const profile = row->victim;

	put_text(builder, "workload", profile->name);
	put_conditions(builder, &row->conditions);
	put_number(builder, "width", profile->width ? (double)profile->width : NAN);
	put_number(builder, "cost_alone", profile->cost_alone);
	put_probes(builder, profile, SENSITIVITY_PREFIX);
	put_probes(builder, profile, INTENSITY_PREFIX);
}

static void put_pair(struct table_builder *builder, const struct features_row *row)
{
	put_labels(builder, row);
	put_number(builder, "low", row->pair->pd.low);
	put_number(builder, "high", row->pair->pd.high);
	put_number(builder, "pd", row->pair->pd.value);
}

int features_tabulate(struct profile_set *set, const struct features_options *options,
		      struct ct_table **out, struct error *error)
{
	static void (*const put_row[])(struct table_builder * builder,
				       const struct features_row *row) = {
		[TABLE_FEATURES] = put_features,
		[TABLE_PROFILES] = put_profile,
		[TABLE_PAIRS] = put_pair,
	};
	struct table_builder builder = { .table = ct_table_new() };
	struct features_row *rows = NULL;
	size_t count = 0;
	int err = builder.table ? features_rows(set, options, &rows, &count, error)
				: fail(error, -ENOMEM, "out of memory");

	if (!err && options->table == TABLE_FEATURES)
		declare_features(&builder, rows, count);
	for (size_t i = 0; !err && i < count && !builder.err; i++) {
		clear_row(&builder);
		put_row[options->table](&builder, &rows[i]);
		if (!builder.err)
			builder.err =
				ct_table_add_row(builder.table, builder.cells, &builder.error);
	}
	if (builder.err)
		err = fail(error, builder.err, "%s", builder.error.message);
	if (err)
		ct_table_free(builder.table);
	else
		*out = builder.table;
	free(builder.cells);
	features_rows_free(rows, count);
	return err;
}
