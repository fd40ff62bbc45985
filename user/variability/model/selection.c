#include "user/variability/model/selection.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/memory.h"
#include "user/variability/model/unvaried.h"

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

int selection_predict(struct selection *selection, const char *where, const char *list,
		      struct error *error)
{
	const struct feature_model *const features = selection->features;
	const struct ct_model *const model = selection->model;
	const double coverage = selection->coverage;
	bool *const selected = xcalloc(features->feature_count, sizeof(*selected));
	struct ct_error cause;
	int err = configuration_parse_valid(features, where, list, selected, error);

	selection->selected = selected;
	selection->unvaried = json_array();
	if (!err)
		err = configurations_predict(features, model, selected, 1, &selection->predicted,
					     error);
	if (!err && !isnan(coverage) &&
	    ct_model_interval(model, coverage, selection->predicted, &selection->range, &cause))
		err = fail(error, -EINVAL, "%s %g%%: %s", setting_name(error, SETTING_COVERAGE),
			   100 * coverage, cause.message);
	if (!err)
		err = find_rule(selection, error);
	return err ? err : unvaried_warn(features, model, selected, selection->unvaried, error);
}

void selection_release(struct selection *selection)
{
	json_decref(selection->unvaried);
	json_decref(selection->rule);
	free(selection->selected);
}
