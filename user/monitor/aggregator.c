#include "user/monitor/aggregator.h"

#include <stdlib.h>
#include <unistd.h>

#include "user/base/compare.h"
#include "user/base/memory.h"

/* A cgroup in or below which a tenant ran. A quota can sit at any level of a tenant. */
struct cgroup_use {
	struct cgroup *cgroup;
	const struct cgroup *home;
};

/* Whether the mount is that of a cgroup namespace: only the host's root has no cgroup.events. */
static bool is_namespaced(const char *mount)
{
	char *const path = xasprintf("%s/cgroup.events", mount);
	const bool found = access(path, F_OK) == 0;

	free(path);
	return found;
}

void ledger_init(struct ledger *ledger, const char *mount, const struct monitor_options *options)
{
	*ledger =
		(struct ledger){ .registry = registry_new(mount), .tenancy = tenancy_new(options) };
	/* What runs outside a container cannot be found, and is no loss to those watched inside. */
	ledger->ignores_unowned = options->watched_only && is_namespaced(mount);
}

void ledger_release(struct ledger *ledger)
{
	tenancy_free(ledger->tenancy);
	registry_free(ledger->registry);
	gauge_close(&ledger->host_io);
	gauge_close(&ledger->host_memory);
	free(ledger->active);
	free(ledger->uses);
	free(ledger->samples);
}

void ledger_charge(struct ledger *ledger, const struct slot *slot, int place)
{
	struct cgroup *cgroup = registry_find(ledger->registry, slot->owner.cgroup_id), *home;
	struct account *account;

	if (!cgroup) {
		if (!ledger->ignores_unowned && slot->cpu_ns > 0)
			ledger->unowned_ns += slot->cpu_ns;
		return;
	}
	account = tenancy_account(ledger->tenancy, cgroup, &slot->owner, &home);
	if (!account)
		return;
	if (!account->active)
		*APPEND(ledger->active, ledger->active_count) = account;
	account_charge(account, slot, place, &ledger->layout);
	for (; home && cgroup != home->parent && !cgroup->in_use; cgroup = cgroup->parent) {
		cgroup->in_use = true;
		*APPEND(ledger->uses, ledger->use_count) = (struct cgroup_use){ cgroup, home };
	}
}

/* Pressure covers all below a cgroup, but throttling is its own. The root has neither: its files
 * speak of the whole host. */
static void add_stalls(const struct ledger *ledger, const struct cgroup_use *use,
		       int64_t counts[COUNT_KINDS], bool *throttling_lost)
{
	const char *const mount = registry_mount(ledger->registry);
	struct cgroup *const cgroup = use->cgroup;
	int64_t *const sum_ns = &counts[COUNT_THROTTLED_NS];
	int64_t throttled_ns;

	if (!cgroup->parent)
		return;
	throttled_ns = gauge_take(&cgroup->throttled, COUNT_THROTTLED_NS, mount, cgroup->path);
	if (throttled_ns != UNKNOWN)
		*sum_ns = throttled_ns + (*sum_ns == UNKNOWN ? 0 : *sum_ns);
	else if (cgroup->throttled.total_us) /* The others alone would be a partial sum. */
		*throttling_lost = true;
	if (cgroup != use->home)
		return;
	counts[COUNT_IO_PRESSURE_NS] = gauge_take_pressure(
		&cgroup->io_pressure, &ledger->host_io, COUNT_IO_PRESSURE_NS, mount, cgroup->path);
	counts[COUNT_MEMORY_PRESSURE_NS] =
		gauge_take_pressure(&cgroup->memory_pressure, &ledger->host_memory,
				    COUNT_MEMORY_PRESSURE_NS, mount, cgroup->path);
}

static void read_stalls(struct ledger *ledger, const struct interval *interval)
{
	bool *const throttling_lost = xcalloc(interval->sample_count, sizeof(bool));
	const char *const mount = registry_mount(ledger->registry);

	gauge_take(&ledger->host_io, COUNT_IO_PRESSURE_NS, mount, "");
	gauge_take(&ledger->host_memory, COUNT_MEMORY_PRESSURE_NS, mount, "");
	for (size_t i = 0; i < ledger->use_count; i++) {
		const struct cgroup_use *const use = &ledger->uses[i];
		struct sample *const sample =
			interval_sample(interval, use->home->account->tenant.id);

		add_stalls(ledger, use, sample->counts,
			   &throttling_lost[sample - interval->samples]);
		use->cgroup->in_use = false;
	}
	for (size_t i = 0; i < interval->sample_count; i++)
		if (throttling_lost[i])
			interval->samples[i].counts[COUNT_THROTTLED_NS] = UNKNOWN;
	free(throttling_lost);
}

static int compare_accounts(const void *a, const void *b)
{
	const uint32_t left = (*(struct account *const *)a)->tenant.id;
	const uint32_t right = (*(struct account *const *)b)->tenant.id;

	return COMPARE(left, right);
}

struct interval ledger_settle(struct ledger *ledger)
{
	struct interval interval = { .lost_ns = ledger->unowned_ns,
				     .sample_count = ledger->active_count };

	registry_sweep(ledger->registry);
	tenancy_sweep(ledger->tenancy);
	ledger->samples =
		xreallocarray(ledger->samples, ledger->active_count, sizeof(struct sample));
	interval.samples = ledger->samples;
	if (ledger->active_count)
		qsort(ledger->active, ledger->active_count, sizeof(*ledger->active),
		      compare_accounts);
	for (size_t i = 0; i < ledger->active_count; i++) {
		tenancy_revise(ledger->active[i]);
		interval.samples[i] = account_settle(ledger->active[i], &ledger->layout);
	}
	read_stalls(ledger, &interval);
	ledger->active_count = ledger->use_count = 0;
	ledger->unowned_ns = 0;
	return interval;
}
