#include "user/contention/experiment/tenant_experiment.h"

#include <signal.h>
#include <string.h>
#include <sys/param.h>

#include "user/base/interrupt.h"
#include "user/contention/experiment/pause.h"
#include "user/contention/experiment/tenant_phases.h"
#include "user/stats/trials.h"

#define SURVEY_NS (500 * NS_PER_MS)
#define PHASE_LONGEST_NS (50 * NS_PER_MS)
#define PHASES_A_TRIAL 3

static bool is_path(const char *tenant)
{
	return *tenant == '/' && !strpbrk(tenant, "*?[");
}

int tenant_experiment_add(struct tenant_experiment *experiment, const char *glob, uint32_t id)
{
	struct error *const error = experiment->base.error;
	struct running_tenant *running = &experiment->tenants[experiment->tenant_count];
	int err;

	if (experiment->tenant_count == TENANT_TARGETS_MAX)
		return fail(error, -E2BIG,
			    "at most %d tenants are measured at a time; name them with %s",
			    TENANT_TARGETS_MAX, setting_name(error, SETTING_TENANT));
	experiment->tenant_count++;
	err = running_tenant_find(experiment->survey, &experiment->base.header, glob, id, running,
				  error);
	if (err)
		return err;
	for (const struct running_tenant *other = experiment->tenants; other < running; other++)
		if (other->tenant.id == running->tenant.id)
			return fail(error, -EINVAL, "%s is named twice; name each tenant once",
				    running->tenant.name);
	if (!experiment->options.allow_pause)
		return 0;
	return running_tenant_check_pause(running, experiment->survey, error);
}

static int find_tenants(struct tenant_experiment *experiment)
{
	struct error *const error = experiment->base.error;
	const struct tenant_experiment_options *options = &experiment->options;
	uint32_t ids[TENANT_TARGETS_MAX] = { 0 };
	int err = 0;

	for (size_t i = 0; !err && i < options->target_count; i++)
		if (is_path(options->targets[i].tenant))
			err = monitor_watch(experiment->base.monitor, options->targets[i].tenant,
					    NULL, &ids[i], error);
	if (!err)
		err = monitor_wait(experiment->base.monitor, monotonic_ns() + SURVEY_NS, error);
	if (!err)
		err = monitor_read(experiment->base.monitor, &experiment->survey, error);
	for (size_t i = 0; !err && i < options->target_count; i++)
		err = tenant_experiment_add(experiment, options->targets[i].tenant, ids[i]);
	return err;
}

static int open_work_count(struct tenant_experiment *experiment, const struct tenant_target *target,
			   struct running_tenant *running)
{
	struct error *const error = experiment->base.error;
	struct work_source source = { .file = target->work_file,
				      .command = target->work_command,
				      .limit_ns = experiment->base.options.limit_ns };
	int err = 0;

	if (!source.file && !source.command)
		return 0;
	if (experiment->base.header.metric == METRIC_CPI) {
		note(error, "this host counts CPI, so the count of work of %s is not used",
		     running->tenant.name);
		return 0;
	}
	if (source.command)
		err = sandbox_add(experiment->base.sandbox, "work-count", &source.subgroup, error);
	if (!err && source.command) {
		uint32_t id = 0;

		err = monitor_watch(experiment->base.monitor, subgroup_path(source.subgroup), NULL,
				    &id, error);
		bystanders_exempt(&experiment->bystanders, id);
	}
	return err ? err : work_count_open(&source, running->tenant.name, &running->work, error);
}

static void begin_pair(void *context, const struct participant pair[2])
{
	const struct experiment *const base = context;

	note(base->error, "pair %zu of %zu, by %s: %s and %s", base->pairs_done + 1,
	     base->pair_count, base->conditions.metric, pair[0].running->tenant.name,
	     pair[1].running->tenant.name);
}

int tenant_experiment_open(const struct tenant_experiment_options *options,
			   struct tenant_experiment *experiment, struct error *error)
{
	static const struct experiment_kind kind = { .run_phase = tenant_phases_run,
						     .finish = tenant_phases_finish,
						     .begin_pair = begin_pair,
						     .pairs_at_once = 1 };
	int err = precautions_permit(&options->precautions, error);

	*experiment = (struct tenant_experiment){
		.base = { .kind = &kind, .error = error, .options = options->common },
		.options = *options,
		.bystanders.limit = options->precautions.bystander_limit,
	};
	interrupt_catch();
	if (!err)
		err = topology_load(&experiment->base.topology, error);
	if (!err)
		err = experiment_open(&experiment->base, false, options->precautions.dry_run);
	if (!err)
		err = find_tenants(experiment);
	for (size_t i = 0; !err && i < experiment->tenant_count; i++)
		err = open_work_count(experiment, &options->targets[i], &experiment->tenants[i]);
	return err;
}

/* A stop would leave tenants paused or stressed for as long as it lasts. */
static void allow_stops(bool allowed)
{
	signal(SIGTSTP, allowed ? SIG_DFL : SIG_IGN);
	signal(SIGTTOU, allowed ? SIG_DFL : SIG_IGN);
}

/* This process must end phases on time on CPUs that are all taken, and keeps off those under test
 * if it can. Where either is refused, phases are merely less even. */
static void enter_real_time(struct tenant_experiment *experiment)
{
	cpu_set_t taken = tenant_layout_cpus(&experiment->layout, experiment->layout.near_count);

	for (size_t i = 0; i < experiment->tenant_count; i++)
		CPU_OR(&taken, &taken, &experiment->tenants[i].where.allowed);
	cpu_set_avoid(&taken);
	sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &(struct sched_param){ 1 });
	allow_stops(false);
	experiment->real_time = true;
}

static void leave_real_time(const struct tenant_experiment *experiment)
{
	const cpu_set_t allowed = topology_allowed_cpus(&experiment->base.topology);

	allow_stops(true);
	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });
	sched_setaffinity(0, sizeof(allowed), &allowed);
}

int tenant_experiment_close(struct tenant_experiment *experiment, int err)
{
	stressor_groups_close(&experiment->groups);
	if (experiment->real_time)
		leave_real_time(experiment);
	if (err == -EINTR)
		err = fail(experiment->base.error, err,
			   "interrupted; the tenants run on undisturbed");
	err = experiment_close(&experiment->base, err);
	for (size_t i = 0; i < experiment->tenant_count; i++)
		running_tenant_release(&experiment->tenants[i]);
	bystanders_release(&experiment->bystanders);
	return err;
}

static int require_metric(const struct tenant_experiment *experiment)
{
	for (size_t i = 0; i < experiment->tenant_count; i++)
		if (experiment->base.header.metric != METRIC_CPI && !experiment->tenants[i].work)
			return fail(
				experiment->base.error, -EOPNOTSUPP,
				"without a PMU there is no CPI, and CPU time alone does not tell "
				"how much work %s gets done; give its own count with %s or %s",
				experiment->tenants[i].tenant.name,
				setting_name(experiment->base.error, SETTING_WORK_FILE),
				setting_name(experiment->base.error, SETTING_WORK_COMMAND));
	return 0;
}

static const struct topology_cpu *first_site_cpu(const struct tenant_experiment *experiment)
{
	return topology_allowed_cpu(&experiment->base.topology,
				    cpu_set_first(&experiment->layout.sites[0].cpus));
}

/* Finding the working sets is itself a stress, so until they are saved this goes by their rule. */
static int foresee_memory(const struct tenant_experiment *experiment, uint64_t *bytes)
{
	const struct topology_cpu *cpu = first_site_cpu(experiment);
	struct working_sets sets = {
		.memory_bytes = working_set_for_memory(cpu->cache_bytes, UINT64_MAX),
		.core_bytes = cpu->core_cache_bytes,
	};
	const int found =
		store_working_sets(experiment->base.store, experiment->base.conditions.host_type,
				   &sets, experiment->base.error);

	*bytes = experiment->layout.count *
		 (sets.memory_bytes + (experiment->layout.width - 1) * sets.core_bytes);
	return MIN(found, 0);
}

/* A phase begins and ends when a count of work rises. */
static int64_t foresee_phase_ns(const struct tenant_experiment *experiment)
{
	int64_t period_ns = 0;

	for (size_t i = 0; i < experiment->tenant_count; i++)
		if (experiment->tenants[i].work)
			period_ns =
				MAX(period_ns, work_count_period_ns(experiment->tenants[i].work));
	return MAX(experiment->phase_ns, period_ns) + period_ns;
}

static int review(const struct tenant_experiment *experiment, int64_t duration_ns)
{
	uint32_t ids[TENANT_TARGETS_MAX];
	struct disturbance disturbance = {
		.cpus = tenant_layout_cpus(&experiment->layout, experiment->layout.count),
		.node = experiment->layout.count ? experiment->layout.sites[0].node : -1,
		.duration_ns = duration_ns,
		.survey = experiment->survey,
		.measured = ids,
		.measured_count = experiment->tenant_count,
		.pauses = experiment->options.allow_pause,
	};
	int err = experiment->layout.count ? foresee_memory(experiment, &disturbance.memory_bytes)
					   : 0;

	for (size_t i = 0; i < experiment->tenant_count; i++)
		ids[i] = experiment->tenants[i].tenant.id;
	if (!err)
		err = precautions_review(&experiment->options.precautions, &disturbance,
					 experiment->base.error);
	return err;
}

int tenant_experiment_plan_profile(struct tenant_experiment *experiment, const char *name)
{
	int err = 0;

	experiment->base.conditions.sharing = sharing_name(experiment->layout.sharing);
	if (!experiment->base.options.force)
		err = store_check_absent(experiment->base.store, &experiment->base.conditions, name,
					 experiment->base.error);
	return err ? err : tenant_experiment_plan(experiment, 1, STRESSOR_COUNT);
}

static void plan_pauses(struct tenant_experiment *experiment, int64_t phase_ns)
{
	experiment->pause_limit_ns =
		pause_limit_ns(phase_ns, experiment->tenant_count, experiment->layout.near_count);
	note(experiment->base.error, "each pause lasts about %.0f ms, and at most %.0f ms",
	     1000 * seconds_of(phase_ns), 1000 * seconds_of(experiment->pause_limit_ns));
}

int tenant_experiment_plan(struct tenant_experiment *experiment, size_t series_count,
			   size_t neighbour_count)
{
	const int64_t budget_ns = experiment->base.options.budget_ns;
	const int64_t round = (int64_t)neighbour_count * PHASES_A_TRIAL;
	int64_t phase_ns, series_ns;
	/* A dry run shows what it can before it refuses. */
	int err = experiment->options.precautions.dry_run ? 0 : require_metric(experiment);

	if (err)
		return err;
	experiment->phase_ns =
		MAX(PHASE_MIN_NS, MIN(PHASE_LONGEST_NS, budget_ns / round / TRIALS_MIN));
	phase_ns = foresee_phase_ns(experiment);
	series_ns =
		MIN(MAX(budget_ns, TRIALS_MIN * round * phase_ns), TRIALS_MAX * round * phase_ns);
	note(experiment->base.error, "sharing: %s", experiment->base.conditions.sharing);
	if (experiment->options.allow_pause)
		plan_pauses(experiment, experiment->layout.count ? experiment->phase_ns : phase_ns);
	err = review(experiment, (int64_t)series_count * series_ns);
	return err ? err : require_metric(experiment);
}

static int start_stressors(struct tenant_experiment *experiment)
{
	struct working_sets sets;
	int err = experiment_working_sets(&experiment->base, first_site_cpu(experiment)->id, &sets);

	if (!err)
		err = stressor_groups_open(&experiment->groups, &experiment->base,
					   &experiment->layout, sets);
	for (size_t i = 0; !err && i < experiment->layout.count; i++)
		bystanders_exempt(&experiment->bystanders, experiment->groups.all[i].tenant_id);
	return err;
}

int tenant_experiment_begin(struct tenant_experiment *experiment)
{
	const struct trial_results_setup setup = { .width = MAX(experiment->layout.width, 1) };
	int err = experiment_begin(&experiment->base, setup);

	for (size_t i = 0; !err && i < experiment->tenant_count; i++) {
		bystanders_exempt(&experiment->bystanders, experiment->tenants[i].tenant.id);
		if (experiment->options.allow_pause)
			err = running_tenant_allow_pause(&experiment->tenants[i],
							 experiment->base.sandbox,
							 experiment->base.error);
	}
	if (!err && experiment->layout.count)
		err = start_stressors(experiment);
	if (!err)
		enter_real_time(experiment);
	return err;
}
