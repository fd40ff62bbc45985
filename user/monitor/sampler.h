/* The sampling loop: ends the monitor's intervals at regular times. */
#pragma once

#include "user/monitor/monitor.h"

struct sampler {
	struct monitor *monitor;
	int64_t interval_ns, duration_ns;
	int64_t start_ns, due_ns; /* Monotonic. */
	bool ended;               /* The duration is over. */
};

/* The duration counts from now; INT64_MAX has no end. */
struct sampler sampler_start(struct monitor *monitor, int64_t interval_ns, int64_t duration_ns);

/* Returns 1 and the next interval, 0 at the end, or an error. An interrupt ends the current
 * interval early, and makes it the last. */
int sampler_next(struct sampler *sampler, struct interval **out, struct error *error);

/* For a caller with other input: returns 1 and the next interval, 0 if fd is readable before that
 * is due, -EINTR after an interrupt, or an error. fd may be -1. */
int sampler_poll(struct sampler *sampler, int fd, struct interval **out, struct error *error);
