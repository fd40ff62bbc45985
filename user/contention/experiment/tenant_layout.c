#include "user/contention/experiment/tenant_layout.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/error.h"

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

static struct post post_on(const struct topology_cpu *cpu)
{
	return (struct post){ cpu_set_of(cpu->id), cpu->node };
}

static int post_on_each_cpu(const struct topology *topology, const struct resident *resident,
			    struct posting *posting, struct error *error)
{
	for (size_t i = 0; i < topology->cpu_count; i++) {
		const struct topology_cpu *cpu = &topology->cpus[i];

		if (!CPU_ISSET(cpu->id, &resident->where.allowed))
			continue;
		if (topology_require_cpu(topology, cpu->id, error))
			return -EINVAL;
		if (posting->count == POSTS_NEAR_MAX)
			return fail(error, -EINVAL,
				    "%s may use more than %d CPUs, too many to share each; use %s "
				    "cache",
				    resident->tenant.name, POSTS_NEAR_MAX,
				    setting_name(error, SETTING_SHARING));
		posting->posts[posting->count++] = post_on(cpu);
	}
	return 0;
}

/* Takes the seats that the tenant cannot use or, if it can use all, those that it does not need. */
static int post_beside(const struct topology *topology, const struct seating *widest,
		       unsigned width, const struct resident *resident, struct posting *posting,
		       struct error *error)
{
	const enum sharing closer = widest->sharing == SHARING_CACHE ? SHARING_CORE : SHARING_CPU;
	struct post *post = &posting->posts[posting->count++];
	int most, node;

	for (size_t i = 0; i < topology->cpu_count; i++)
		if (CPU_ISSET(topology->cpus[i].id, &widest->neighbour_cpus) &&
		    !shares_with_any(topology, closer, &topology->cpus[i],
				     &resident->where.allowed))
			CPU_SET(topology->cpus[i].id, &post->cpus);
	most = CPU_COUNT(&post->cpus);
	if (!most) {
		post->cpus = widest->neighbour_cpus;
		most = (int)widest->width;
		if (widest->sharing == SHARING_CACHE)
			most -= busy_cpus(resident->where.demand) - 1;
	}
	if (most < 1 || (int)width > most)
		return fail(error, -EINVAL,
			    "%s leaves room for %d stressor threads in its %s; use a smaller %s, "
			    "or %s cpu",
			    resident->tenant.name, most < 0 ? 0 : most,
			    sharing_name(widest->sharing), setting_name(error, SETTING_WIDTH),
			    setting_name(error, SETTING_SHARING));
	posting->width = width ? width : (unsigned)most;
	post->node = widest->node;
	return seating_spread(topology, posting->width, &post->cpus, &node, error);
}

/* Finds a post like the near ones that shares nothing of that kind with the CPUs to avoid. */
static bool find_apart(const struct topology *topology, enum sharing distance,
		       const cpu_set_t *avoid, const struct posting *posting, struct post *out)
{
	const enum sharing own = posting->sharing == SHARING_CACHE ? SHARING_CORE : SHARING_CPU;
	const struct topology_cpu *end = topology->cpus + topology->cpu_count;

	for (const struct topology_cpu *first = topology->cpus; first < end; first++) {
		if (!first->allowed || shares_with_any(topology, distance, first, avoid))
			continue;
		*out = post_on(first);
		for (const struct topology_cpu *cpu = first + 1;
		     cpu < end && (unsigned)CPU_COUNT(&out->cpus) < posting->width; cpu++)
			if (cpu->allowed && share(posting->sharing, first, cpu) &&
			    !shares_with_any(topology, own, cpu, &out->cpus))
				CPU_SET(cpu->id, &out->cpus);
		if ((unsigned)CPU_COUNT(&out->cpus) == posting->width)
			return true;
	}
	return false;
}

/* Best is where the tenant may not go. Next is where it is not, if it has room enough elsewhere:
 * the scheduler then keeps it away. */
static int post_apart(const struct topology *topology, const struct resident *resident,
		      const struct topology_cpu *home, struct posting *posting, struct error *error)
{
	const struct whereabouts *where = &resident->where;
	const enum sharing sharing = posting->sharing;
	const enum sharing best = sharing == SHARING_CPU ? SHARING_CORE : sharing;
	const cpu_set_t usual = sharing == SHARING_CACHE ? where->seen : cpu_set_of(home->id);
	const bool has_room =
		CPU_COUNT(&where->allowed) - (int)posting->width >= busy_cpus(where->demand);
	struct post post;

	if (!find_apart(topology, best, &where->allowed, posting, &post) &&
	    !find_apart(topology, sharing, &where->allowed, posting, &post) &&
	    !(has_room && find_apart(topology, sharing, &usual, posting, &post)))
		return fail(error, -EINVAL,
			    "the intensity of %s needs stressors that run without it, and no %s is "
			    "out of its reach; add %s%s",
			    resident->tenant.name, sharing_name(sharing),
			    setting_name(error, SETTING_ALLOW_PAUSE),
			    sharing == SHARING_CPU ? "" : ", or choose a closer --sharing");
	while (posting->apart < posting->count &&
	       !CPU_EQUAL(&posting->posts[posting->apart].cpus, &post.cpus))
		posting->apart++;
	if (posting->apart == posting->count)
		posting->posts[posting->count++] = post;
	return 0;
}

int posting_choose(const struct topology *topology, const struct seating_request *request,
		   const struct resident *resident, bool pauses, struct posting *out,
		   struct error *error)
{
	struct seating_request around = *request;
	struct seating widest;
	int err;

	if (around.victim_cpu == SEATING_ANY_CPU)
		around.victim_cpu = resident->where.home;
	else if (!CPU_ISSET(around.victim_cpu, &resident->where.allowed))
		return fail(
			error, -EINVAL, "%s may not use CPU %d, and is never moved; leave out %s",
			resident->tenant.name, around.victim_cpu, setting_name(error, SETTING_CPU));
	err = seating_choose(topology, &around, &widest,
			     error); /* It refuses an impossible width. */
	around.width = 0;
	if (!err)
		err = seating_choose(topology, &around, &widest, error);
	if (err)
		return err;
	*out = (struct posting){ .sharing = widest.sharing, .width = 1 };
	err = widest.sharing == SHARING_CPU
		      ? post_on_each_cpu(topology, resident, out, error)
		      : post_beside(topology, &widest, request->width, resident, out, error);
	out->near_count = out->count;
	if (err || pauses)
		return err;
	return post_apart(topology, resident, topology_allowed_cpu(topology, around.victim_cpu),
			  out, error);
}

cpu_set_t posting_cpus(const struct posting *posting, size_t count)
{
	cpu_set_t cpus = { 0 };

	for (size_t i = 0; i < count; i++)
		CPU_OR(&cpus, &cpus, &posting->posts[i].cpus);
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

int posting_check_pair(const struct topology *topology, enum sharing sharing,
		       const struct resident *a, const struct resident *b, struct error *error)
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
	note_warning(error,
		     "%s on CPU %s and %s on CPU %s do not fit %s %s, and are never moved; name "
		     "what they do share",
		     a->tenant.name, cpus[0], b->tenant.name, cpus[1],
		     setting_name(error, SETTING_SHARING), sharing_name(sharing));
	free(cpus[0]);
	free(cpus[1]);
	return -EINVAL;
}
