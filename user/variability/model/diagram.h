/* A binary decision diagram (Bryant 1986) as a plain array. Each level decides one feature, and
 * each path from the root to NODE_TRUE is valid however the levels that it skips are decided. */
#pragma once

#include <stdint.h>

enum {
	NODE_FALSE,
	NODE_TRUE,
	NODE_FIRST, /* The first that decides something. */
};

struct node {
	uint32_t level;   /* That of the two ends is the number of features. */
	uint32_t next[2]; /* With the feature off, and on. */
};

/* Deeper levels come first, so a node follows its children and the last one is the root. */
struct diagram {
	struct node *nodes;
	uint32_t count;
};
