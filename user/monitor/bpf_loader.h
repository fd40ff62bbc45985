/* The BPF programs: loading them, giving them counters, and taking their messages. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "user/base/error.h"
#include "user/monitor/counters.h"

#define DESCRIPTORS_NEEDED 64 /* Whatever the number of CPUs and events. */

struct kernel;

struct kernel_listener {
	void (*on_slot)(void *context, uint32_t cpu, const struct slot *slot);
	void (*on_holding)(void *context, const struct holding *holding);
	void (*on_cgroup)(void *context, const struct cgroup_message *message);
	void (*on_io)(void *context, const struct device_user *user,
		      const struct device_sums *sums);
	void *context;
};

/* counters is borrowed until kernel_unload(), and becomes pinned if this kernel needs that.
 * -EPERM: the privilege for BPF is missing. */
int kernel_load(struct counters *counters, const struct kernel_listener *listener,
		struct kernel **out, struct error *error);
void kernel_unload(struct kernel *kernel); /* Accepts NULL. */

/* How many CPUs the host could have; some may be offline. */
size_t kernel_cpu_count(const struct kernel *kernel);

/* What this kernel was built to keep. */
struct kernel_knowledge {
	bool wait, holders, io_bytes;
	bool requests; /* All those of the last interval were counted. */
};

/* Known once an interval has ended. */
struct kernel_knowledge kernel_knows(const struct kernel *kernel);

/* Loads and unloads the programs, and opens no event. */
int kernel_probe(bool *pins_events);

/* Hands the listener what has been sent so far. */
void kernel_drain(struct kernel *kernel);

/* Readable when the ring needs draining. */
int kernel_fd(const struct kernel *kernel);

/* Has every CPU send its sums, and drains them. *lost_ns: the CPU time dropped since last time. */
int kernel_end_interval(struct kernel *kernel, int64_t *lost_ns, struct error *error);
