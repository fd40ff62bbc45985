#include <math.h>
#include <stdlib.h>

#include "user/base/error.h"
#include "user/base/text.h"
#include "user/cli/config.h"
#include "user/cli/feature_options.h"

#define EXACT_MAX 0x1p53L /* What every reader of JSON can hold. */

static json_t *json_count(long double count)
{
	return count <= EXACT_MAX ? json_integer((json_int_t)count) : json_null();
}

static json_t *json_names(const struct space *space, enum feature_state state)
{
	json_t *const names = json_array();

	for (size_t i = 0; space && i < space_model(space)->feature_count; i++)
		if (space_state(space, i) == state)
			json_array_append_new(names,
					      json_text(space_model(space)->features[i].name));
	return names;
}

/* A contradictory model has no space. */
static void print_json(const struct feature_model *model, const struct space *space)
{
	const long double count = space ? space_count_with_abstract(space) : 0;
	json_t *const result =
		json_pack("{sI so so so so so}", "features", (json_int_t)model->feature_count,
			  "configurations", json_count(count), "configurations_log10",
			  json_known((double)log10l(count)), "distinct",
			  json_count(space ? space_count(space) : 0), "core",
			  json_names(space, STATE_ON), "dead", json_names(space, STATE_OFF));

	json_print(stdout, result, 0);
	putchar('\n');
	json_decref(result);
}

static void print_count(const char *label, long double count)
{
	printf(count <= EXACT_MAX ? "%-16s%.0Lf\n" : "%-16sabout %.3Le\n", label, count);
}

static void print_names(const char *label, const struct space *space, enum feature_state state)
{
	const struct feature_model *const model = space_model(space);
	size_t shown = 0;

	printf("%-16s", label);
	for (size_t i = 0; i < model->feature_count; i++) {
		if (space_state(space, i) == state) {
			char *const name = text_printable(model->features[i].name);

			printf("%s%s", shown++ ? ", " : "", name);
			free(name);
		}
	}
	puts(shown ? "" : "-");
}

static void print_text(const struct feature_model *model, const struct space *space)
{
	print_count("Features", model->feature_count);
	print_count("Configurations", space ? space_count_with_abstract(space) : 0);
	if (!space)
		return;
	if (space_count(space) < space_count_with_abstract(space) * (1 - 1 / EXACT_MAX))
		print_count("Distinct", space_count(space));
	print_names("In all (core)", space, STATE_ON);
	print_names("In none (dead)", space, STATE_OFF);
}

int config_count(int argc, char **argv, struct error *error)
{
	struct forcing forcing = { 0 };
	enum format format = FORMAT_TEXT;
	const struct option_spec options[] = {
		FORCING_OPTIONS(forcing),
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
	int result = forcing_open(&forcing, options_parse(&usage, argc, argv).operands[0], error);

	if (result == -EDOM && forcing.model)
		result = 1;
	if (result >= 0)
		(format == FORMAT_JSON ? print_json : print_text)(forcing.model, forcing.space);
	forcing_close(&forcing);
	return result;
}
