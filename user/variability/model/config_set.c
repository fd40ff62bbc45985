#include "user/variability/model/config_set.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"

#define CELLS_MAX 500000000
#define KEY_BITS 7 /* To a byte, whose last bit keeps it from ending the string. */

static size_t width_of(const struct config_set *set)
{
	return space_model(set->space)->feature_count;
}

static char *key_of(const struct config_set *set, const bool *selected)
{
	const struct feature_model *const model = space_model(set->space);
	unsigned char *const key = xcalloc(model->feature_count / KEY_BITS + 2, sizeof(*key));

	for (size_t i = 0; i < model->feature_count; i++)
		key[i / KEY_BITS] |= 1 << KEY_BITS | (selected[i] && !model->features[i].abstract)
							     << i % KEY_BITS;
	return (char *)key;
}

static int compare_keys(const void *left, const void *right)
{
	return strcmp(left, right);
}

void config_set_release(struct config_set *set)
{
	for (size_t i = 0; i < set->count; i++)
		free(set->configurations[i]);
	free(set->configurations);
	tdestroy(set->index, free);
}

bool config_set_has(const struct config_set *set, const bool *selected)
{
	char *const key = key_of(set, selected);
	const bool found = tfind(key, &set->index, compare_keys);

	free(key);
	return found;
}

bool config_set_add(struct config_set *set, const bool *selected)
{
	if (config_set_has(set, selected))
		return false;
	xtsearch(key_of(set, selected), &set->index, compare_keys);
	*APPEND(set->configurations, set->count) =
		xmemdup(selected, width_of(set), sizeof(*selected));
	set->contained += space_contains(set->space, selected);
	return true;
}

/* Repeats are drawn again. Even to draw a whole space of n takes only n ln n tries. */
const bool *config_set_draw(struct config_set *set, struct ct_random *random)
{
	bool *selected;

	if (set->contained >= space_count(set->space))
		return NULL;
	selected = xcalloc(width_of(set), sizeof(*selected));
	do
		space_draw(set->space, random, selected);
	while (!config_set_add(set, selected));
	free(selected);
	return set->configurations[set->count - 1];
}

void config_set_feature_wise(struct config_set *set)
{
	const size_t width = width_of(set);
	bool *const least = xcalloc(width, sizeof(*least));
	bool *const selected = xcalloc(width, sizeof(*selected));

	space_repair(set->space, NO_FEATURE, least);
	config_set_add(set, least);
	for (size_t i = 0; i < width; i++) {
		if (!space_varies(set->space, i))
			continue;
		memcpy(selected, least, width * sizeof(*selected));
		selected[i] = !least[i];
		space_repair(set->space, i, selected);
		config_set_add(set, selected);
	}
	free(selected);
	free(least);
}

int config_set_sample(struct config_set *set, enum strategy strategy, uint64_t count, uint64_t seed,
		      struct error *error)
{
	const size_t width = width_of(set), wanted = count ? count : width;
	struct ct_random random = ct_random_stream(seed, 0);

	if (strategy == STRATEGY_PAIR_WISE)
		return config_set_pair_wise(set, &random, error);
	if (strategy == STRATEGY_FEATURE_WISE) {
		config_set_feature_wise(set);
		return 0;
	}
	if (wanted > CELLS_MAX / width)
		return fail(error, -E2BIG,
			    "with %zu features, a sample is limited to %zu; lower %s", width,
			    CELLS_MAX / width, setting_name(error, SETTING_SAMPLE_SIZE));
	while (set->count < wanted && config_set_draw(set, &random))
		continue;
	if (set->count < count)
		note(error, "%s has only %zu distinct configurations, not %zu; these are all",
		     space_model(set->space)->name, set->count, wanted);
	return 0;
}
