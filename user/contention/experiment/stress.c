#include "user/contention/experiment/stress.h"

#include "user/base/interrupt.h"
#include "user/contention/experiment/cpu_layout.h"

static int make_plan(const struct topology *topology, const struct stress_request *request,
		     struct stressor_group_plan *plan, struct error *error)
{
	unsigned threads = request->threads;
	int err;

	plan->cpus = topology_allowed_cpus(topology);
	if (request->cpus && cpu_list_parse(topology, request->cpus, &plan->cpus, error))
		return -EINVAL;
	if (!threads)
		threads = request->cpus ? CPU_COUNT(&plan->cpus) : 1;
	err = cpu_layout_spread(topology, threads, &plan->cpus, &plan->node, error);
	if (err)
		return err;
	plan->sets.cache_bytes = request->size_bytes;
	if (!request->size_bytes)
		err = working_sets_find(topology, cpu_set_first(&plan->cpus), &plan->sets, error);
	/* A cache stressor never runs here beside a memory one, so it needs no room for one. */
	if (request->size_bytes || stressor_fits_cache(request->stressor))
		plan->sets.memory_bytes = plan->sets.cache_bytes;
	return err;
}

static int measure(struct stressor_group *group, const struct stress_request *request,
		   struct stress_result *result, struct error *error)
{
	const int64_t start_ns = monotonic_ns(), start_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	int err = stressor_group_switch(group, request->stressor, error);

	if (err)
		return err;
	if (!request->duration_ns)
		note(error, "Running %s until Ctrl-C.", stressor_name(request->stressor));
	err = interruptible_poll(
		NULL, 0, request->duration_ns ? start_ns + request->duration_ns : INT64_MAX, error);
	if (!err || err == -EINTR)
		err = stressor_group_switch(group, STRESSOR_IDLE, error);
	*result = (struct stress_result){
		.stressor = request->stressor,
		.working_set_bytes = stressor_group_working_set_bytes(group, request->stressor),
		.operations = stressor_group_operations(group),
		.elapsed_ns = monotonic_ns() - start_ns,
		.cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start_cpu_ns,
	};
	return err;
}

int stress_run(const struct topology *topology, const struct stress_request *request,
	       struct stress_result *result, struct error *error)
{
	struct stressor_group_plan plan = { 0 };
	struct stressor_group *group = NULL;
	int err = make_plan(topology, request, &plan, error);

	if (!err)
		err = stressor_group_create(&plan, &group, error);
	if (!err)
		err = stressor_group_start(group, error);
	if (!err)
		err = stressor_group_switch(group, STRESSOR_IDLE, error);
	if (!err) {
		interrupt_catch();
		err = measure(group, request, result, error);
	}
	result->cpus = plan.cpus;
	stressor_group_free(group);
	return err;
}
