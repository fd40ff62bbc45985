/* Patterns of tenants' names, and the profile that serves each, so that one profile can stand for
 * every VM of a type.  */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct tenant_rule {
	char *pattern; /* A name or a glob. */
	char *profile;
};

/* Starts zeroed, and owns its texts. */
struct tenant_map {
	struct tenant_rule *rules;
	size_t count;
};

/* Copies its arguments. */
void tenant_map_add(struct tenant_map *map, const char *pattern, const char *profile);
void tenant_map_release(struct tenant_map *map);

/* The name of the profile that serves a tenant: its own if it has a profile that the caller can
 * use, else that of the first rule that matches. If none does, it is the tenant's own again. */
const char *tenant_map_serving(const struct tenant_map *map, const char *tenant, bool has_own);
