#include <stdlib.h>

#include "user/base/text.h"
#include "user/cli/commands.h"
#include "user/formats/model_file.h"
#include "user/views/text/explanation.h"

enum view {
	VIEW_TEXT,
	VIEW_JSON,
	VIEW_DOT,
};

static int show(const char *path, const char *json, enum view view, struct error *error)
{
	json_t *explanation;
	int err = 0;

	if (view == VIEW_JSON) {
		char *const inert = text_inert_json(json);

		puts(inert);
		free(inert);
		return 0;
	}
	explanation = json_loads(json, 0, NULL);
	if (!explanation)
		err = fail(error, -ENOMEM, "out of memory");
	else if (view == VIEW_TEXT)
		explanation_print(explanation);
	else if (json_object_get(explanation, "tree"))
		explanation_print_dot(explanation);
	else
		err = fail(error, -EINVAL,
			   "%s: the model is not one tree; to draw one, train with --learner cart",
			   path);
	json_decref(explanation);
	return err;
}

int cmd_explain(int argc, char **argv, struct error *error)
{
	unsigned view = VIEW_TEXT;
	const struct option_spec options[OPTIONS_MAX] = {
		{ "format", 0, "text|json|dot",
		  "How to print it; dot is for Graphviz (default: the first)", .choice = &view },
	};
	const struct usage usage = {
		.synopsis = "MODEL [OPTION]...",
		.about = "Show which inputs matter to a model, alone and in pairs, and its\n"
			 "coefficients, decision rules and tree if it has them.",
		.example = "cotenant explain model.json\n"
			   "cotenant explain model.json --format dot | dot -Tsvg >tree.svg",
		.operands = { .min = 1, .max = 1 },
	};
	const char *const path = options_parse(&usage, options, argc, argv).operands[0];
	struct ct_model *model;
	struct ct_error cause;
	char *json = NULL;
	int err = model_file_read(path, &model, error);

	if (err)
		return err;
	err = ct_model_explain(model, &json, &cause);
	ct_model_free(model);
	err = err ? fail(error, err, "%s: %s", path, cause.message) : show(path, json, view, error);
	free(json);
	return err;
}
