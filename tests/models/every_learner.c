/* What holds for every learner on random tables, and on states that no fit would have saved. */
#include <stdlib.h>
#include <string.h>

#include "models/fitted.h"
#include "models/random.h"
#include "models/validation.h"
#include "tests/models/tables.h"

#define TABLES 8
#define MUTATIONS 150
#define MUTATED_ROWS 40
#define ROWS_MAX 24
#define COLUMNS 5

/* Even columns are numeric and odd ones nominal; each has its own share of missing cells. */
static struct ct_table *random_table(uint64_t seed)
{
	static const char *const names[COLUMNS] = { "a", "b", "c", "d", "y" };
	struct ct_random random = { seed };
	struct ct_table *const table = ct_table_new();
	const size_t rows = 3 + seed * (ROWS_MAX - 3) / TABLES;
	double cells[COLUMNS], gaps[COLUMNS] = { 0 };

	for (size_t i = 0; i < COLUMNS; i++)
		cr_assert_eq(ct_table_add_column(table, names[i],
						 i % 2 ? CT_KIND_NOMINAL : CT_KIND_NUMERIC, NULL),
			     0);
	for (size_t i = 0; i + 1 < COLUMNS; i++)
		gaps[i] = 0.4 * (double)ct_random_below(&random, 3);
	for (size_t row = 0; row < rows; row++) {
		for (size_t i = 0; i < COLUMNS; i++) {
			const size_t pick = ct_random_below(&random, 4);

			cells[i] = i ? (double)pick : 100 * ct_random_unit(&random) - 50;
			if (i % 2)
				cr_assert_eq(
					ct_table_add_level(table, i, names[pick], &cells[i], NULL),
					0);
			if (ct_random_unit(&random) < gaps[i])
				cells[i] = NAN;
		}
		cells[COLUMNS - 1] += (cells[0] > 0) * 5 + (cells[1] == 1) * 9;
		cr_assert_eq(ct_table_add_row(table, cells, NULL), 0);
	}
	return table;
}

static void expect_same_text(const struct ct_model *a, const struct ct_model *b,
			     int (*write)(const struct ct_model *, char **, struct ct_error *))
{
	char *from_a, *from_b;

	cr_assert_eq(write(a, &from_a, NULL), 0, "%s", ct_model_learner(a));
	cr_assert_eq(write(b, &from_b, NULL), 0, "%s", ct_model_learner(a));
	cr_expect(!strcmp(from_a, from_b), "%s", ct_model_learner(a));
	free(from_a);
	free(from_b);
}

static void check_round_trip(const struct ct_model *model, const struct ct_table *table)
{
	double *const before = predictions(model, table), *after;
	struct ct_model *loaded;
	char *json;

	cr_assert_eq(ct_model_to_json(model, &json, NULL), 0, "%s", ct_model_learner(model));
	cr_assert_eq(ct_model_from_json(json, strlen(json), &loaded, NULL), 0, "%s",
		     ct_model_learner(model));
	after = predictions(loaded, table);
	cr_expect_arr_eq(before, after, ct_table_rows(table) * sizeof(double));
	for (size_t row = 0; row < ct_table_rows(table); row++)
		cr_assert(isfinite(before[row]), "%s", ct_model_learner(model));
	expect_same_text(model, loaded, ct_model_to_json);
	expect_same_text(model, loaded, ct_model_explain);
	ct_model_free(loaded);
	free(json);
	free(before);
	free(after);
}

Test(every_learner, keeps_its_bits_across_saving_and_threads)
{
	struct ct_fit_options options = { .intervals = true, .importance = true };

	for (options.seed = 0; options.seed < TABLES; options.seed++) {
		struct ct_table *const table = random_table(options.seed);

		for (size_t i = 0; (options.learner = ct_learner_name(i)); i++) {
			struct ct_fit_options threaded = options;
			struct ct_model *const one = fitted(table, options), *many;

			threaded.threads = 3;
			many = fitted(table, threaded);
			expect_same_text(one, many, ct_model_to_json);
			check_round_trip(one, table);
			ct_model_free(one);
			ct_model_free(many);
		}
		ct_table_free(table);
	}
}

Test(every_learner, scores_the_same_on_any_threads)
{
	struct ct_table *const table = random_table(TABLES);
	struct ct_fit_options options = { 0 };

	for (size_t i = 0; (options.learner = ct_learner_name(i)); i++) {
		struct ct_scores one, many;

		options.threads = 1;
		cr_assert_eq(ct_validate_folds(table, 3, &options, &one, NULL), 0);
		options.threads = 7;
		cr_assert_eq(ct_validate_folds(table, 3, &options, &many, NULL), 0);
		cr_expect(one.mae == many.mae && one.rrse == many.rrse, "%s", options.learner);
	}
	ct_table_free(table);
}

/* Returns a new reference: json with one part, at any depth, replaced or cut short. */
static json_t *mutated(json_t *json, struct ct_random *random)
{
	static const char *const oddities[] = { "-1",    "0",    "1",     "3",  "4294967296",
						"1e308", "null", "\"x\"", "[]", "{}" };
	const size_t size = json_array_size(json) + json_object_size(json);
	size_t pick;
	json_t *copy;
	void *member;

	if (!size || !ct_random_below(random, 12))
		return json_loads(oddities[ct_random_below(random, 10)], JSON_DECODE_ANY, NULL);
	pick = ct_random_below(random, size);
	copy = json_copy(json);
	if (json_is_object(copy)) {
		for (member = json_object_iter(copy); pick; pick--)
			member = json_object_iter_next(copy, member);
		json_object_iter_set_new(copy, member,
					 mutated(json_object_iter_value(member), random));
	} else if (ct_random_below(random, 6)) {
		json_array_set_new(copy, pick, mutated(json_array_get(copy, pick), random));
	} else {
		while (!json_array_remove(copy, pick))
			;
	}
	return copy;
}

/* The checksum would refuse all of these, so they go to the learner directly. */
Test(every_learner, refuses_or_survives_a_mutated_state)
{
	struct ct_table *const table = mixed_table(8, MUTATED_ROWS, 0);
	struct ct_fit_options options = { 0 };
	struct ct_random random = { 9 };

	for (size_t i = 0; (options.learner = ct_learner_name(i)); i++) {
		struct ct_model *const model = fitted(table, options);
		json_t *const saved = model->learner->save(model->state);
		size_t refused = 0;

		for (int round = 0; round < MUTATIONS; round++) {
			json_t *const state = mutated(saved, &random);
			struct ct_model altered = *model;
			char *explanation = NULL;

			altered.state = NULL;
			if (model->learner->load(state, model->columns, &altered.state)) {
				refused++;
			} else {
				ct_model_predict(&altered, table, (double[MUTATED_ROWS]){ 0 },
						 NULL);
				ct_model_explain(&altered, &explanation, NULL);
			}
			free(explanation);
			model->learner->free(altered.state);
			json_decref(state);
		}
		cr_expect_gt(refused, 0, "%s", options.learner);
		json_decref(saved);
		ct_model_free(model);
	}
	ct_table_free(table);
}
