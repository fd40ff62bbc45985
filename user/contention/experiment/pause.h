/* A pause of running tenants, which a timer ends at its limit whatever this process is waiting for.
 * There is one at a time, and it takes SIGALRM. */
#pragma once

#include "user/base/error.h"
#include "user/contention/experiment/running_tenant.h"

/* The limit for pausing so many tenants during a phase that should take this long, and for which
 * so many stressors must warm up. */
int64_t pause_limit_ns(int64_t phase_ns, size_t count, size_t stressor_count);

/* Returns once they stand still, or the pause has expired. They are borrowed until pause_end(),
 * which must be called even after an error. A pause of nobody never expires. */
int pause_begin(const struct running_tenant *tenants, size_t count, int64_t limit_ns,
		struct error *error);

/* Whether the last pause reached its limit, so that the tenants ran during a part of it. */
bool pause_has_expired(void);

int pause_end(struct error *error);
