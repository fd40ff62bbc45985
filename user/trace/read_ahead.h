/* Decodes a query's intervals in a second thread, while the caller works on the earlier ones.
 * Private to the reader. */
#pragma once

#include "user/trace/decoder.h"

struct read_ahead;

/* Both are borrowed. */
struct read_ahead *read_ahead_new(struct decoder *decoder, sqlite3_stmt *intervals);
void read_ahead_free(struct read_ahead *ahead); /* Accepts NULL. */

/* As decoder_next(). From now until a pause, the database and the decoder are the thread's. */
int read_ahead_next(struct read_ahead *ahead, const struct interval **out, struct error *error);

void read_ahead_pause(struct read_ahead *ahead);

/* Pauses, and drops what has not been handed out. */
void read_ahead_discard(struct read_ahead *ahead);
