/* replay FEATURE_MODEL RUNS min|max: the search of `config tune`, without a process for each run.
 * stdin has a line "FEATURE,... VALUE" for each measurement. For seeds 1 to 20, it prints the
 * rank of the best one that the search has run, and of the best of as many random ones. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/cli/messages.h"
#include "user/variability/model/config_set.h"
#include "user/variability/tune/search.h"

static struct error error;

#define SEEDS 20

struct replay {
	struct search search;
	size_t budget;
	struct search_run *measured;
	size_t count;
};

static int read_measured(struct replay *replay)
{
	const struct feature_model *const model = replay->search.model;
	char list[4096], value[64];
	int err = 0;

	while (!err && scanf("%4095s %63s", list, value) == 2) {
		bool *const selected = xcalloc(model->feature_count, sizeof(*selected));

		*APPEND(replay->measured, replay->count) =
			(struct search_run){ selected, strtod(value, NULL) };
		err = configuration_parse(model, "stdin", list, selected, &error);
	}
	return err;
}

/* The first row of a configuration answers for it, and one without a row is a failed run. */
static double look_up(const struct replay *replay, const bool *selected)
{
	for (size_t i = 0; i < replay->count; i++)
		if (!memcmp(replay->measured[i].selected, selected,
			    replay->search.model->feature_count))
			return replay->measured[i].value;
	return NAN;
}

/* Ties share the better rank. */
static size_t better_rank(const struct replay *replay, size_t so_far, double value)
{
	const double sign = replay->search.aim == SEARCH_MAXIMUM ? 1 : -1;
	size_t rank = 1;

	for (size_t i = 0; i < replay->count; i++)
		rank += sign * replay->measured[i].value > sign * value;
	return !isnan(value) && rank < so_far ? rank : so_far;
}

static size_t searched_rank(const struct replay *replay)
{
	const size_t width = replay->search.model->feature_count;
	bool *const selected = xcalloc(replay->budget, width);
	struct search_run runs[SEARCH_RUNS_MAX];
	size_t rank = SIZE_MAX;
	double estimated_error;

	/* No further run can improve on the first rank. */
	for (size_t count = 0; count < replay->budget && rank > 1; count++) {
		bool *const next = &selected[count * width];

		if (!search_next(&replay->search, runs, count, next, &estimated_error, &error))
			break;
		runs[count] = (struct search_run){ next, look_up(replay, next) };
		rank = better_rank(replay, rank, runs[count].value);
	}
	free(selected);
	return rank;
}

static size_t random_rank(const struct replay *replay)
{
	struct config_set set = { .space = replay->search.space };
	struct ct_random random = { replay->search.seed };
	size_t rank = SIZE_MAX;

	while (set.count < replay->budget && config_set_draw(&set, &random))
		rank = better_rank(replay, rank,
				   look_up(replay, set.configurations[set.count - 1]));
	config_set_release(&set);
	return rank;
}

static int run(int argc, char **argv)
{
	struct feature_model *model = NULL;
	struct space *space = NULL;
	struct replay replay = { .budget = argc == 4 ? strtoul(argv[2], NULL, 10) : 0 };
	int err;

	if (!replay.budget || replay.budget > SEARCH_RUNS_MAX)
		return fail(&error, -EINVAL, "usage: replay FEATURE_MODEL RUNS min|max");
	err = feature_model_read(argv[1], &model, &error);
	if (!err)
		err = space_compile(model, NULL, &space, &error);
	replay.search =
		(struct search){ .model = model,
				 .space = space,
				 .aim = strcmp(argv[3], "max") ? SEARCH_MINIMUM : SEARCH_MAXIMUM };
	if (!err)
		err = read_measured(&replay);
	while (!err && ++replay.search.seed <= SEEDS)
		printf("%zu %zu\n", searched_rank(&replay), random_rank(&replay));
	for (size_t i = 0; i < replay.count; i++)
		free((bool *)replay.measured[i].selected);
	free(replay.measured);
	space_free(space);
	feature_model_free(model);
	return err;
}

int main(int argc, char **argv)
{
	error = error_for_stderr();
	return exit_status(run(argc, argv), &error);
}
