/* What `place` reads: a table of hosts, then one of workloads. */
#include "tests/fuzz/harness.h"
#include "user/contention/placement/place.h"

static void require_sound(const struct fleet *fleet)
{
	for (size_t i = 0; i < fleet->host_count; i++) {
		const struct host *const host = &fleet->hosts[i];

		require(*host->name && host->nodes && host->caches % host->nodes == 0);
		require(host->cpus >= host->caches && host->memory_gib >= 0);
		for (size_t j = 0; j < i; j++)
			require(strcmp(host->name, fleet->hosts[j].name));
	}
	for (size_t i = 0; i < fleet->workload_count; i++) {
		const struct workload *const workload = &fleet->workloads[i];

		require(*workload->name && *workload->profile && workload->vcpus > 0);
		require(workload->memory_gib >= 0 && workload->max_degradation >= 0);
		require(workload->group == NO_GROUP || workload->group < fleet->group_count);
		require(workload->home == NO_HOST ? workload->movable
						  : workload->home < fleet->host_count);
	}
}

void fuzz(void)
{
	const char *const hosts = fuzz_text_file("hosts", next_part());
	const struct fleet_files files = { fuzz_text_file("workloads", next_part()), hosts,
					   (const char *[]){ "owner,note" }, 1 };
	struct fleet fleet;

	if (accepted(fleet_read(&files, NULL, &fleet, ERROR)))
		require_sound(&fleet);
	fleet_release(&fleet);
}
