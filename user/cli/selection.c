#include "user/cli/selection.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/cli/feature_options.h"
#include "user/variability/model/prediction.h"
#include "user/variability/model/unvaried.h"
#include "user/views/text/explanation.h"

struct selection {
	const struct feature_model *features;
	const struct ct_model *model;
	bool *selected;
	double predicted, coverage;
	struct ct_range range;
	json_t *rule, *unvaried;
};

static bool holds(const struct selection *selection, const json_t *condition)
{
	const char *const input = json_string_value(json_object_get(condition, "input"));
	const double cell = configuration_cell(selection->features, selection->selected,
					       feature_model_find(selection->features, input));
	const json_t *const is = json_object_get(condition, "is");
	const json_t *const below = json_object_get(condition, "below");
	const json_t *const at_least = json_object_get(condition, "at_least");

	return (!is || json_is_true(is) == (cell > 0)) &&
	       (!below || cell < json_number_value(below)) &&
	       (!at_least || cell >= json_number_value(at_least));
}

static bool matches(const struct selection *selection, const json_t *rule)
{
	const json_t *const premise = json_object_get(rule, "if");

	for (size_t i = 0; i < json_array_size(premise); i++)
		if (!holds(selection, json_array_get(premise, i)))
			return false;
	return true;
}

/* Only a model that is one tree has rules. */
static int find_rule(struct selection *selection, struct error *error)
{
	struct ct_error cause;
	json_t *explanation, *rules;
	char *json;
	const int err = ct_model_explain(selection->model, &json, &cause);

	if (err)
		return fail(error, err, "%s", cause.message);
	explanation = json_loads(json, 0, NULL);
	rules = json_object_get(explanation, "rules");
	for (size_t i = 0; !selection->rule && i < json_array_size(rules); i++)
		if (matches(selection, json_array_get(rules, i)))
			selection->rule = json_incref(json_array_get(rules, i));
	json_decref(explanation);
	free(json);
	return 0;
}

static void print_text(const struct selection *selection)
{
	char *const target = text_printable(ct_model_target(selection->model));

	printf("Predicted %s: %g\n", target, selection->predicted);
	if (!isnan(selection->coverage))
		printf("%g%% interval: %g to %g\n", 100 * selection->coverage, selection->range.low,
		       selection->range.high);
	if (selection->rule) {
		fputs("Rule: ", stdout);
		explanation_print_rule(selection->rule);
		putchar('\n');
	}
	free(target);
}

static void print_json(const struct selection *selection)
{
	char *const list = configuration_text(selection->features, selection->selected);
	json_t *const result = json_object();

	json_object_set_new(result, "configuration", json_text(list));
	json_object_set_new(result, "target", json_text(ct_model_target(selection->model)));
	json_object_set_new(result, "predicted", json_known(selection->predicted));
	if (!isnan(selection->coverage)) {
		json_object_set_new(result, "low", json_known(selection->range.low));
		json_object_set_new(result, "high", json_known(selection->range.high));
	}
	json_object_set(result, "rule", selection->rule ? selection->rule : json_null());
	json_object_set(result, "unvaried", selection->unvaried);
	json_print(stdout, result, 0);
	putchar('\n');
	json_decref(result);
	free(list);
}

int selection_predict(const struct feature_model *features, const struct ct_model *model,
		      const char *list, double coverage, enum format format, struct error *error)
{
	struct selection selection = {
		.features = features,
		.model = model,
		.selected = xcalloc(features->feature_count, sizeof(bool)),
		.coverage = coverage,
		.unvaried = json_array(),
	};
	struct ct_error cause;
	int err = forcing_select(features, "--select", list, selection.selected, error);

	if (!err)
		err = configurations_predict(features, model, selection.selected, 1,
					     &selection.predicted, error);
	if (!err && !isnan(coverage) &&
	    ct_model_interval(model, coverage, selection.predicted, &selection.range, &cause))
		err = fail(error, -EINVAL, "--coverage %g%%: %s", 100 * coverage, cause.message);
	if (!err)
		err = find_rule(&selection, error);
	if (!err)
		err = unvaried_warn(features, model, selection.selected, selection.unvaried, error);
	if (!err)
		(format == FORMAT_JSON ? print_json : print_text)(&selection);
	json_decref(selection.unvaried);
	json_decref(selection.rule);
	free(selection.selected);
	return err;
}
