/* The state of each learner that predicts from one or more trees. */
#pragma once

#include "models/grow.h"
#include "models/random.h"

struct ct_forest {
	double out_of_bag_mae, out_of_bag_rmse; /* NAN where there is none. */
	size_t count;
	struct ct_tree trees[];
};

/* Fills an empty tree. sample holds every row once, in order, and may be overwritten. random is the
 * stream of the job's seed with the tree's index. Returns 0 or -ENOMEM, and may run beside the
 * calls for other trees. */
typedef int ct_plant(const struct ct_job *job, const struct ct_sorted *sorted,
		     struct ct_random *random, uint32_t *sample, struct ct_tree *tree);

/* So many empty trees. NULL if memory ran out. */
struct ct_forest *ct_forest_new(size_t count);

int ct_forest_fit(const struct ct_job *job, size_t trees, ct_plant *plant, void **state,
		  struct ct_error *error);
void ct_forest_mean(const void *state, const struct ct_data *data, double *predicted);
void ct_forest_sum(const void *state, const struct ct_data *data, double *predicted);
json_t *ct_forest_save(const void *state);
int ct_forest_load(json_t *json, const struct ct_table *columns, void **state);
int ct_forest_explain_tree(const void *state, const struct ct_table *columns, json_t *explanation);
void ct_forest_free(void *state);

/* For the table of such a learner. */
/* clang-format off */
#define CT_FOREST_STATE .save = ct_forest_save, .load = ct_forest_load, .free = ct_forest_free
#define CT_SETTING_DEPTH { "depth", .fallback = CT_DEPTH_MAX, .min = 1, .max = CT_DEPTH_MAX }
#define CT_SETTING_MIN_LEAF(rows) { "min_leaf", .fallback = (rows), .min = 1, .max = CT_ROWS_MAX }
/* clang-format on */
