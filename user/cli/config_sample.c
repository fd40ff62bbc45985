#include "user/base/output.h"
#include "user/cli/config.h"
#include "user/cli/feature_options.h"
#include "user/views/text/configurations.h"

#define ROWS_MAX 1000000

int config_sample(int argc, char **argv, struct error *error)
{
	unsigned strategy = STRATEGY_UNIFORM;
	uint64_t count = 0, seed = 1;
	enum format format = FORMAT_CSV;
	struct destination destination = { 0 };
	struct feature_options features = { 0 };
	const struct option_spec options[] = {
		{ "strategy", 0, "uniform|feature-wise|pair-wise",
		  "How to choose them (default: the first)", .choice = &strategy },
		{ "count", 'n', "N",
		  "How many uniform ones (default: as many as there are features)",
		  .number = &count, .min = 1, .max = ROWS_MAX },
		FEATURE_OPTIONS(features),
		OPTION_SEED(&seed),
		OPTION_OUTPUT(&destination),
		OPTION_FORMAT("csv|json|text", &format),
		{ 0 },
	};
	const struct usage usage = {
		.synopsis = "FEATURE_MODEL [OPTION]...",
		.about = "Draw valid configurations without repeats, as a table to measure and\n"
			 "train on. With --format text, each is a list of its features.\n"
			 "\n"
			 "  uniform       Each configuration is as likely as any other\n"
			 "  feature-wise  The smallest one, and beside it one for each feature\n"
			 "  pair-wise     Each two features on and off, in every valid way",
		.example = "cotenant config sample server.uvl -n 30 --on tls -o runs.csv\n"
			   "cotenant config sample server.uvl --strategy pair-wise",
		.options = options,
		.min_operands = 1,
		.max_operands = 1,
	};
	const char *const path = options_parse(&usage, argc, argv).operands[0];
	struct config_set set = { 0 };
	struct output output;
	int err;

	if (count && strategy != STRATEGY_UNIFORM)
		return fail(error, -EINVAL,
			    "--count is only for uniform; coverage takes as many as it needs");
	err = OUTPUT_CHECK(error, &destination, path);
	if (!err)
		err = feature_options_open(&features, path, error);
	set.space = features.space;
	if (!err)
		err = config_set_sample(&set, strategy, count, seed, error);
	if (!err)
		err = output_open(&destination, &output, error);
	if (!err) {
		if (format == FORMAT_TEXT)
			sample_print_lists(&set, output.stream);
		else
			sample_print_table(&set, format, output.stream);
		err = output_close(&output, 0, error);
	}
	config_set_release(&set);
	feature_options_close(&features);
	return err;
}
