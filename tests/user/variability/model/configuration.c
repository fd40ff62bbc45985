#include <math.h>

#include "tests/user/variability/model/model_text.h"

Test(configuration, a_list_is_completed_and_checked)
{
	struct feature_model *const model = model_of(DATABASE_UVL);
	bool selected[MOST_FEATURES];
	char *text;

	cr_assert_eq(configuration_parse(model, "list", " WAL, cache=8.0,", selected, ERROR), 0);
	cr_expect_null(configuration_broken(model, selected));
	text = configuration_text(model, selected);
	cr_expect_str_eq(text, "wal,cache=8,never");
	free(text);

	cr_assert_eq(configuration_parse(model, "list", "wal,cache=1,sync=full", selected, ERROR),
		     0);
	cr_expect_str_eq(configuration_broken(model, selected)->text, "wal => cache > 1");
	cr_expect_eq(configuration_broken(model, selected)->line, 16);
	cr_assert_eq(configuration_parse(model, "list", "", selected, ERROR), 0);
	cr_expect_str_eq(configuration_broken(model, selected)->text,
			 "cache needs exactly 1 of cache=1, cache=8, cache=64");

	cr_expect_lt(configuration_parse(model, "list", "cache=9", selected, ERROR), 0);
	expect_message(
		"list: no feature is named 'cache=9'; choose from cache=1, cache=8, cache=64");
	feature_model_free(model);
}

Test(configuration, names_that_differ_in_case_stay_apart)
{
	struct feature_model *const model = model_of("features\n ab\n  optional\n   AB\n");

	cr_expect_eq(feature_model_find(model, "ab"), 0);
	cr_expect_eq(feature_model_find(model, "AB"), 1);
	cr_expect_eq(feature_model_find(model, "Ab"), NO_FEATURE);
	feature_model_free(model);
}

static void expect_round_trips(const char *source)
{
	struct feature_model *const model = model_of(source);
	bool selected[MOST_FEATURES], again[MOST_FEATURES];
	double cells[MOST_FEATURES];

	for (unsigned bits = 0; bits < 1U << model->feature_count; bits++) {
		char *text;

		select_bits(bits, selected);
		if (configuration_broken(model, selected))
			continue;
		text = configuration_text(model, selected);
		cr_assert_eq(configuration_parse(model, "list", text, again, ERROR), 0);
		cr_expect_arr_eq(again, selected, model->feature_count, "%s", text);
		for (size_t i = 0; i < model->feature_count; i++)
			cells[i] = feature_has_column(&model->features[i])
					   ? configuration_cell(model, selected, i)
					   : NAN;
		cr_assert_eq(configuration_from_cells(model, cells, again), NO_FEATURE);
		cr_expect_arr_eq(again, selected, model->feature_count, "the cells of %s", text);
		free(text);
	}
	feature_model_free(model);
}

Test(configuration, every_valid_one_survives_a_list_and_a_row)
{
	expect_round_trips(DATABASE_UVL);
	expect_round_trips("features\n r\n  optional\n   level\n    alternative\n     0\n     9\n"
			   "   g {abstract}\n    mandatory\n     m\n    optional\n     o\n");
}

Test(configuration, a_cell_outside_the_values_is_named)
{
	struct feature_model *const model = model_of("features\n n\n  alternative\n   1\n   2\n");
	bool selected[MOST_FEATURES];

	cr_expect_eq(configuration_from_cells(model, (double[]){ 3, NAN, NAN }, selected), 0);
	feature_model_free(model);
}

#define COMMAS_UVL                                                                                 \
	"features\n r\n  optional\n   a\n   b\n   \"a,b\"\n   \"a, b\"\n   \"b,a,c\"\n   \"1,5 "   \
	"TB\"\n"

/* Bit 0 is the root, and the others follow in the file's order. */
Test(configuration, a_list_takes_the_longest_name)
{
	static const struct {
		const char *list;
		unsigned bits;
	} cases[] = { { "a,b", 0x09 },       { "a,,b", 0x07 },    { "b,a", 0x07 },
		      { "a, b ,a", 0x13 },   { "B,A,C,b", 0x25 }, { " 1,5 TB, a,", 0x43 },
		      { "b,r=1,5 TB", 0x45 } };
	struct feature_model *const model = model_of(COMMAS_UVL);
	bool expected[MOST_FEATURES], parsed[MOST_FEATURES];

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		select_bits(cases[i].bits, expected);
		cr_assert_eq(configuration_parse(model, "list", cases[i].list, parsed, ERROR), 0);
		cr_expect_not(configurations_differ(model, expected, parsed), "%s", cases[i].list);
	}
	feature_model_free(model);
}

Test(configuration, every_list_of_names_with_commas_reads_back)
{
	struct feature_model *const model = model_of(COMMAS_UVL);
	bool selected[MOST_FEATURES], parsed[MOST_FEATURES];

	for (unsigned bits = 1; bits < 1U << model->feature_count; bits += 2) {
		char *list;

		select_bits(bits, selected);
		list = configuration_text(model, selected);
		cr_assert_eq(configuration_parse(model, "list", list, parsed, ERROR), 0);
		cr_expect_not(configurations_differ(model, selected, parsed), "%s", list);
		free(list);
	}
	feature_model_free(model);
}
