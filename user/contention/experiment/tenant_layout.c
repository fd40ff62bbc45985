#include "user/contention/experiment/tenant_layout.h"

#include <math.h>
#include <stdlib.h>

#define DEMAND_SLACK 0.25 /* Of a CPU: what helper threads add to whole busy ones. */

static int busy_cpus(double demand)
{
	return (int)fmax(1, ceil(demand - DEMAND_SLACK));
}

static bool share(enum sharing sharing, const struct topology_cpu *a, const struct topology_cpu *b)
{
	if (sharing == SHARING_CPU)
		return a == b;
	return sharing == SHARING_CORE ? a->core == b->core : a->cache == b->cache;
}

static bool shares_with_any(const struct topology *topology, enum sharing sharing,
			    const struct topology_cpu *cpu, const cpu_set_t *others)
{
	for (size_t i = 0; i < topology->cpu_count; i++)
		if (CPU_ISSET(topology->cpus[i].id, others) &&
		    share(sharing, cpu, &topology->cpus[i]))
			return true;
	return false;
}

static struct stressor_site site_on(const struct topology_cpu *cpu)
{
	return (struct stressor_site){ cpu_set_of(cpu->id), cpu->node };
}

static int site_on_each_cpu(const struct topology *topology, const struct running_tenant *running,
			    struct tenant_layout *layout, struct error *error)
{
	for (size_t i = 0; i < topology->cpu_count; i++) {
		const struct topology_cpu *cpu = &topology->cpus[i];

		if (!CPU_ISSET(cpu->id, &running->where.allowed))
			continue;
		if (topology_require_cpu(topology, cpu->id, error))
			return -EINVAL;
		if (layout->count == SITES_NEAR_MAX)
			return fail(error, -EINVAL,
				    "%s may use more than %d CPUs, too many to share each; use %s "
				    "cache",
				    running->tenant.name, SITES_NEAR_MAX,
				    setting_name(error, SETTING_SHARING));
		layout->sites[layout->count++] = site_on(cpu);
	}
	return 0;
}

/* Takes the CPUs that the tenant cannot use or, if it can use all, those that it does not need. */
static int site_beside(const struct topology *topology, const struct cpu_layout *widest,
		       unsigned width, const struct running_tenant *running,
		       struct tenant_layout *layout, struct error *error)
{
	const enum sharing closer = widest->sharing == SHARING_CACHE ? SHARING_CORE : SHARING_CPU;
	struct stressor_site *site = &layout->sites[layout->count++];
	int most, node;

	for (size_t i = 0; i < topology->cpu_count; i++)
		if (CPU_ISSET(topology->cpus[i].id, &widest->neighbour_cpus) &&
		    !shares_with_any(topology, closer, &topology->cpus[i], &running->where.allowed))
			CPU_SET(topology->cpus[i].id, &site->cpus);
	most = CPU_COUNT(&site->cpus);
	if (!most) {
		site->cpus = widest->neighbour_cpus;
		most = (int)widest->width;
		if (widest->sharing == SHARING_CACHE)
			most -= busy_cpus(running->where.demand) - 1;
	}
	if (most < 1 || (int)width > most)
		return fail(error, -EINVAL,
			    "%s leaves room for %d stressor threads in its %s; use a smaller %s, "
			    "or %s cpu",
			    running->tenant.name, most < 0 ? 0 : most,
			    sharing_name(widest->sharing), setting_name(error, SETTING_WIDTH),
			    setting_name(error, SETTING_SHARING));
	layout->width = width ? width : (unsigned)most;
	site->node = widest->node;
	return cpu_layout_spread(topology, layout->width, &site->cpus, &node, error);
}

/* Finds a site like the near ones that shares nothing of that kind with the CPUs to avoid. */
static bool find_apart(const struct topology *topology, enum sharing distance,
		       const cpu_set_t *avoid, const struct tenant_layout *layout,
		       struct stressor_site *out)
{
	const enum sharing own = layout->sharing == SHARING_CACHE ? SHARING_CORE : SHARING_CPU;
	const struct topology_cpu *end = topology->cpus + topology->cpu_count;

	for (const struct topology_cpu *first = topology->cpus; first < end; first++) {
		if (!first->allowed || shares_with_any(topology, distance, first, avoid))
			continue;
		*out = site_on(first);
		for (const struct topology_cpu *cpu = first + 1;
		     cpu < end && (unsigned)CPU_COUNT(&out->cpus) < layout->width; cpu++)
			if (cpu->allowed && share(layout->sharing, first, cpu) &&
			    !shares_with_any(topology, own, cpu, &out->cpus))
				CPU_SET(cpu->id, &out->cpus);
		if ((unsigned)CPU_COUNT(&out->cpus) == layout->width)
			return true;
	}
	return false;
}

/* Best is where the tenant may not go. Next is where it is not, if it has room enough elsewhere:
 * the scheduler then keeps it away. */
static int site_apart(const struct topology *topology, const struct running_tenant *running,
		      const struct topology_cpu *home, struct tenant_layout *layout,
		      struct error *error)
{
	const struct cpu_use *where = &running->where;
	const enum sharing sharing = layout->sharing;
	const enum sharing best = sharing == SHARING_CPU ? SHARING_CORE : sharing;
	const cpu_set_t usual = sharing == SHARING_CACHE ? where->seen : cpu_set_of(home->id);
	const bool has_room =
		CPU_COUNT(&where->allowed) - (int)layout->width >= busy_cpus(where->demand);
	struct stressor_site site;

	if (!find_apart(topology, best, &where->allowed, layout, &site) &&
	    !find_apart(topology, sharing, &where->allowed, layout, &site) &&
	    !(has_room && find_apart(topology, sharing, &usual, layout, &site)))
		return fail(error, -EINVAL,
			    "the intensity of %s needs stressors that run without it, and no %s is "
			    "out of its reach; add %s%s%s",
			    running->tenant.name, sharing_name(sharing),
			    setting_name(error, SETTING_ALLOW_PAUSE),
			    sharing == SHARING_CPU ? "" : ", or choose a closer ",
			    sharing == SHARING_CPU ? "" : setting_name(error, SETTING_SHARING));
	while (layout->apart < layout->count &&
	       !CPU_EQUAL(&layout->sites[layout->apart].cpus, &site.cpus))
		layout->apart++;
	if (layout->apart == layout->count)
		layout->sites[layout->count++] = site;
	return 0;
}

int tenant_layout_choose(const struct topology *topology, const struct cpu_layout_request *request,
			 const struct running_tenant *running, bool pauses,
			 struct tenant_layout *out, struct error *error)
{
	struct cpu_layout_request around = *request;
	struct cpu_layout widest;
	int err;

	if (around.victim_cpu == CPU_LAYOUT_ANY_CPU)
		around.victim_cpu = running->where.home;
	else if (!CPU_ISSET(around.victim_cpu, &running->where.allowed))
		return fail(
			error, -EINVAL, "%s may not use CPU %d, and is never moved; leave out %s",
			running->tenant.name, around.victim_cpu, setting_name(error, SETTING_CPU));
	err = cpu_layout_choose(topology, &around, &widest, error); /* Checks the width. */
	around.width = 0;
	if (!err)
		err = cpu_layout_choose(topology, &around, &widest, error);
	if (err)
		return err;
	*out = (struct tenant_layout){ .sharing = widest.sharing, .width = 1 };
	err = widest.sharing == SHARING_CPU
		      ? site_on_each_cpu(topology, running, out, error)
		      : site_beside(topology, &widest, request->width, running, out, error);
	out->near_count = out->count;
	if (err || pauses)
		return err;
	return site_apart(topology, running, topology_allowed_cpu(topology, around.victim_cpu), out,
			  error);
}

cpu_set_t tenant_layout_cpus(const struct tenant_layout *layout, size_t count)
{
	cpu_set_t cpus = { 0 };

	for (size_t i = 0; i < count; i++)
		CPU_OR(&cpus, &cpus, &layout->sites[i].cpus);
	return cpus;
}

static bool can_share(const struct topology *topology, enum sharing sharing, const cpu_set_t *a,
		      const cpu_set_t *b)
{
	for (size_t i = 0; i < topology->cpu_count; i++) {
		const struct topology_cpu *cpu = &topology->cpus[i];
		cpu_set_t others = *b;

		if (sharing != SHARING_CPU)
			CPU_CLR(cpu->id, &others);
		if (CPU_ISSET(cpu->id, a) && shares_with_any(topology, sharing, cpu, &others))
			return true;
	}
	return false;
}

int tenant_layout_check_pair(const struct topology *topology, enum sharing sharing,
			     const struct running_tenant *a, const struct running_tenant *b,
			     struct error *error)
{
	cpu_set_t both;
	char *cpus[2];

	CPU_OR(&both, &a->where.allowed, &b->where.allowed);
	if (can_share(topology, sharing, &a->where.allowed, &b->where.allowed)) {
		if (sharing != SHARING_CACHE &&
		    CPU_COUNT(&both) >= busy_cpus(a->where.demand + b->where.demand) &&
		    CPU_COUNT(&both) > (sharing == SHARING_CPU ? 1 : 2))
			note(error,
			     "warning: %s and %s have room to avoid sharing a %s, and may show no "
			     "degradation",
			     a->tenant.name, b->tenant.name, sharing_name(sharing));
		return 0;
	}
	cpus[0] = cpu_list_text(&a->where.allowed);
	cpus[1] = cpu_list_text(&b->where.allowed);
	error_add(error,
		  "%s on CPU %s and %s on CPU %s do not fit %s %s, and are never moved; name "
		  "what they do share",
		  a->tenant.name, cpus[0], b->tenant.name, cpus[1],
		  setting_name(error, SETTING_SHARING), sharing_name(sharing));
	free(cpus[0]);
	free(cpus[1]);
	return -EINVAL;
}
