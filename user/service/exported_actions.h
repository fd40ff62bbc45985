/* What protect has done, and the limits that follow from it, as a page for Prometheus.
 * docs/reference/protect.md lists the series. */
#pragma once

#include <stdio.h>

#include "user/protect/action.h"

/* Starts zeroed. */
struct exported_actions {
	uint64_t counts[ACTION_KINDS];
	struct exported_limit *limits;
	size_t limit_count;
	struct unmet_target *unmet; /* The latest last. */
	size_t unmet_count;
};

void exported_actions_add(struct exported_actions *exported, const struct action *action);
void exported_actions_release(struct exported_actions *exported);

/* Of a struct exported_actions, for endpoint_start(). */
void exported_actions_print(const void *exported_actions, FILE *stream);
