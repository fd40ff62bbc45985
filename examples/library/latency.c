/* Predicts a server's latency from its load and its kind of disk.
 *
 *	cc latency.c $(pkg-config --cflags --libs cotenant-model) -o latency
 *	./latency fit >model.json        learn from the runs below
 *	./latency ssd 250 <model.json    predict, with this model or one from `cotenant train`
 */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cotenant/model.h>

enum {
	DISK,
	LOAD,
	LATENCY,
	COLUMNS
};

struct run {
	const char *disk;
	double load, latency;
};

/* Made up: 1.5 ms, and 0.01 ms more for each request a second; a spinning disk adds 6 ms. */
static const struct run runs[] = {
	{ "ssd", 100, 2.5 }, { "ssd", 200, 3.5 }, { "ssd", 300, 4.5 },  { "ssd", 400, 5.5 },
	{ "hdd", 100, 8.5 }, { "hdd", 200, 9.5 }, { "hdd", 300, 10.5 }, { "hdd", 400, 11.5 },
};

static int fill(struct ct_table *table, const struct run *rows, size_t count,
		struct ct_error *error)
{
	int failed = ct_table_add_column(table, "disk", CT_KIND_NOMINAL, error) ||
		     ct_table_add_column(table, "load", CT_KIND_NUMERIC, error) ||
		     ct_table_add_column(table, "latency", CT_KIND_NUMERIC, error);

	for (size_t i = 0; !failed && i < count; i++) {
		double cells[COLUMNS] = { 0, rows[i].load, rows[i].latency };

		failed = ct_table_add_level(table, DISK, rows[i].disk, &cells[DISK], error) ||
			 ct_table_add_row(table, cells, error);
	}
	return failed;
}

static int fit(struct ct_table *table, struct ct_error *error)
{
	struct ct_fit_options *options = ct_fit_options_new();
	struct ct_model *model = NULL;
	char *json = NULL;
	const int failed = fill(table, runs, sizeof(runs) / sizeof(runs[0]), error) ||
			   ct_fit_options_set(options, "learner", "linear", error) ||
			   ct_model_fit(table, options, &model, error) ||
			   ct_model_to_json(model, &json, error);

	if (!failed)
		puts(json);
	free(json);
	ct_model_free(model);
	ct_fit_options_free(options);
	return failed;
}

static int predict(struct ct_table *table, const char *disk, double load, struct ct_error *error)
{
	static char json[1 << 24];
	const size_t size = fread(json, 1, sizeof(json), stdin);
	const struct run question = { disk, load, 0 };
	struct ct_model *model = NULL;
	double latency = 0;
	const int failed = fill(table, &question, 1, error) ||
			   ct_model_from_json(json, size, &model, error) ||
			   ct_model_predict(model, table, &latency, error);

	if (!failed)
		printf("%.2f ms\n", latency);
	ct_model_free(model);
	return failed;
}

int main(int argc, char **argv)
{
	struct ct_error error = { "usage: latency fit >MODEL, or latency DISK LOAD <MODEL" };
	struct ct_table *table = ct_table_new();
	int failed = 1;

	setlocale(LC_ALL, "");
	if (argc == 2 && !strcmp(argv[1], "fit"))
		failed = fit(table, &error);
	else if (argc == 3)
		failed = predict(table, argv[1], strtod(argv[2], NULL), &error);
	if (failed)
		fprintf(stderr, "latency: %s\n", error.message);
	ct_table_free(table);
	return failed;
}
