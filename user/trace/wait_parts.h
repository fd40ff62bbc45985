/* Who waited for whom: a tenant's wait, in parts that add up to it. */
#pragma once

#include "user/trace/interval.h"

enum holder_kind {
	HOLDER_NEIGHBOUR,
	HOLDER_SELF,
	HOLDER_QUOTA,
	HOLDER_OTHER, /* What is left over; all of the wait where holders were not measured. */
};

/* "neighbour", "self", "quota" or "other". */
const char *holder_kind_name(enum holder_kind kind);

struct wait_part {
	uint32_t holder_id; /* 0 for a quota, and for what is left over. */
	enum holder_kind kind;
	int64_t wait_ns;
};

#define WAIT_PARTS_MAX (HOLDERS_MAX + 2)

/* Gives those above 0, the greatest first, and returns how many. */
size_t sample_wait_parts(const struct sample *sample, struct wait_part parts[WAIT_PARTS_MAX]);
