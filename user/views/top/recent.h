/* The latest intervals of a live monitor, kept in memory so that one can look back. */
#pragma once

#include "user/trace/interval.h"

struct recent;

/* The oldest intervals are dropped to stay within this many bytes, but never the latest. */
struct recent *recent_new(size_t bytes_max);
void recent_free(struct recent *recent); /* Accepts NULL. */

/* Copies the interval with its tenants and vCPUs, but not its phase. Positions change. */
void recent_add(struct recent *recent, const struct interval *interval);

size_t recent_count(const struct recent *recent);

/* Position 0 is the oldest. */
const struct interval *recent_at(const struct recent *recent, size_t position);
