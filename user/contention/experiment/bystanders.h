/* The tenants that take no part in an experiment, which stops when one of them suffers. */
#pragma once

#include "user/base/error.h"
#include "user/trace/interval.h"

struct bystanders;

struct bystanders *bystanders_new(double limit);     /* A degradation. */
void bystanders_free(struct bystanders *bystanders); /* Accepts NULL. */

/* The tenant is part of the experiment, and so no bystander. */
void bystanders_exempt(struct bystanders *bystanders, uint32_t tenant_id);

/* Takes the intervals of all tenants, each wholly stressed or wholly calm, and some of both every
 * second or so. -ECANCELED: a bystander has suffered past the limit. */
int bystanders_check(struct bystanders *bystanders, const struct interval *interval, bool stressed,
		     struct error *error);
