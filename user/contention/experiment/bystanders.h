/* The tenants that take no part in an experiment, which stops when one of them suffers. */
#pragma once

#include "user/base/error.h"
#include "user/trace/interval.h"

/* Starts zeroed but for the limit. */
struct bystanders {
	double limit; /* A degradation. */
	int64_t spent_ns[2];
	struct bystander *all; /* By rising id. */
	size_t count;
};

void bystanders_release(struct bystanders *bystanders);

/* The tenant is part of the experiment, and so no bystander. */
void bystanders_exempt(struct bystanders *bystanders, uint32_t tenant_id);

/* Takes the intervals of all tenants, each wholly stressed or wholly calm, and some of both every
 * second or so. -ECANCELED: a bystander has suffered past the limit. */
int bystanders_check(struct bystanders *bystanders, const struct interval *interval, bool stressed,
		     struct error *error);
