#include "user/host/topology.h"

#include <ctype.h>
#include <hwloc.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "user/base/file.h"
#include "user/base/memory.h"

static void find_caches(hwloc_obj_t thread, hwloc_obj_t core, struct topology_cpu *cpu)
{
	cpu->cache = -1;
	for (hwloc_obj_t above = thread->parent; above; above = above->parent) {
		if (!hwloc_obj_type_is_dcache(above->type))
			continue;
		cpu->cache = hwloc_bitmap_first(above->cpuset);
		cpu->cache_bytes = above->attr->cache.size;
		if (hwloc_bitmap_isequal(above->cpuset, core->cpuset))
			cpu->core_cache_bytes = above->attr->cache.size;
	}
}

/* The nearest node that the cpuset allows: its own, unless that has no memory or is forbidden. */
static int find_node(hwloc_topology_t host, hwloc_obj_t thread)
{
	hwloc_const_nodeset_t allowed = hwloc_topology_get_allowed_nodeset(host);

	if (hwloc_get_nbobjs_by_type(host, HWLOC_OBJ_NUMANODE) < 2)
		return -1;
	for (hwloc_obj_t above = thread; above; above = above->parent) {
		for (int node = hwloc_bitmap_first(above->nodeset); node >= 0;
		     node = hwloc_bitmap_next(above->nodeset, node)) {
			const struct hwloc_obj *memory =
				hwloc_get_numanode_obj_by_os_index(host, node);

			if (hwloc_bitmap_isset(allowed, node) && memory &&
			    memory->attr->numanode.local_memory)
				return node;
		}
	}
	return -1;
}

static void read_cpus(hwloc_topology_t host, hwloc_const_cpuset_t allowed,
		      struct topology *topology)
{
	hwloc_obj_t thread = NULL;

	while ((thread = hwloc_get_next_obj_by_type(host, HWLOC_OBJ_PU, thread))) {
		hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(host, HWLOC_OBJ_CORE, thread);
		struct topology_cpu *cpu = APPEND(topology->cpus, topology->cpu_count);

		if (!core)
			core = thread;
		cpu->id = (int)thread->os_index;
		cpu->allowed = cpu->id < CPU_SETSIZE && hwloc_bitmap_isset(allowed, cpu->id);
		cpu->core = hwloc_bitmap_first(core->cpuset);
		cpu->node = find_node(host, thread);
		find_caches(thread, core, cpu);
	}
}

static const char *nearest_info(hwloc_obj_t object, const char *name)
{
	const char *value = NULL;

	for (; object && !value; object = object->parent)
		value = hwloc_obj_get_info_by_name(object, name);
	return value;
}

/* An x86 CPU's own name, or NULL. Host types hold the spaces that pad its end, which Linux trims,
 * and hwloc reads it only by moving to every CPU. */
static char *brand_string(void)
{
#ifdef __x86_64__
	unsigned words[13] = { 0 };
	const char *const text = (const char *)words;

	for (unsigned leaf = 0x80000002, *at = words; leaf <= 0x80000004; leaf++, at += 4)
		__get_cpuid(leaf, &at[0], &at[1], &at[2], &at[3]);
	if (*text)
		return xstrdup(text + strspn(text, " "));
#endif
	return NULL;
}

/* Arm's kernels give no model name, only the numbers of the implementer and the part. */
static char *cpu_model(hwloc_topology_t host, hwloc_obj_t thread)
{
	char *const brand = hwloc_topology_is_thissystem(host) ? brand_string() : NULL;
	const char *model = nearest_info(thread, "CPUModel");
	const char *implementer = nearest_info(thread, "CPUImplementer");
	const char *part = nearest_info(thread, "CPUPart");

	if (brand)
		return brand;
	if (model)
		return xstrdup(model);
	if (implementer && part)
		return xasprintf("Arm implementer %s part %s", implementer, part);
	return xstrdup("unknown CPU");
}

static char *describe_host(hwloc_topology_t host)
{
	hwloc_obj_t thread = hwloc_get_obj_by_type(host, HWLOC_OBJ_PU, 0);
	char *text = cpu_model(host, thread);

	for (hwloc_obj_t above = thread; above; above = above->parent) {
		if (!hwloc_obj_type_is_dcache(above->type) || !above->attr->cache.size)
			continue;

		const uint64_t kib = above->attr->cache.size / 1024;
		const bool whole_mib = kib % 1024 == 0;
		char *longer = xasprintf("%s, L%u %" PRIu64 "%c", text, above->attr->cache.depth,
					 whole_mib ? kib / 1024 : kib, whole_mib ? 'M' : 'K');

		free(text);
		text = longer;
	}
	return text;
}

/* Only x86 has this flag; elsewhere a guest passes for a real host. */
static bool under_hypervisor(void)
{
	char *cpuinfo = file_text("/proc/cpuinfo");
	const bool found = cpuinfo && strstr(cpuinfo, " hypervisor");

	free(cpuinfo);
	return found;
}

int topology_load(struct topology *topology, struct error *error)
{
	hwloc_topology_t host;
	hwloc_bitmap_t allowed;
	int err = 0;

	*topology = (struct topology){ 0 };
	if (hwloc_topology_init(&host))
		return fail(error, last_error(), "cannot start hwloc: %m");
	/* With the disallowed CPUs in view, the host type is the same inside a container. Moving to
	 * each CPU would disturb isolated ones, and hang on one that a real-time task holds. */
	hwloc_topology_set_flags(host, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED |
					       HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
	allowed = hwloc_bitmap_alloc();
	/* On an imagined host, hwloc answers that this thread is bound to every CPU. */
	if (!allowed || hwloc_topology_load(host) ||
	    hwloc_get_cpubind(host, allowed, HWLOC_CPUBIND_THREAD) ||
	    hwloc_bitmap_and(allowed, allowed, hwloc_topology_get_allowed_cpuset(host))) {
		err = fail(error, last_error(),
			   "cannot read the CPU topology: %m; is /sys mounted?");
	} else if (hwloc_bitmap_iszero(allowed) || hwloc_bitmap_first(allowed) >= CPU_SETSIZE) {
		err = fail(error, -ERANGE,
			   "no CPU below %d is allowed; widen the affinity with taskset",
			   CPU_SETSIZE);
	} else {
		read_cpus(host, allowed, topology);
		topology->host_type = describe_host(host);
		topology->virtual_machine =
			hwloc_topology_is_thissystem(host) && under_hypervisor();
	}
	hwloc_bitmap_free(allowed);
	hwloc_topology_destroy(host);
	return err;
}

void topology_free(struct topology *topology)
{
	free(topology->cpus);
	free(topology->host_type);
	*topology = (struct topology){ 0 };
}

const struct topology_cpu *topology_allowed_cpu(const struct topology *topology, int id)
{
	for (size_t i = 0; i < topology->cpu_count; i++)
		if (topology->cpus[i].id == id && topology->cpus[i].allowed)
			return &topology->cpus[i];
	return NULL;
}

cpu_set_t topology_allowed_cpus(const struct topology *topology)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	for (size_t i = 0; i < topology->cpu_count; i++)
		if (topology->cpus[i].allowed)
			CPU_SET(topology->cpus[i].id, &cpus);
	return cpus;
}

int topology_require_cpu(const struct topology *topology, int id, struct error *error)
{
	if (topology_allowed_cpu(topology, id))
		return 0;

	const cpu_set_t allowed = topology_allowed_cpus(topology);
	char *list = cpu_list_text(&allowed);

	error_add(error, "CPU %d is absent, offline or not allowed; choose among %s", id, list);
	free(list);
	return -EINVAL;
}

/* Moves *text past a CPU's number and returns it, or returns -1. */
static int take_cpu(const char **text)
{
	char *end;
	const unsigned long id = strtoul(*text, &end, 10);

	if (!isdigit((unsigned char)**text) || id > INT_MAX)
		return -1;
	*text = end;
	return (int)id;
}

/* hwloc's own parser reads "010" as octal, and takes "3-1" and "0;1" without complaint. */
int cpu_list_parse(const struct topology *topology, const char *text, cpu_set_t *cpus,
		   struct error *error)
{
	const char *rest = text;

	CPU_ZERO(cpus);
	do {
		const int first = take_cpu(&rest);
		int last = first;

		if (*rest == '-') {
			rest++;
			last = take_cpu(&rest);
		}
		if (first < 0 || last < first || (*rest && *rest != ','))
			return fail(error, -EINVAL, "'%s' is not a list of CPUs, such as 0-3,8",
				    text);
		for (int id = first; id <= last; id++) {
			if (topology_require_cpu(topology, id, error))
				return -EINVAL;
			CPU_SET(id, cpus);
		}
	} while (*rest++);
	return 0;
}
