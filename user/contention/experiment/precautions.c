#include "user/contention/experiment/precautions.h"

#include <inttypes.h>
#include <stdlib.h>

#include "user/base/clock.h"
#include "user/base/memory.h"
#include "user/host/cpu_set.h"
#include "user/host/free_memory.h"

int precautions_permit(const struct precautions *precautions, struct error *error)
{
	if (precautions->allow_stress || precautions->dry_run)
		return 0;
	return fail(error, -EPERM,
		    "this slows running tenants and their neighbours; see whom with %s, and accept "
		    "it with %s",
		    setting_name(error, SETTING_DRY_RUN),
		    setting_name(error, SETTING_ALLOW_STRESS));
}

int precautions_review(const struct precautions *precautions, const struct disturbance *disturbance,
		       struct error *error)
{
	const uint64_t free_bytes = free_memory_bytes(disturbance->node);
	const double seconds = seconds_of(disturbance->duration_ns);
	char *cpus = CPU_COUNT(&disturbance->cpus) ? cpu_list_text(&disturbance->cpus) : NULL;
	char *summary =
		cpus ? xasprintf("stressors on CPU %s with %" PRIu64 " MiB of the %" PRIu64
				 " MiB that are free, for about %.0f s",
				 cpus, disturbance->memory_bytes >> 20, free_bytes >> 20, seconds)
		     : xasprintf("no stressors, for about %.0f s", seconds);

	if (precautions->dry_run)
		precautions->preview(precautions->context, disturbance, free_bytes, summary);
	else
		note(error, "%s", summary);
	free(summary);
	free(cpus);
	if (disturbance->memory_bytes > free_bytes / 2)
		return fail(error, -ENOMEM,
			    "the stressors need %" PRIu64 " MiB, and may take only half of the "
			    "%" PRIu64 " MiB that are free; free some memory",
			    disturbance->memory_bytes >> 20, free_bytes >> 20);
	return 0;
}
