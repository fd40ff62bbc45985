/* Tells a damaged store from a whole one. SQLite notices damage to its own structures, but not to
 * values, so since version 2 a store keeps a checksum of all its rows. Call these within a
 * transaction. */
#pragma once

#include "user/base/error.h"
#include "user/contention/profiles/store_query.h"

int store_verify(struct store *store, struct error *error);

/* After a change to a store that was verified. */
int store_seal(struct store *store, struct error *error);
