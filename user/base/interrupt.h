/* Ctrl-C, SIGTERM and SIGHUP as a request to stop, for commands that have work to finish. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>

#include "user/base/error.h"

/* From now on these signals only set the flag. A second one of the same kind kills. */
void interrupt_catch(void);
bool interrupted(void);

/* poll() until a monotonic deadline, with no window in which an interrupt is missed. With no
 * descriptors it sleeps. Returns how many are ready, 0 at the deadline, or -EINTR, with no message.
 */
int interruptible_poll(struct pollfd *fds, nfds_t count, int64_t deadline_ns, struct error *error);
