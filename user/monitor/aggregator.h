/* Turns the kernel's slots into an interval's samples. It loads nothing, so tests can feed it. */
#pragma once

#include "user/monitor/tenant_map.h"

struct ledger {
	struct registry *registry;
	struct tenancy *tenancy;
	struct slot_layout layout;

	/* The rest is private. */
	struct account **active; /* Those that have run in this interval. */
	size_t active_count;
	struct cgroup_use *uses;
	size_t use_count;
	int64_t unowned_ns; /* CPU time of cgroups that could not be found. */
	bool ignores_unowned;
	struct gauge host_io, host_memory;
	struct sample *samples;
};

/* The caller sets the layout, and scans the registry. */
void ledger_init(struct ledger *ledger, const char *mount, const struct monitor_options *options);
void ledger_release(struct ledger *ledger);

void ledger_charge(struct ledger *ledger, const struct slot *slot, int place);

/* Gives the samples and the lost time, which last until the next call, and starts afresh. */
struct interval ledger_settle(struct ledger *ledger);
