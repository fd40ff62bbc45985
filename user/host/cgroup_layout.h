/* The ways in which runtimes lay out their cgroups. */
#pragma once

#include "user/host/names.h"

struct shape {
	const char *pattern;
	const char *kind;
	/* The name that the path alone gives: its {name}, or else its id, between two texts. */
	const char *before, *after;
	int shorten_to;
	name_source *look_up; /* NULL if the path says all there is. */
};

struct path_part {
	const char *start;
	int length;
};

struct shape_match {
	const struct shape *shape; /* NULL if the path has no known shape. */
	size_t length;             /* Of the tenant's own path. */
	struct path_part name, id; /* Within the path; empty if the pattern has none. */
	bool within_user;
};

/* The outermost shape in path: what a VM or a container runs inside is its own business. Only
 * users and services give up the VMs, containers, pods and jobs that they start. */
struct shape_match shape_match(const char *path);
