/* Turns an interval's rows back into the record, and checks them. Private to the reader. */
#pragma once

#include "user/base/error.h"
#include "user/trace/schema.h"

struct decoder;

/* The tenants, by rising id, are borrowed. Close *out even after an error, and before db. */
int decoder_open(sqlite3 *db, const struct tenant *tenants, size_t tenant_count, size_t event_count,
		 struct decoder **out, struct error *error);
void decoder_close(struct decoder *decoder); /* Accepts NULL. */

/* row stands on a whole row of the table of intervals. *out lasts until either moves on. */
int decoder_read(struct decoder *decoder, sqlite3_stmt *row, const struct interval **out,
		 struct error *error);
