/* What the store holds, on stdout. */
#pragma once

#include "user/contention/profiles/profile_set.h"
#include "user/formats/rows.h"

/* One row a profile. */
void profile_list_print(const struct profile_set *set, enum format format);

/* One row for each probe of each profile. As text, each profile's facts come first. */
void profile_list_print_probes(const struct profile_set *set, enum format format);

void profile_list_print_map(const struct tenant_map *map, enum format format);
