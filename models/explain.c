/* What a model can say of itself: its learner's account, and a summary of its training. */
#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "models/c_locale.h"
#include "models/choice.h"
#include "models/error.h"
#include "models/importance.h"
#include "models/json.h"

static bool has(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

/* What holds for the rows that a split sends to one side. */
static json_t *condition_of(const json_t *split, const char *side, const json_t *traits)
{
	const bool left = !strcmp(side, "left");
	json_t *const input = json_object_get(split, "input");
	json_t *const below = json_object_get(split, "below");
	const json_t *const trait = json_object_get(traits, json_string_value(input));
	const char *const missing = json_string_value(json_object_get(split, "missing"));
	json_t *const or_missing =
		has(trait, "incomplete") && missing && !strcmp(missing, side) ? json_true() : NULL;
	const double threshold = json_number_value(below);

	if (!below)
		return json_pack("{sO sO sO*}", "input", input, "levels",
				 json_object_get(split, left ? "levels" : "other_levels"),
				 "or_missing", or_missing);
	if (has(trait, "yes_no") && threshold > 0 && threshold <= 1)
		return json_pack("{sO sb sO*}", "input", input, "is", !left, "or_missing",
				 or_missing);
	return json_pack("{sO sO sO*}", "input", input, left ? "below" : "at_least", below,
			 "or_missing", or_missing);
}

/* Those of the listed levels that are allowed too. */
static json_t *common_levels(const json_t *allowed, const json_t *listed)
{
	json_t *const set = json_object();
	json_t *common = json_array();
	int err = 0;

	for (size_t i = 0; i < json_array_size(allowed); i++)
		err |= json_object_set_new(set, json_string_value(json_array_get(allowed, i)),
					   json_true());
	for (size_t i = 0; i < json_array_size(listed); i++) {
		json_t *const level = json_array_get(listed, i);

		if (err || json_object_get(set, json_string_value(level)))
			common = ct_json_append(common, err ? NULL : json_incref(level));
	}
	json_decref(set);
	return common;
}

/* Two conditions on one input as one. A later threshold is always the tighter. */
static json_t *both(json_t *earlier, json_t *later)
{
	const json_t *const allowed = json_object_get(earlier, "levels");
	const json_t *const listed = json_object_get(later, "levels");
	json_t *const merged = json_copy(earlier);
	int err = json_object_update(merged, later);

	if (!has(earlier, "or_missing") || !has(later, "or_missing"))
		json_object_del(merged, "or_missing");
	if (!err && listed)
		err = json_object_set_new(merged, "levels", common_levels(allowed, listed));
	if (!err)
		return merged;
	json_decref(merged);
	return NULL;
}

/* A copy of premise with one more condition, and still at most one an input. */
static json_t *narrowed(json_t *premise, json_t *condition)
{
	const json_t *const input = json_object_get(condition, "input");
	json_t *const copy = json_copy(premise);
	json_t *earlier;
	size_t i = 0;

	while ((earlier = json_array_get(premise, i)) &&
	       !json_equal(json_object_get(earlier, "input"), input))
		i++;
	if (!(earlier ? json_array_set_new(copy, i, both(earlier, condition))
		      : json_array_append(copy, condition)))
		return copy;
	json_decref(copy);
	return NULL;
}

static int walk(json_t *node, json_t *premise, const json_t *traits, json_t *rules)
{
	static const char *const sides[] = { "left", "right" };
	int err = 0;

	if (!json_object_get(node, "input"))
		return json_array_append_new(rules,
					     json_pack("{sO sO sO sO*}", "if", premise, "value",
						       json_object_get(node, "value"), "rows",
						       json_object_get(node, "rows"), "terms",
						       json_object_get(node, "terms")));
	for (size_t i = 0; !err && i < 2; i++) {
		json_t *const child = json_object_get(node, sides[i]), *longer = NULL;

		if (!json_object_set_new(child, "when", condition_of(node, sides[i], traits)))
			longer = narrowed(premise, json_object_get(child, "when"));
		err = longer ? walk(child, longer, traits, rules) : -1;
		json_decref(longer);
	}
	return err;
}

/* Gives each node below the root of the explanation's "tree" the condition "when" that leads to
 * it, and adds "rules", one a leaf, as in Guo et al. 2012. traits is as in a model's summary. */
static int add_rules(json_t *explanation, const json_t *traits)
{
	json_t *const premise = json_array(), *const rules = json_array();
	int err = walk(json_object_get(explanation, "tree"), premise, traits, rules);

	err |= json_object_set_new(explanation, "rules", rules);
	json_decref(premise);
	return err ? -ENOMEM : 0;
}

static json_t *traits_of(const struct ct_input *input, size_t rows)
{
	bool yes_no = !input->levels, incomplete = false;

	for (size_t row = 0; row < rows; row++) {
		const double cell = input->cells[row];

		incomplete |= isnan(cell);
		yes_no &= isnan(cell) || cell == 0 || cell == 1;
	}
	return json_pack("{sb sb}", "yes_no", yes_no, "incomplete", incomplete);
}

int ct_model_summarise(struct ct_model *model, const struct ct_job *job, struct ct_error *error)
{
	const struct ct_data *const data = &job->data;
	int err;

	model->summary = json_pack("{sI s{}}", "rows", (json_int_t)data->rows, "traits");
	err = !model->summary;
	for (size_t i = 0; !err && i < data->input_count; i++)
		err = json_object_set_new(json_object_get(model->summary, "traits"),
					  data->inputs[i].name,
					  traits_of(&data->inputs[i], data->rows));
	return err || ct_importance(model, job, model->summary) ? ct_no_memory(error) : 0;
}

/* The caller frees *account, also after an error. */
static int learner_account(const struct ct_model *model, json_t **account)
{
	locale_t previous;
	int err;

	*account = json_pack("{ss ss}", "learner", ct_model_learner(model), "target",
			     ct_model_target(model));
	if (!*account || !model->learner->explain)
		return *account ? 0 : -ENOMEM;
	previous = ct_locale_enter(); /* Learners put numbers in their text. */
	err = model->learner->explain(model->state, model->columns, *account);
	ct_locale_leave(previous);
	return err;
}

bool ct_model_choice(const struct ct_model *model, char choice[CT_CHOICE_SIZE])
{
	json_t *account = NULL;
	const char *chosen = "";

	/* The others have no choice to tell, and the account of a large tree is costly. */
	if (model->learner == &ct_auto)
		learner_account(model, &account);
	json_unpack(account, "{s{ss}}", "facts", "chosen", &chosen);
	snprintf(choice, CT_CHOICE_SIZE, "%s", chosen);
	json_decref(account);
	return *choice;
}

int ct_model_explain(const struct ct_model *model, char **json, struct ct_error *error)
{
	json_t *explanation;
	int err;

	if (json)
		*json = NULL;
	if (!model || !json)
		return ct_null_argument(error);
	err = learner_account(model, &explanation);
	if (!err && model->summary) {
		err = json_object_update_new(explanation, json_deep_copy(model->summary));
		json_object_del(explanation, "traits");
	}
	if (!err && json_object_get(explanation, "tree"))
		err = add_rules(explanation, json_object_get(model->summary, "traits"));
	*json = err ? NULL : ct_json_write(explanation);
	json_decref(explanation);
	if (err == -ERANGE)
		return ct_fail(error, err,
			       "a coefficient overflows; train on columns in other units");
	return *json ? 0 : ct_no_memory(error);
}
