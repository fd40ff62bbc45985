#include "user/variability/tune/local_search.h"

#include <stdlib.h>

#include "tests/support/support.h"
#include "user/base/memory.h"

#define WANTED 3

/* Features come in pairs that exclude each other. In pair k, from 1, the first is worth k and the
 * second 2k + 0.5. */
static int worth(void *context, const bool *selected, size_t count, double *scores)
{
	const size_t *const pairs = context;

	for (size_t i = 0; i < count; i++) {
		scores[i] = 0;
		for (size_t k = 1; k <= *pairs; k++, selected += 2)
			scores[i] +=
				(double)k * (selected[0] + 2 * selected[1]) + selected[1] / 2.0;
	}
	return 0;
}

/* By hand: the best has every second feature. Next come taking the first of pair 1, which loses
 * 1.5, and two ways to lose 2.5. */
static void expect_the_best(size_t pairs, bool proven)
{
	const double top = (double)pairs * ((double)pairs + 1.5), losses[WANTED] = { 0, 1.5, 2.5 };
	struct local_search request = { .wanted = WANTED,
					.whole = 1000,
					.sample = 100,
					.neighbours = 10000,
					.score = worth,
					.context = &pairs };
	struct feature_model *model;
	struct space *space;
	struct top_list ranking;
	char *text;
	size_t size;
	FILE *const stream = xmemstream(&text, &size);

	fprintf(stream, "p cnf %zu %zu\n", 2 * pairs, pairs);
	for (size_t k = 1; k <= pairs; k++)
		fprintf(stream, "-%zu -%zu 0\n", 2 * k - 1, 2 * k);
	fclose(stream);
	cr_assert_eq(feature_model_read(scratch_file("pairs.cnf", text), &model, ERROR), 0);
	cr_assert_eq(space_compile(model, NULL, &space, ERROR), 0);
	request.space = space;
	cr_assert_eq(local_search_run(&request, &ranking), 0);
	cr_expect_eq(ranking.proven, proven);
	cr_assert_eq(ranking.count, WANTED);
	for (size_t i = 0; i < WANTED; i++) {
		cr_expect_eq(ranking.each[i].score, top - losses[i]);
		cr_expect_null(configuration_broken(model, ranking.each[i].selected));
	}
	top_list_release(&ranking);
	space_free(space);
	feature_model_free(model);
	free(text);
}

Test(local_search, scores_a_small_space_whole)
{
	expect_the_best(6, true);
}

Test(local_search, reaches_the_top_of_a_huge_space)
{
	expect_the_best(200, false);
}
