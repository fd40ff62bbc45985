#include <inttypes.h>
#include <stdlib.h>

#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/base/output.h"
#include "user/base/text.h"
#include "user/cli/config.h"
#include "user/cli/feature_options.h"
#include "user/variability/model/config_set.h"

#define ROWS_MAX 1000000
#define CELLS_MAX 500000000

enum strategy {
	STRATEGY_UNIFORM,
	STRATEGY_FEATURE_WISE,
	STRATEGY_PAIR_WISE,
};

struct request {
	unsigned strategy;
	uint64_t count, seed; /* A count of 0 was not given. */
	enum format format;
	struct destination output;
};

static int draw(const struct request *request, struct ct_random *random, struct roster *roster,
		struct error *error)
{
	const struct feature_model *const model = space_model(roster->space);
	const uint64_t count = request->count ? request->count : model->feature_count;

	if (count > CELLS_MAX / model->feature_count)
		return fail(error, -E2BIG,
			    "with %zu features, a sample is limited to %zu; lower --count",
			    model->feature_count, CELLS_MAX / model->feature_count);
	while (roster->count < count && roster_draw(roster, random))
		continue;
	if (roster->count < request->count)
		note(error,
		     "%s has only %zu distinct configurations, not %" PRIu64 "; these are all",
		     model->name, roster->count, count);
	return 0;
}

static int choose(const struct request *request, struct roster *roster, struct error *error)
{
	struct ct_random random = ct_random_stream(request->seed, 0);

	if (request->strategy == STRATEGY_UNIFORM)
		return draw(request, &random, roster, error);
	if (request->strategy == STRATEGY_PAIR_WISE)
		return roster_pair_wise(roster, &random, error);
	roster_feature_wise(roster);
	return 0;
}

static void print_lists(const struct roster *roster, FILE *stream)
{
	for (size_t i = 0; i < roster->count; i++) {
		char *const list =
			configuration_text(space_model(roster->space), roster->configurations[i]);
		char *const printable = text_printable(list);

		fprintf(stream, "%s\n", printable);
		free(printable);
		free(list);
	}
}

static void print_table(const struct roster *roster, enum format format, FILE *stream)
{
	const struct feature_model *const model = space_model(roster->space);
	struct column *const columns = xcalloc(model->feature_count, sizeof(*columns));
	struct rows_layout layout = { .columns = columns, .key = "configurations" };
	struct rows *rows;

	for (size_t i = 0; i < model->feature_count; i++)
		if (feature_has_column(&model->features[i]))
			columns[layout.column_count++] =
				(struct column){ .key = model->features[i].name,
						 .style = COLUMN_NUMBER };
	rows = rows_begin(stream, format, &layout);
	for (size_t row = 0; row < roster->count; row++) {
		const bool *const selected = roster->configurations[row];

		for (size_t i = 0; i < model->feature_count; i++) {
			if (!feature_has_column(&model->features[i]))
				continue;
			if (model->features[i].kind == FEATURE_SWITCH)
				rows_integer(rows, selected[i]);
			else
				rows_real(rows, configuration_cell(model, selected, i));
		}
	}
	rows_end(rows);
	free(columns);
}

static int run(const struct request *request, const struct space *space, struct error *error)
{
	struct roster roster = { .space = space };
	struct output output;
	int err = choose(request, &roster, error);

	if (!err)
		err = output_open(&request->output, &output, error);
	if (!err) {
		if (request->format == FORMAT_TEXT)
			print_lists(&roster, output.stream);
		else
			print_table(&roster, request->format, output.stream);
		err = output_close(&output, 0, error);
	}
	roster_release(&roster);
	return err;
}

int config_sample(int argc, char **argv, struct error *error)
{
	struct request request = { .seed = 1, .format = FORMAT_CSV };
	struct forcing forcing = { 0 };
	const struct option_spec options[] = {
		{ "strategy", 0, "uniform|feature-wise|pair-wise",
		  "How to choose them (default: the first)", .choice = &request.strategy },
		{ "count", 'n', "N",
		  "How many uniform ones (default: as many as there are features)",
		  .number = &request.count, .min = 1, .max = ROWS_MAX },
		FORCING_OPTIONS(forcing),
		OPTION_SEED(&request.seed),
		OPTION_OUTPUT(&request.output),
		OPTION_FORMAT("csv|json|text", &request.format),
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
	int err;

	if (request.count && request.strategy != STRATEGY_UNIFORM)
		return fail(error, -EINVAL,
			    "--count is only for uniform; coverage takes as many as it needs");
	err = OUTPUT_CHECK(error, &request.output, path);
	if (!err)
		err = forcing_open(&forcing, path, error);
	if (!err)
		err = run(&request, forcing.space, error);
	forcing_close(&forcing);
	return err;
}
