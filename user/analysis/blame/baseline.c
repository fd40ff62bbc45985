#include "user/analysis/blame/baseline.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"

struct named {
	char *name;
	struct baseline baseline;
};

struct baselines {
	void *tree; /* Of entries, for tsearch(). */
	struct tenant_map map;
	struct predictor *predictor;
};

const char *baseline_name(enum baseline_kind kind)
{
	static const char *const names[] = {
		[BASELINE_LEARNED] = "learned",
		[BASELINE_TRACE] = "trace",
		[BASELINE_PROFILE] = "profile",
	};

	return names[kind];
}

static int compare_names(const void *a, const void *b)
{
	const struct named *const x = a, *const y = b;
	const int order = strcmp(x->name, y->name);

	return order ? order : (int)x->baseline.kind - (int)y->baseline.kind;
}

static void entry_free(void *entry)
{
	free(((struct named *)entry)->name);
	free(entry);
}

struct baselines *baselines_new(void)
{
	return xcalloc(1, sizeof(struct baselines));
}

void baselines_free(struct baselines *baselines)
{
	if (!baselines)
		return;
	tdestroy(baselines->tree, entry_free);
	tenant_map_release(&baselines->map);
	if (baselines->predictor)
		baselines->predictor->destroy(baselines->predictor);
	free(baselines);
}

void baselines_add(struct baselines *baselines, const char *name, struct baseline baseline)
{
	struct named *const entry = xcalloc(1, sizeof(*entry));

	*entry = (struct named){ xstrdup(name), baseline };
	if (xtsearch(entry, &baselines->tree, compare_names) != entry)
		entry_free(entry);
}

void baselines_set_map(struct baselines *baselines, struct tenant_map map)
{
	tenant_map_release(&baselines->map);
	baselines->map = map;
}

void baselines_set_predictor(struct baselines *baselines, struct predictor *predictor)
{
	baselines->predictor = predictor;
}

const struct predictor *baselines_predictor(const struct baselines *baselines)
{
	return baselines ? baselines->predictor : NULL;
}

static struct baseline find_named(const struct baselines *baselines, const char *name,
				  enum baseline_kind kind)
{
	const struct named key = { (char *)name, { .kind = kind } };
	struct named *const *const found =
		baselines ? tfind(&key, &baselines->tree, compare_names) : NULL;

	return found ? (*found)->baseline : (struct baseline){ BASELINE_NONE, NAN, 0 };
}

struct baseline baselines_find(const struct baselines *baselines, const struct tenant *tenant)
{
	const struct baseline traced = find_named(baselines, tenant->name, BASELINE_TRACE);
	const bool has_own = find_named(baselines, tenant->name, BASELINE_PROFILE).kind;

	if (traced.kind || !baselines)
		return traced;
	return find_named(baselines, tenant_map_serving(&baselines->map, tenant->name, has_own),
			  BASELINE_PROFILE);
}
