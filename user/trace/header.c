#include "user/trace/header.h"

#include <stdlib.h>
#include <string.h>

#include "user/base/error.h"
#include "user/base/memory.h"

#define OFFLINE_PLACE (PLACES_MAX - 1)

/* Cuts the online CPUs into runs of at least size, which split no core and, if asked, span no
 * caches. Returns false if that takes too many places. */
static bool try_places(struct legend *legend, const struct topology *topology, size_t size,
		       bool by_cache)
{
	size_t filled = 0;
	int place = 0;

	for (size_t i = 0; i < topology->cpu_count; i++, filled++) {
		const struct topology_cpu *const cpu = &topology->cpus[i];

		if (i && ((by_cache && cpu->cache != cpu[-1].cache) || size == 1 ||
			  (filled >= size && cpu->core != cpu[-1].core))) {
			place++;
			filled = 0;
		}
		if ((size_t)cpu->id < legend->cpu_count)
			legend->cpus[cpu->id] = (struct cpu_place){ place, cpu->cache };
	}
	return place < OFFLINE_PLACE;
}

void legend_place_cpus(struct legend *legend, const struct topology *topology, size_t possible)
{
	legend->cpus = xcalloc(possible, sizeof(*legend->cpus));
	legend->cpu_count = possible;
	for (size_t cpu = 0; cpu < possible; cpu++)
		legend->cpus[cpu] = (struct cpu_place){ OFFLINE_PLACE, -1 };
	for (size_t size = 1; size <= topology->cpu_count; size++)
		if (try_places(legend, topology, size, true))
			return;
	try_places(legend, topology, topology->cpu_count / OFFLINE_PLACE + 1, false);
}

char *legend_cpus_text(const struct legend *legend, uint64_t places)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	for (size_t cpu = 0; cpu < legend->cpu_count; cpu++)
		if (places >> legend->cpus[cpu].place & 1)
			CPU_SET(cpu, &cpus);
	return CPU_COUNT(&cpus) ? cpu_list_text(&cpus) : NULL;
}

static bool has_some_modes(const struct legend *legend)
{
	return legend->metric == METRIC_CPI && *legend->modes &&
	       strcmp(legend->modes, MODES_ALL) != 0;
}

char *legend_metric_name(const struct legend *legend)
{
	return has_some_modes(legend)
		       ? xasprintf("%s:%s", metric_name(legend->metric), legend->modes)
		       : xstrdup(metric_name(legend->metric));
}

bool legend_fits_modes(const struct legend *legend, const struct legend *other)
{
	return legend->metric != METRIC_CPI || !*legend->modes || !*other->modes ||
	       !strcmp(legend->modes, other->modes);
}

bool legend_fits_host_type(const struct legend *legend, const char *host_type)
{
	return !legend->host_type || !host_type || !strcasecmp(legend->host_type, host_type);
}

int legend_require_comparable(const struct legend *legend, const struct legend *baseline,
			      bool mix_host_types)
{
	if (!legend->metric || !baseline->metric)
		return fail(-ENODATA,
			    "%s has no metric, as cycles and instructions were not counted; use "
			    "`cotenant record --repeat N -- COMMAND`, or judge by wait alone, "
			    "without a baseline",
			    legend->metric ? "the baseline" : "what was measured");
	if (legend->metric != baseline->metric)
		return fail(
			-EINVAL,
			"the metric is %s and the baseline's is %s; record both in the same way",
			metric_name(legend->metric), metric_name(baseline->metric));
	if (!legend_fits_modes(legend, baseline))
		return fail(
			-EINVAL,
			"the CPI counts the modes '%s' and the baseline's '%s'; count both with "
			"the same modifiers of perf's events, or the same --guest-only",
			legend->modes, baseline->modes);
	if (has_some_modes(legend) != has_some_modes(baseline))
		say("cotenant: one trace counts only the modes '%s', and the other does not tell "
		    "its own; import or record that again to be sure",
		    *legend->modes ? legend->modes : baseline->modes);
	if (!mix_host_types && !legend_fits_host_type(legend, baseline->host_type))
		return fail(-EINVAL,
			    "the host type is '%s' and the baseline's is '%s'; record both on one "
			    "host, or add --mix-host-types",
			    legend->host_type, baseline->host_type);
	return 0;
}

void legend_release(struct legend *legend)
{
	for (size_t i = 0; i < legend->event_count; i++)
		free(legend->event_names[i]);
	free(legend->cpus);
	free(legend->host_type);
}
