/* CSV and ARFF. What is read can be written as ARFF, which reads back as the same table. */
#include <math.h>

#include "tests/fuzz/harness.h"
#include "user/base/text.h"
#include "user/formats/table_file.h"
#include "user/formats/value_spelling.h"

static void require_same_cell(const struct ct_table *a, const struct ct_table *b, size_t column,
			      size_t row)
{
	const double before = ct_table_cells(a, column)[row],
		     after = ct_table_cells(b, column)[row];

	require(!isinf(before) && isnan(before) == isnan(after));
	if (isnan(before))
		return;
	if (ct_table_kind(a, column) == CT_KIND_NUMERIC)
		require(before == after);
	else if (ct_table_kind(b, column) == CT_KIND_NUMERIC)
		require(spelling_yes_no(ct_table_level(a, column, (size_t)before)) == after);
	else
		require(!strcmp(ct_table_level(a, column, (size_t)before),
				ct_table_level(b, column, (size_t)after)));
}

static bool is_inert(const char *text)
{
	char *const inert = text_inert(text);
	const bool same = !strcmp(inert, text);

	free(inert);
	return same;
}

/* Control characters are written as escapes, on purpose. */
static bool is_all_inert(const struct ct_table *table)
{
	bool inert = true;

	for (size_t column = 0; column < ct_table_columns(table); column++) {
		inert &= is_inert(ct_table_name(table, column));
		for (size_t i = 0; i < ct_table_levels(table, column); i++)
			inert &= is_inert(ct_table_level(table, column, i));
	}
	return inert;
}

static void require_round_trip(const struct ct_table *table)
{
	const char *const path = fuzz_path("copy");
	FILE *const stream = fopen(path, "we");
	const struct ct_table *copy;
	struct table_file *file;

	table_write(stream, FORMAT_ARFF, "copy", table);
	fclose(stream);
	require(!table_file_read(path, NULL, &file, ERROR));
	copy = table_file_table(file);
	require(ct_table_rows(copy) == ct_table_rows(table));
	require(ct_table_columns(copy) == ct_table_columns(table));
	for (size_t column = 0; column < ct_table_columns(table); column++) {
		require(!strcmp(ct_table_name(copy, column), ct_table_name(table, column)));
		for (size_t row = 0; row < ct_table_rows(table); row++)
			require_same_cell(table, copy, column, row);
	}
	table_file_free(file);
}

static void require_valid_json(struct table_file *file)
{
	char *text;
	size_t size;
	FILE *const stream = xmemstream(&text, &size);
	json_t *json;

	require(!table_file_print(file, stream, FORMAT_JSON, NULL, 0));
	fclose(stream);
	json = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL);
	require(json_array_size(json_object_get(json, "rows")) ==
		ct_table_rows(table_file_table(file)));
	json_decref(json);
	free(text);
}

void fuzz(void)
{
	static const char *const text_columns[] = { "victim", NULL };
	struct table_file *file;

	if (!accepted(table_file_read(input_file(), text_columns, &file, ERROR)))
		return;
	if (is_all_inert(table_file_table(file)))
		require_round_trip(table_file_table(file));
	require_valid_json(file);
	require(!table_file_print(file, stdout, FORMAT_CSV, NULL, 0));
	table_file_free(file);
}
