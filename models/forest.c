#include "models/forest.h"

#include <stdlib.h>

#include "models/data.h"
#include "models/error.h"
#include "models/json.h"
#include "models/parallel.h"

struct planting {
	const struct ct_job *job;
	ct_plant *plant;
	struct ct_sorted sorted;
	struct ct_forest *forest;
};

struct ct_forest *ct_forest_new(size_t count)
{
	struct ct_forest *const forest =
		calloc(1, sizeof(*forest) + count * sizeof(*forest->trees));

	if (!forest)
		return NULL;
	forest->count = count;
	forest->out_of_bag_mae = forest->out_of_bag_rmse = NAN;
	return forest;
}

void ct_forest_free(void *state)
{
	struct ct_forest *const forest = state;

	for (size_t i = 0; forest && i < forest->count; i++)
		ct_tree_release(&forest->trees[i]);
	free(forest);
}

/* Each tree has a random stream of its own, so it is the same whichever thread grows it. */
static int plant_tree(void *context, size_t index)
{
	const struct planting *const planting = context;
	const struct ct_job *const job = planting->job;
	struct ct_random random = ct_random_stream(job->seed, index);
	uint32_t *const sample = ct_rows_in_order(job->data.rows);
	int err;

	if (!sample)
		return -ENOMEM;
	err = planting->plant(job, &planting->sorted, &random, sample,
			      &planting->forest->trees[index]);
	free(sample);
	return err;
}

int ct_forest_fit(const struct ct_job *job, size_t trees, ct_plant *plant, void **state,
		  struct ct_error *error)
{
	struct planting planting = { .job = job, .plant = plant, .forest = ct_forest_new(trees) };
	const bool planted = planting.forest &&
			     !ct_sort_inputs(&job->data, job->threads, &planting.sorted) &&
			     !ct_parallel(trees, job->threads, plant_tree, &planting);

	free(planting.sorted.rows);
	*state = planting.forest;
	return planted ? 0 : ct_no_memory(error);
}

void ct_forest_sum(const void *state, const struct ct_data *data, double *predicted)
{
	const struct ct_forest *const forest = state;

	for (size_t row = 0; row < data->rows; row++)
		predicted[row] = 0;
	ct_trees_add(forest->trees, forest->count, data, predicted);
}

void ct_forest_mean(const void *state, const struct ct_data *data, double *predicted)
{
	const struct ct_forest *const forest = state;

	ct_forest_sum(forest, data, predicted);
	for (size_t row = 0; row < data->rows; row++)
		predicted[row] /= (double)forest->count;
}

json_t *ct_forest_save(const void *state)
{
	const struct ct_forest *const forest = state;
	json_t *trees = json_array();

	for (size_t i = 0; i < forest->count; i++)
		trees = ct_json_append(trees, ct_tree_save(&forest->trees[i]));
	if (!isfinite(forest->out_of_bag_rmse))
		return json_pack("{so}", "trees", trees);
	return json_pack("{sos{sfsf}}", "trees", trees, "out_of_bag", "mae", forest->out_of_bag_mae,
			 "rmse", forest->out_of_bag_rmse);
}

int ct_forest_load(json_t *json, const struct ct_table *columns, void **state)
{
	const json_t *const trees = json_object_get(json, "trees");
	json_t *const out_of_bag = json_object_get(json, "out_of_bag");
	struct ct_forest *const forest = ct_forest_new(json_array_size(trees));
	int err = json_array_size(trees) ? 0 : -EBADMSG;

	*state = forest;
	if (!forest)
		return -ENOMEM;
	if (out_of_bag && json_unpack(out_of_bag, "{sFsF}", "mae", &forest->out_of_bag_mae, "rmse",
				      &forest->out_of_bag_rmse))
		return -EBADMSG;
	for (size_t i = 0; !err && i < forest->count; i++)
		err = ct_tree_load(json_array_get(trees, i), columns, &forest->trees[i]);
	return err;
}

int ct_forest_explain_tree(const void *state, const struct ct_table *columns, json_t *explanation)
{
	const struct ct_forest *const forest = state;

	return ct_tree_explain(&forest->trees[0], columns, NULL, NULL, explanation);
}
