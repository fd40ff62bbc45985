/* Reads a history for harms, one interval at a time, and gives verdicts: live or on a trace, for
 * the present or for all that it has seen. */
#pragma once

#include "user/analysis/blame/blame.h"
#include "user/base/error.h"

enum judge_scope {
	JUDGE_PRESENT, /* Its memory is bounded by the tenants of the history. */
	JUDGE_ALL,     /* It keeps many more episodes, and the tenants that the history forgets. */
};

struct judge;

/* Baselines are borrowed until judge_free(), and may be NULL. */
struct judge *judge_new(const struct trace_header *header, const struct baselines *baselines,
			enum judge_scope scope);
void judge_free(struct judge *judge); /* Accepts NULL. */

void judge_add(struct judge *judge, const struct interval *interval);

const struct history *judge_history(const struct judge *judge);

/* What is known of the neighbours' effects on a tenant of that history. */
const struct degradation *judge_degradation(const struct timeline *timeline);

/* The verdict on its open episodes. The caller releases it. */
struct blame judge_present(const struct judge *judge, const struct timeline *timeline);

/* For JUDGE_ALL: the verdicts on all episodes of the tenants that match the glob, the most harmed
 * first. They are for blames_free(). */
struct blame *judge_all(const struct judge *judge, const char *glob, size_t *count);

/* The same for a span of a trace. */
int judge_trace(struct trace_reader *reader, struct span span, const struct baselines *baselines,
		const char *glob, struct blame **out, size_t *count, struct error *error);
