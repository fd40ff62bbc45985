/* What profile, corun and stress print. */
#pragma once

#include "user/contention/experiment/stale.h"
#include "user/contention/experiment/stress.h"
#include "user/formats/rows.h"

void print_profile(const struct profile *profile, enum format format);
void print_pairs(const struct pair *pairs, size_t count, const struct conditions *conditions,
		 enum format format);
void print_stress(const struct stress_result *result, const char *host_type, enum format format);
void print_stale(const struct stale_list *list, enum format format);

/* The preview of struct precautions. The context is an enum format. */
void print_disturbance(const void *context, const struct disturbance *disturbance,
		       uint64_t free_bytes, const char *summary);
