#include <stdlib.h>

#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/cli/config.h"
#include "user/cli/feature_options.h"
#include "user/formats/model_file.h"
#include "user/variability/model/prediction.h"
#include "user/variability/model/unvaried.h"
#include "user/variability/tune/local_search.h"

#define LIST_MAX 1000
#define WHOLE_MAX 100000

struct request {
	const struct space *space;
	struct ct_model *model;
	uint64_t count, seed;
	bool maximize;
	enum format format;
};

static double sign_of(const struct request *request)
{
	return request->maximize ? 1 : -1;
}

static int score(void *context, const bool *selected, size_t count, double *scores,
		 struct error *error)
{
	const struct request *const request = context;
	const int err = configurations_predict(space_model(request->space), request->model,
					       selected, count, scores, error);

	for (size_t i = 0; !err && i < count; i++)
		scores[i] *= sign_of(request);
	return err;
}

static void print(const struct request *request, const struct peaks *peaks, json_t *unvaried)
{
	const struct column columns[] = {
		{ "rank", "RANK", COLUMN_NUMBER, 0 },
		{ "predicted", "PREDICTED", COLUMN_NUMBER, rows_decimals(peaks->each[0].score) },
		{ "configuration", "CONFIGURATION", COLUMN_TEXT, 0 },
	};
	const struct rows_layout layout = {
		columns, COUNT_OF(columns), "configurations",
		json_pack("{so sb sO}", "target", json_text(ct_model_target(request->model)),
			  "proven", peaks->proven, "unvaried", unvaried)
	};
	struct rows *const rows = rows_begin(stdout, request->format, &layout);

	for (size_t i = 0, rank = 1; i < peaks->count; i++) {
		const struct peak *const peak = &peaks->each[i];
		char *const list = configuration_text(space_model(request->space), peak->selected);

		if (i && peak->score < peak[-1].score)
			rank = i + 1;
		rows_integer(rows, (int64_t)rank);
		rows_real(rows, peak->score * sign_of(request));
		rows_text(rows, list);
		free(list);
	}
	rows_end(rows);
}

static int list_best(struct request *request, struct error *error)
{
	const struct climb search = { .space = request->space,
				      .wanted = request->count,
				      .whole = WHOLE_MAX,
				      .sample = WHOLE_MAX / 10,
				      .neighbours = WHOLE_MAX,
				      .seed = request->seed,
				      .score = score,
				      .context = request };
	struct peaks peaks;
	json_t *const unvaried = json_array();
	int err = climb(&search, &peaks, error);

	if (!err && !peaks.count)
		err = fail(error, -EDOM, "the model predicts no number; train it again");
	if (!err)
		err = unvaried_warn(space_model(request->space), request->model,
				    peaks.each[0].selected, unvaried, error);
	if (!err)
		print(request, &peaks, unvaried);
	if (!err && !peaks.proven)
		note(error,
		     "This list is not proven best: only some of %.3Lg configurations were "
		     "predicted. Try another --seed, or force features until at most %d are left.",
		     space_count(request->space), WHOLE_MAX);
	json_decref(unvaried);
	peaks_release(&peaks);
	return err;
}

int config_best(int argc, char **argv, struct error *error)
{
	struct request request = { .count = 10, .seed = 1 };
	struct forcing forcing = { 0 };
	const struct option_spec options[] = {
		{ "count", 'n', "N", "How many to list (default: 10)", .number = &request.count,
		  .min = 1, .max = LIST_MAX },
		{ "maximize", 0, NULL, "More is better, as with a throughput",
		  .flag = &request.maximize },
		FORCING_OPTIONS(forcing),
		OPTION_SEED(&request.seed),
		OPTION_FORMAT("text|csv|json", &request.format),
		{ 0 },
	};
	const struct usage usage = {
		.synopsis = "FEATURE_MODEL MODEL [OPTION]...",
		.about = "List the valid configurations for which a model predicts the least.\n"
			 "Up to 100,000 are all predicted. Among more, it searches, and says so.",
		.example = "cotenant train runs.csv --feature-model server.uvl -o model.json\n"
			   "cotenant config best server.uvl model.json --on tls",
		.options = options,
		.min_operands = 2,
		.max_operands = 2,
	};
	char **const paths = options_parse(&usage, argc, argv).operands;
	int err = forcing_open(&forcing, paths[0], error);

	request.space = forcing.space;
	if (!err)
		err = model_file_read(paths[1], &request.model, error);
	if (!err)
		err = list_best(&request, error);
	ct_model_free(request.model);
	forcing_close(&forcing);
	return err;
}
