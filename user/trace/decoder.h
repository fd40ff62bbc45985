/* Turns an interval's rows back into the record, and checks them. Private to the reader. */
#pragma once

#include "user/base/error.h"
#include "user/trace/schema.h"

struct decoder;

/* The tenants, by rising id, are borrowed. Close *out even after an error, and before db. */
int decoder_open(sqlite3 *db, const struct tenant *tenants, size_t tenant_count, size_t event_count,
		 struct decoder **out, struct error *error);
void decoder_close(struct decoder *decoder); /* Accepts NULL. */

/* An interval, and the memory of its parts. It starts zeroed, and may be filled again. */
struct decoded {
	struct interval interval;
	char *phase;

	/* Those of all the samples. */
	struct vcpu *vcpus;
	struct cache_time *caches;
	struct device_io *devices;
	size_t vcpu_count, cache_count, device_count;
};

void decoded_release(struct decoded *decoded);

/* Steps a query for whole rows of the table of intervals. Returns 1, 0 at its end, or an error. */
int decoder_next(struct decoder *decoder, sqlite3_stmt *row, struct decoded *out,
		 struct error *error);
