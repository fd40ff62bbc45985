#include "user/cli/config.h"
#include "user/cli/feature_options.h"
#include "user/views/text/configurations.h"

int config_count(int argc, char **argv, struct error *error)
{
	struct feature_options features = { 0 };
	enum format format = FORMAT_TEXT;
	const struct option_spec options[] = {
		FEATURE_OPTIONS(features),
		OPTION_FORMAT("text|json", &format),
		{ 0 },
	};
	const struct usage usage = {
		.synopsis = "FEATURE_MODEL [OPTION]...",
		.about =
			"Count the valid configurations, and name the features in all or in none.\n"
			"If some differ only in abstract features, also count the distinct ones.\n"
			"A contradictory model gives status 1, and the constraints that conflict.",
		.example = "cotenant config count server.uvl --on tls --json",
		.options = options,
		.min_operands = 1,
		.max_operands = 1,
	};
	int result = feature_options_open(&features, options_parse(&usage, argc, argv).operands[0],
					  error);

	if (result == -EDOM && features.model)
		result = 1;
	if (result >= 0)
		(format == FORMAT_JSON ? count_print_json : count_print_text)(features.model,
									      features.space);
	feature_options_close(&features);
	return result;
}
