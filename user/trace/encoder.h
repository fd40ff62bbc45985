/* Turns the record into an interval's rows, under its checksum. Private to the writer. */
#pragma once

#include "user/trace/names.h"

struct encoder {
	size_t event_count;
	sqlite3_stmt *add_interval, *add_sample, *add_event, *add_vcpu, *seal;
	struct names_writer names;
	uint64_t checksum; /* Of the interval that is being added. */
};

/* The caller sets event_count, and finalizes the statements. */
int encoder_prepare(sqlite3 *db, struct encoder *encoder, struct error *error);

/* Adds the interval's own row, and gives its id. */
int encoder_begin(struct encoder *encoder, const struct interval *interval, int64_t *id,
		  struct error *error);

/* Adds its samples and its checksum. */
int encoder_finish(struct encoder *encoder, int64_t id, const struct interval *interval,
		   struct error *error);
