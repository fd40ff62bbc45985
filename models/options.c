#include "models/options.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "models/error.h"
#include "models/learner.h"

/* Copies of strings, and NULL after them. */
struct string_list {
	char **items;
	size_t count;
};

/* What ct_fit_options_new() hands out, with the strings that it points to. */
struct owned_options {
	struct ct_fit_options options;
	char *target;
	struct string_list inputs, settings;
};

static int list_add(struct string_list *list, const char *text, const char *const **view,
		    struct ct_error *error)
{
	char *const copy = strdup(text);
	char **const items =
		copy ? reallocarray(list->items, list->count + 2, sizeof(*items)) : NULL;

	if (!items) {
		free(copy);
		return ct_no_memory(error);
	}
	items[list->count++] = copy;
	items[list->count] = NULL;
	list->items = items;
	*view = (const char *const *)items;
	return 0;
}

static void list_release(struct string_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
}

struct ct_fit_options *ct_fit_options_new(void)
{
	struct owned_options *const owner = calloc(1, sizeof(*owner));

	if (!owner)
		return NULL;
	owner->options.seed = CT_DEFAULT_SEED;
	return &owner->options;
}

void ct_fit_options_free(struct ct_fit_options *options)
{
	struct owned_options *const owner = (struct owned_options *)options;

	if (!owner)
		return;
	free(owner->target);
	list_release(&owner->inputs);
	list_release(&owner->settings);
	free(owner);
}

static int set_learner(struct ct_fit_options *options, const char *name, struct ct_error *error)
{
	const struct ct_learner *learner;
	const int err = ct_learner_find(name, &learner, error);

	if (!err)
		options->learner = learner->name;
	return err;
}

static int set_target(struct owned_options *owner, const char *name, struct ct_error *error)
{
	char *const copy = strdup(name);

	if (!copy)
		return ct_no_memory(error);
	free(owner->target);
	owner->options.target = owner->target = copy;
	return 0;
}

static int parse_whole(const char *key, const char *text, uint64_t min, uint64_t max,
		       uint64_t *number, struct ct_error *error)
{
	errno = 0;
	*number = strtoull(text, NULL, 10);
	if (!*text || text[strspn(text, "0123456789")] || errno || *number < min || *number > max)
		return ct_fail(error, -EINVAL,
			       "bad %s '%s'; give a whole number from %" PRIu64 " to %" PRIu64, key,
			       text, min, max);
	return 0;
}

static int set_number(struct ct_fit_options *options, const char *key, const char *value,
		      struct ct_error *error)
{
	bool *const flag = !strcmp(key, "intervals")    ? &options->intervals
			   : !strcmp(key, "importance") ? &options->importance
							: NULL;
	uint64_t number;
	int err;

	if (flag) {
		err = parse_whole(key, value, 0, 1, &number, error);
		*flag = err ? *flag : number;
	} else if (!strcmp(key, "seed")) {
		err = parse_whole(key, value, 0, UINT64_MAX, &number, error);
		options->seed = err ? options->seed : number;
	} else if (!strcmp(key, "threads")) {
		err = parse_whole(key, value, 1, UINT_MAX, &number, error);
		options->threads = err ? options->threads : (unsigned)number;
	} else {
		err = ct_fail(error, -EINVAL,
			      "no option '%s'; choose from learner, target, input, setting, seed, "
			      "threads, intervals, importance",
			      key);
	}
	return err;
}

int ct_fit_options_set(struct ct_fit_options *options, const char *key, const char *value,
		       struct ct_error *error)
{
	struct owned_options *const owner = (struct owned_options *)options;

	if (!options || !key || !value)
		return ct_null_argument(error);
	if (!strcmp(key, "learner"))
		return set_learner(options, value, error);
	if (!strcmp(key, "target"))
		return set_target(owner, value, error);
	if (!strcmp(key, "input"))
		return list_add(&owner->inputs, value, &options->inputs, error);
	if (!strcmp(key, "setting"))
		return list_add(&owner->settings, value, &options->settings, error);
	return set_number(options, key, value, error);
}
