#include "user/contention/experiment/stressor_groups.h"

#include <stdlib.h>

#include "user/base/memory.h"
#include "user/run/child.h"

struct picket {
	struct crew *crew;
	struct child *process;
	uint32_t tenant_id;
	uint64_t operations; /* At the last count. */
	struct sample sum;
};

struct pickets {
	const struct posting *posting;
	struct picket all[POSTS_NEAR_MAX + 1];
	struct tenant tenant;
	struct sample idle;
	size_t closest;
	bool apart;
};

int pickets_open(const struct posting *posting, struct working_sets sets, struct sandbox *sandbox,
		 struct monitor *monitor, struct pickets **out, struct error *error)
{
	struct pickets *pickets = xcalloc(1, sizeof(*pickets));
	int err = 0;

	pickets->posting = posting;
	pickets->tenant = (struct tenant){ .name = CREW_NAME, .kind = "other" };
	pickets->idle = monitor_idle_sample(monitor);
	pickets->idle.tenant = &pickets->tenant;
	*out = pickets;
	for (size_t i = 0; !err && i < posting->count; i++) {
		const struct post *post = &posting->posts[i];
		const struct crew_plan plan = { post->cpus, post->node, sets };
		struct cell *cell;

		err = sandbox_add(sandbox, pickets->tenant.name, &cell, error);
		if (!err)
			err = monitor_watch(monitor, cell_path(cell), pickets->tenant.name,
					    &pickets->all[i].tenant_id, error);
		if (!err)
			err = crew_launch(&plan, cell, &pickets->all[i].crew,
					  &pickets->all[i].process, error);
	}
	pickets->tenant.id = pickets->all[0].tenant_id;
	return err;
}

void pickets_close(struct pickets *pickets, struct error *error)
{
	if (!pickets)
		return;
	for (size_t i = 0; i < pickets->posting->count; i++) {
		child_stop(pickets->all[i].process, error);
		crew_free(pickets->all[i].crew);
	}
	free(pickets);
}

uint32_t pickets_tenant_id(const struct pickets *pickets, size_t post)
{
	return pickets->all[post].tenant_id;
}

int pickets_start(struct pickets *pickets, enum stressor stressor, bool apart, struct error *error)
{
	const struct posting *posting = pickets->posting;
	int err = 0;

	pickets->apart = apart;
	for (size_t i = 0; !err && i < posting->count; i++) {
		pickets->all[i].sum = pickets->idle;
		pickets->all[i].sum.counts[COUNT_WORK] = 0;
		if (apart ? i == posting->apart : i < posting->near_count)
			err = crew_switch_warm(pickets->all[i].crew, stressor, error);
	}
	return err;
}

int pickets_stop(struct pickets *pickets, struct error *error)
{
	int err = 0;

	for (size_t i = 0; !err && i < pickets->posting->count; i++)
		err = crew_switch(pickets->all[i].crew, STRESSOR_IDLE, error);
	return err;
}

void pickets_count(struct pickets *pickets, const struct interval *interval)
{
	for (size_t i = 0; i < pickets->posting->count; i++) {
		struct picket *picket = &pickets->all[i];
		const uint64_t operations = crew_operations(picket->crew);
		const struct sample *seen =
			interval ? interval_sample(interval, picket->tenant_id) : NULL;

		if (seen) {
			struct sample sample = *seen;

			sample.counts[COUNT_WORK] = (int64_t)(operations - picket->operations);
			sample_add(&picket->sum, &sample);
		}
		picket->operations = operations;
	}
}

/* On a CPU that the two share, the crew waits for as long as the tenant runs. */
static int64_t meeting_ns(const struct picket *picket, const struct sample *met)
{
	return picket->sum.places & met->places ? picket->sum.counts[COUNT_WAIT_NS] : INT64_MIN;
}

struct sample pickets_sample(struct pickets *pickets, const struct sample *met)
{
	if (pickets->apart)
		return pickets->all[pickets->posting->apart].sum;
	for (size_t i = 0; met && i < pickets->posting->near_count; i++)
		if (meeting_ns(&pickets->all[i], met) >
		    meeting_ns(&pickets->all[pickets->closest], met))
			pickets->closest = i;
	return pickets->all[pickets->closest].sum;
}
