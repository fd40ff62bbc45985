/* Saved profiles by name, handed out so that all of them agree in their conditions. */
#pragma once

#include "user/base/error.h"
#include "user/contention/profiles/profile_set.h"

/* Starts zeroed but for its first two members, and owns all that it points to. */
struct catalogue {
	struct conditions conditions; /* What is unknown is taken from the first profile found. */
	bool mix_host_types;
	struct profile_set set; /* An id is an index of its profiles. */
};

/* Reads the table of profiles, or if that is NULL the store. Release after a failure too. */
int catalogue_load(struct catalogue *catalogue, const char *table, const char *store,
		   struct error *error);
void catalogue_release(struct catalogue *catalogue);

/* The name is a profile's, or that of a tenant in the map. The first says nothing. */
bool catalogue_has(const struct catalogue *catalogue, const char *name);
int catalogue_find(struct catalogue *catalogue, const char *name, size_t *id, struct error *error);
