#include "user/cli/feature_options.h"

#include <stdlib.h>
#include <string.h>

static int force(const struct feature_model *model, const char *name, enum feature_state state,
		 enum feature_state *forced, struct error *error)
{
	size_t feature;
	const int err = feature_model_require(model, state == STATE_ON ? "--on" : "--off", name,
					      &feature, error);

	if (err)
		return err;
	if (forced[feature] != STATE_FREE && forced[feature] != state)
		return fail(error, -EINVAL, "'%s' is forced both on and off; choose one", name);
	forced[feature] = state;
	return 0;
}

static int force_list(const struct feature_model *model, const char *list, enum feature_state state,
		      enum feature_state *forced, struct error *error)
{
	const char *name;
	char *copy, *rest;
	int err = 0;

	/* An empty list is a mistake, and cache=1,000 is one value. */
	if (!list[strspn(list, ", ")] || feature_model_find(model, list) != NO_FEATURE)
		return force(model, list, state, forced, error);
	copy = rest = xstrdup(list);
	while (!err && (name = feature_model_next_name(model, &rest)))
		err = force(model, name, state, forced, error);
	free(copy);
	return err;
}

int feature_options_open(struct feature_options *features, const char *path, struct error *error)
{
	enum feature_state *forced;
	int err = feature_model_read(path, &features->model, error);

	if (err)
		return err;
	forced = xcalloc(features->model->feature_count, sizeof(*forced));
	for (size_t i = 0; !err && i < features->on.count; i++)
		err = force_list(features->model, features->on.items[i], STATE_ON, forced, error);
	for (size_t i = 0; !err && i < features->off.count; i++)
		err = force_list(features->model, features->off.items[i], STATE_OFF, forced, error);
	if (!err)
		err = space_compile(features->model, forced, &features->space, error);
	free(forced);
	return err;
}

void feature_options_close(struct feature_options *features)
{
	space_free(features->space);
	feature_model_free(features->model);
}
