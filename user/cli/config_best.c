#include "user/cli/config.h"
#include "user/cli/feature_options.h"
#include "user/formats/model_file.h"
#include "user/views/text/configurations.h"

#define LIST_MAX 1000

int config_best(int argc, char **argv, struct error *error)
{
	struct best best = { .count = 10, .seed = 1, .error = error };
	enum format format = FORMAT_TEXT;
	struct feature_options features = { 0 };
	const struct option_spec options[] = {
		{ "count", 'n', "N", "How many to list (default: 10)", .number = &best.count,
		  .min = 1, .max = LIST_MAX },
		{ "maximize", 0, NULL, "More is better, as with a throughput",
		  .flag = &best.maximize },
		FEATURE_OPTIONS(features),
		OPTION_SEED(&best.seed),
		OPTION_FORMAT("text|csv|json", &format),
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
	int err = feature_options_open(&features, paths[0], error);

	best.space = features.space;
	if (!err)
		err = model_file_read(paths[1], &best.model, error);
	if (!err)
		err = best_find(&best);
	if (!err)
		best_print(&best, format);
	if (!err && !best.ranking.proven)
		note(error,
		     "This list is not proven best: only some of %.3Lg configurations were "
		     "predicted. Try another --seed, or force features until at most %d are left.",
		     space_count(best.space), BEST_WHOLE_MAX);
	best_release(&best);
	ct_model_free(best.model);
	feature_options_close(&features);
	return err;
}
