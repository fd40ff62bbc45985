#include "user/contention/experiment/cpu_layout.h"

/* With fewer cores under a cache, the neighbour is hardly felt. A hypervisor may also move a small
 * guest's vCPUs between caches; a large guest fills enough of one for that to matter less. */
#define ENOUGH_CORES 4
#define ENOUGH_VIRTUAL_CORES 8

const char *sharing_name(enum sharing sharing)
{
	static const char *const names[] = { "cpu", "core", "cache", "default" };

	return names[sharing];
}

static bool may_neighbour(enum sharing sharing, const struct topology_cpu *victim,
			  const struct topology_cpu *cpu)
{
	if (sharing == SHARING_CPU)
		return cpu == victim;
	if (!cpu->allowed || cpu == victim)
		return false;
	if (sharing == SHARING_CORE)
		return cpu->core == victim->core;
	return cpu->cache >= 0 && cpu->cache == victim->cache && cpu->core != victim->core;
}

/* Places at most width neighbours, or all that fit if it is 0. */
static struct cpu_layout lay_out_around(const struct topology *topology, enum sharing sharing,
					const struct topology_cpu *victim, unsigned width)
{
	struct cpu_layout layout = { .sharing = sharing,
				     .victim_cpu = victim->id,
				     .node = victim->node };
	int taken_core = -1;

	for (size_t i = 0; i < topology->cpu_count && (!width || layout.width < width); i++) {
		const struct topology_cpu *cpu = &topology->cpus[i];

		if (!may_neighbour(sharing, victim, cpu) ||
		    (sharing == SHARING_CACHE && cpu->core == taken_core))
			continue;
		CPU_SET(cpu->id, &layout.neighbour_cpus);
		layout.width++;
		taken_core = cpu->core;
	}
	return layout;
}

/* The first layout with the most neighbours, but if possible not on the host's first core, which
 * tends to take the interrupts. */
static struct cpu_layout widest_layout(const struct topology *topology, enum sharing sharing,
				       int victim_cpu)
{
	struct cpu_layout best = { 0 };
	unsigned best_score = 0;

	for (size_t i = 0; i < topology->cpu_count; i++) {
		const struct topology_cpu *victim = &topology->cpus[i];

		if (!victim->allowed ||
		    (victim_cpu != CPU_LAYOUT_ANY_CPU && victim_cpu != victim->id))
			continue;

		const struct cpu_layout layout = lay_out_around(topology, sharing, victim, 0);
		const unsigned score = 2 * layout.width + (victim->core != topology->cpus[0].core);

		if (score > best_score) {
			best = layout;
			best_score = score;
		}
	}
	return best;
}

static enum sharing default_sharing(const struct topology *topology, int victim_cpu,
				    const char **reason)
{
	const unsigned cores = widest_layout(topology, SHARING_CACHE, victim_cpu).width + 1;

	if (topology->virtual_machine && cores < ENOUGH_VIRTUAL_CORES) {
		*reason = "a small VM cannot tell which caches its CPUs really share";
		return SHARING_CPU;
	}
	if (cores < ENOUGH_CORES) {
		*reason = "too few of the allowed cores are known to share a cache";
		return SHARING_CPU;
	}
	*reason = "that is what tenants on separate cores compete for";
	return SHARING_CACHE;
}

int cpu_layout_choose(const struct topology *topology, const struct cpu_layout_request *request,
		      struct cpu_layout *layout, struct error *error)
{
	const bool any_cpu = request->victim_cpu == CPU_LAYOUT_ANY_CPU;
	enum sharing sharing = request->sharing;
	const char *reason = NULL;
	struct cpu_layout widest;

	if (!any_cpu && topology_require_cpu(topology, request->victim_cpu, error))
		return -EINVAL;
	if (sharing == SHARING_DEFAULT)
		sharing = default_sharing(topology, request->victim_cpu, &reason);
	widest = widest_layout(topology, sharing, request->victim_cpu);
	if (!widest.width)
		return fail(error, -EINVAL, "cannot share a %s: %s has %s; share a cpu instead",
			    sharing_name(sharing), any_cpu ? "each allowed CPU" : "the chosen CPU",
			    sharing == SHARING_CORE ? "no other allowed thread on its core"
						    : "no other allowed core under its cache");
	if (request->width > widest.width)
		return fail(error, -EINVAL,
			    "a width of %u is too much: sharing a %s here allows at most %u",
			    request->width, sharing_name(sharing), widest.width);
	*layout = lay_out_around(topology, sharing,
				 topology_allowed_cpu(topology, widest.victim_cpu), request->width);
	layout->reason = reason;
	return 0;
}

int cpu_layout_spread(const struct topology *topology, unsigned count, cpu_set_t *cpus, int *node,
		      struct error *error)
{
	unsigned placed = 0;
	cpu_set_t left = *cpus;

	if (count > (unsigned)CPU_COUNT(cpus))
		return fail(error, -EINVAL, "%u threads need a CPU each; use at most %d", count,
			    CPU_COUNT(cpus));
	CPU_ZERO(cpus);
	while (placed < count) { /* Each round takes one more thread of every core. */
		int taken_core = -1;

		for (size_t i = 0; i < topology->cpu_count && placed < count; i++) {
			const struct topology_cpu *cpu = &topology->cpus[i];

			if (!cpu->allowed || !CPU_ISSET(cpu->id, &left) || cpu->core == taken_core)
				continue;
			CPU_CLR(cpu->id, &left);
			CPU_SET(cpu->id, cpus);
			taken_core = cpu->core;
			*node = !placed || *node == cpu->node ? cpu->node : -1;
			placed++;
		}
	}
	return 0;
}
