/* What is known of tenants beforehand, by name: what they cost when nothing disturbs them, and what
 * a model expects their neighbours to add. */
#pragma once

#include "user/analysis/blame/predictor.h"
#include "user/host/tenant_map.h"
#include "user/trace/trace.h"

enum baseline_kind {
	BASELINE_NONE,
	BASELINE_LEARNED, /* The tenant's cost without its neighbours' effects. */
	BASELINE_TRACE,
	BASELINE_PROFILE,
};

/* "learned", "trace" or "profile"; NULL for BASELINE_NONE. */
const char *baseline_name(enum baseline_kind kind);

struct baseline {
	enum baseline_kind kind;
	double cost;         /* As sample_cost() gives it; NAN for BASELINE_NONE. */
	double costly_phase; /* What its own phases raise that to; 0 if it is not known. */
};

struct baselines;

struct baselines *baselines_new(void);
void baselines_free(struct baselines *baselines); /* Accepts NULL. */

/* The first that is added for a name and kind stays. */
void baselines_add(struct baselines *baselines, const char *name, struct baseline baseline);

/* Takes over the map, by which a profile's baseline serves tenants that have none by name. */
void baselines_set_map(struct baselines *baselines, struct tenant_map map);

/* Takes it over. Call it at most once. */
void baselines_set_predictor(struct baselines *baselines, struct predictor *predictor);

/* These accept NULL baselines. There may be no predictor. */
const struct predictor *baselines_predictor(const struct baselines *baselines);
struct baseline baselines_find(const struct baselines *baselines, const struct tenant *tenant);
