/* Times a learner on Friedman's first function (1991), with 16 inputs of which 5 matter.
 *
 *   friedman ROWS THREADS LEARNER [KEY=VALUE...]   fits, predicts other rows, and prints JSON
 *   friedman ROWS                                  writes the rows to `train` and `test` as
 * doubles, row after row, for a peer
 */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#include "models/options.h"
#include "models/random.h"

#define INPUTS 16
#define TEST_ROWS 100000

static struct ct_error failure;

static void check(int status)
{
	if (status)
		errx(2, "%s", failure.message);
}

static double normal(struct ct_random *random)
{
	const double radius = sqrt(-2 * log(1 - ct_random_unit(random)));

	return radius * cos(2 * M_PI * ct_random_unit(random));
}

static struct ct_table *generate(size_t rows, uint64_t seed)
{
	struct ct_table *const table = ct_table_new();
	struct ct_random random = ct_random_stream(seed, 0);
	double x[INPUTS + 1];

	if (!table)
		errx(2, "out of memory");
	for (int i = 0; i <= INPUTS; i++)
		check(ct_table_add_column(table, (char[]){ (char)('a' + i), 0 }, CT_KIND_NUMERIC,
					  &failure));
	while (rows--) {
		for (int i = 0; i < INPUTS; i++)
			x[i] = ct_random_unit(&random);
		x[INPUTS] = 10 * sin(M_PI * x[0] * x[1]) + 20 * (x[2] - 0.5) * (x[2] - 0.5) +
			    10 * x[3] + 5 * x[4] + normal(&random);
		check(ct_table_add_row(table, x, &failure));
	}
	return table;
}

static void write_rows(struct ct_table *table, const char *path)
{
	FILE *const file = fopen(path, "w");
	const size_t rows = ct_table_rows(table);

	if (!file)
		err(2, "%s", path);
	for (size_t row = 0; row < rows; row++)
		for (size_t i = 0; i <= INPUTS; i++)
			if (!fwrite(&ct_table_cells(table, i)[row], sizeof(double), 1, file))
				err(2, "%s", path);
	if (fclose(file))
		err(2, "%s", path);
	ct_table_free(table);
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void measure(size_t rows, const struct ct_fit_options *options)
{
	static double predicted[TEST_ROWS];
	struct ct_table *const train = generate(rows, 1), *test;
	double start = now(), fitting, predicting, squares = 0;
	struct ct_model *model;
	struct rusage usage;

	check(ct_model_fit(train, options, &model, &failure));
	fitting = now() - start;
	getrusage(RUSAGE_SELF, &usage);

	test = generate(TEST_ROWS, 2);
	start = now();
	check(ct_model_predict(model, test, predicted, &failure));
	predicting = now() - start;
	for (size_t row = 0; row < TEST_ROWS; row++)
		squares += pow(predicted[row] - ct_table_cells(test, INPUTS)[row], 2);

	printf("{\"seconds\": %g, \"rmse\": %g, \"predictions_per_second\": %.0f, "
	       "\"peak_over_table\": %g}\n",
	       fitting, sqrt(squares / TEST_ROWS), TEST_ROWS / predicting,
	       (double)usage.ru_maxrss * 1024 / (double)(rows * (INPUTS + 1) * sizeof(double)));
	ct_model_free(model);
	ct_table_free(train);
	ct_table_free(test);
}

int main(int argc, char **argv)
{
	size_t rows;

	if (argc != 2 && argc < 4)
		errx(2, "usage: friedman ROWS [THREADS LEARNER [KEY=VALUE...]]");
	rows = strtoul(argv[1], NULL, 10);
	if (argc == 2) {
		write_rows(generate(rows, 1), "train");
		write_rows(generate(TEST_ROWS, 2), "test");
	} else {
		measure(rows,
			&(struct ct_fit_options){ .threads = strtoul(argv[2], NULL, 10),
						  .learner = argv[3],
						  .settings = (const char *const *)&argv[4] });
	}
	return 0;
}
