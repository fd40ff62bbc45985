#include "user/contention/experiment/stressor_groups.h"

int stressor_groups_open(struct stressor_groups *groups, const struct experiment *experiment,
			 const struct tenant_layout *layout, struct working_sets sets)
{
	struct error *const error = experiment->error;
	int err = 0;

	groups->layout = layout;
	groups->tenant = (struct tenant){ .name = STRESSORS_NAME, .kind = "other" };
	groups->idle = monitor_idle_sample(experiment->monitor);
	groups->idle.tenant = &groups->tenant;
	groups->error = error;
	for (size_t i = 0; !err && i < layout->count; i++) {
		const struct stressor_site *site = &layout->sites[i];
		const struct stressor_group_plan plan = { site->cpus, site->node, sets };
		struct subgroup *subgroup;

		err = sandbox_add(experiment->sandbox, groups->tenant.name, &subgroup, error);
		if (!err)
			err = monitor_watch(experiment->monitor, subgroup_path(subgroup),
					    groups->tenant.name, &groups->all[i].tenant_id, error);
		if (!err)
			err = stressor_group_launch(&plan, subgroup, &groups->all[i].group,
						    &groups->all[i].process, error);
	}
	groups->tenant.id = groups->all[0].tenant_id;
	return err;
}

void stressor_groups_close(struct stressor_groups *groups)
{
	for (size_t i = 0; groups->layout && i < groups->layout->count; i++) {
		child_stop(groups->all[i].process, groups->error);
		stressor_group_free(groups->all[i].group);
	}
}

int stressor_groups_start(struct stressor_groups *groups, enum stressor stressor, bool apart)
{
	const struct tenant_layout *layout = groups->layout;
	int err = 0;

	groups->apart = apart;
	for (size_t i = 0; !err && i < layout->count; i++) {
		groups->all[i].sum = groups->idle;
		groups->all[i].sum.counts[COUNT_WORK] = 0;
		if (apart ? i == layout->apart : i < layout->near_count)
			err = stressor_group_switch_warm(groups->all[i].group, stressor,
							 groups->error);
	}
	return err;
}

int stressor_groups_stop(struct stressor_groups *groups)
{
	int err = 0;

	for (size_t i = 0; !err && i < groups->layout->count; i++)
		err = stressor_group_switch(groups->all[i].group, STRESSOR_IDLE, groups->error);
	return err;
}

void stressor_groups_count(struct stressor_groups *groups, const struct interval *interval)
{
	for (size_t i = 0; i < groups->layout->count; i++) {
		struct placed_group *placed = &groups->all[i];
		const uint64_t operations = stressor_group_operations(placed->group);
		const struct sample *seen =
			interval ? interval_sample(interval, placed->tenant_id) : NULL;

		if (seen) {
			struct sample sample = *seen;

			sample.counts[COUNT_WORK] = (int64_t)(operations - placed->operations);
			sample_add(&placed->sum, &sample);
		}
		placed->operations = operations;
	}
}

/* On a CPU that the two share, the group waits for as long as the tenant runs. */
static int64_t meeting_ns(const struct placed_group *placed, const struct sample *met)
{
	return placed->sum.places & met->places ? placed->sum.counts[COUNT_WAIT_NS] : INT64_MIN;
}

struct sample stressor_groups_sample(struct stressor_groups *groups, const struct sample *met)
{
	if (groups->apart)
		return groups->all[groups->layout->apart].sum;
	for (size_t i = 0; met && i < groups->layout->near_count; i++)
		if (meeting_ns(&groups->all[i], met) >
		    meeting_ns(&groups->all[groups->closest], met))
			groups->closest = i;
	return groups->all[groups->closest].sum;
}
