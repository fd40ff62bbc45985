/* Runs a command again and again as a tenant of its own, and counts each run as a unit of work. */
#pragma once

#include "user/base/error.h"
#include "user/monitor/monitor.h"

struct runs;

/* Forks a guardian, so call it before opening the monitor. Both arguments are borrowed until
 * runs_close(). Close *out even after an error. */
int runs_open(const char *name, char *const *command, struct runs **out, struct error *error);
void runs_close(struct runs *runs); /* Accepts NULL. */

/* Before the first run. */
int runs_watch(struct runs *runs, struct monitor *monitor, struct error *error);

/* One whole run. A command that fails is an error. -EINTR: interrupted(). */
int runs_once(struct runs *runs, struct error *error);

/* monitor_read(), with the runs since the last read as the tenant's work. */
int runs_read(struct runs *runs, struct interval **out, struct error *error);
