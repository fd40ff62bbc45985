/* A few threads that read counts of work at given times, so that no read holds up the caller. */
#pragma once

#include "user/monitor/work_count.h"

struct work_request {
	uint32_t tenant_id;
	char *name;
	int64_t start_ns;            /* Monotonic. The read begins no sooner. */
	struct work_reading reading; /* The answer, unless there is a failure. */
	int err;
	char *failure;
};

struct work_readers;

/* The source's texts must last as long as the process. Stop *out even after an error. */
int work_readers_start(const struct work_source *source, struct work_readers **out,
		       struct error *error);

/* Waits for no read. A command that still runs ends at its time limit, or with this process.
 * Accepts NULL. */
void work_readers_stop(struct work_readers *readers);

void work_readers_ask(struct work_readers *readers, uint32_t tenant_id, const char *name,
		      int64_t start_ns);

/* Takes a request that has been answered, if there is one. Release it. */
bool work_readers_take(struct work_readers *readers, struct work_request *out);
void work_request_release(struct work_request *request);
