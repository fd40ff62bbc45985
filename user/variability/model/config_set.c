#include "user/variability/model/config_set.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"

#define KEY_BITS 7 /* To a byte, whose last bit keeps it from ending the string. */

static size_t width_of(const struct roster *roster)
{
	return space_model(roster->space)->feature_count;
}

static char *key_of(const struct roster *roster, const bool *selected)
{
	const struct feature_model *const model = space_model(roster->space);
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

void roster_release(struct roster *roster)
{
	for (size_t i = 0; i < roster->count; i++)
		free(roster->configurations[i]);
	free(roster->configurations);
	tdestroy(roster->index, free);
}

bool roster_has(const struct roster *roster, const bool *selected)
{
	char *const key = key_of(roster, selected);
	const bool found = tfind(key, &roster->index, compare_keys);

	free(key);
	return found;
}

bool roster_add(struct roster *roster, const bool *selected)
{
	if (roster_has(roster, selected))
		return false;
	xtsearch(key_of(roster, selected), &roster->index, compare_keys);
	*APPEND(roster->configurations, roster->count) =
		xmemdup(selected, width_of(roster), sizeof(*selected));
	roster->contained += space_contains(roster->space, selected);
	return true;
}

/* Repeats are drawn again. Even to draw a whole space of n takes only n ln n tries. */
const bool *roster_draw(struct roster *roster, struct ct_random *random)
{
	bool *selected;

	if (roster->contained >= space_count(roster->space))
		return NULL;
	selected = xcalloc(width_of(roster), sizeof(*selected));
	do
		space_draw(roster->space, random, selected);
	while (!roster_add(roster, selected));
	free(selected);
	return roster->configurations[roster->count - 1];
}

void roster_feature_wise(struct roster *roster)
{
	const size_t width = width_of(roster);
	bool *const least = xcalloc(width, sizeof(*least));
	bool *const selected = xcalloc(width, sizeof(*selected));

	space_repair(roster->space, NO_FEATURE, least);
	roster_add(roster, least);
	for (size_t i = 0; i < width; i++) {
		if (!space_varies(roster->space, i))
			continue;
		memcpy(selected, least, width * sizeof(*selected));
		selected[i] = !least[i];
		space_repair(roster->space, i, selected);
		roster_add(roster, selected);
	}
	free(selected);
	free(least);
}
