#include "models/rules.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>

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

int ct_rules_add(json_t *explanation, const json_t *traits)
{
	json_t *const premise = json_array(), *const rules = json_array();
	int err = walk(json_object_get(explanation, "tree"), premise, traits, rules);

	err |= json_object_set_new(explanation, "rules", rules);
	json_decref(premise);
	return err ? -ENOMEM : 0;
}
