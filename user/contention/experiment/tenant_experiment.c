#include "user/contention/experiment/tenant_experiment.h"

#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "user/base/clock.h"
#include "user/base/error.h"
#include "user/base/interrupt.h"
#include "user/contention/experiment/pause.h"
#include "user/contention/profiles/store_file.h"
#include "user/stats/trials.h"

#define SURVEY_NS (500 * NS_PER_MS)
#define PHASE_LONGEST_NS (50 * NS_PER_MS)
#define PHASES_A_TRIAL 3

static bool is_path(const char *tenant)
{
	return *tenant == '/' && !strpbrk(tenant, "*?[");
}

static int take_survey(struct visit *visit, uint32_t *ids)
{
	const struct visit_options *options = &visit->options;
	int err = 0;

	for (size_t i = 0; !err && i < options->target_count; i++)
		if (is_path(options->targets[i].tenant))
			err = monitor_watch(visit->monitor, options->targets[i].tenant, NULL,
					    &ids[i], visit->error);
	if (!err)
		err = monitor_wait(visit->monitor, monotonic_ns() + SURVEY_NS, visit->error);
	return err ? err : monitor_read(visit->monitor, &visit->survey, visit->error);
}

int visit_add_resident(struct visit *visit, const char *glob, uint32_t id)
{
	struct resident *resident = &visit->residents[visit->resident_count];
	int err;

	if (visit->resident_count == VISIT_TARGETS_MAX)
		return fail(visit->error, -E2BIG,
			    "at most %d tenants are measured at a time; name them with %s",
			    VISIT_TARGETS_MAX, setting_name(visit->error, SETTING_TENANT));
	visit->resident_count++;
	err = resident_find(visit->survey, &visit->header, glob, id, resident, visit->error);
	if (err)
		return err;
	for (const struct resident *other = visit->residents; other < resident; other++)
		if (other->tenant.id == resident->tenant.id)
			return fail(visit->error, -EINVAL,
				    "%s is named twice; name each tenant once",
				    resident->tenant.name);
	return visit->options.allow_pause
		       ? resident_check_pause(resident, visit->survey, visit->error)
		       : 0;
}

static int find_residents(struct visit *visit)
{
	uint32_t ids[VISIT_TARGETS_MAX] = { 0 };
	int err = take_survey(visit, ids);

	for (size_t i = 0; !err && i < visit->options.target_count; i++)
		err = visit_add_resident(visit, visit->options.targets[i].tenant, ids[i]);
	return err;
}

static int open_work_count(struct visit *visit, const struct visit_target *target,
			   struct resident *resident)
{
	struct work_source source = { .file = target->work_file,
				      .command = target->work_command,
				      .limit_ns = visit->options.lab.limit_ns };
	int err = 0;

	if (!source.file && !source.command)
		return 0;
	if (visit->header.metric == METRIC_CPI) {
		note(visit->error, "this host counts CPI, so the count of work of %s is not used",
		     resident->tenant.name);
		return 0;
	}
	if (source.command)
		err = sandbox_add(visit->sandbox, "work-count", &source.cell, visit->error);
	if (!err && source.command) {
		uint32_t id = 0;

		err = monitor_watch(visit->monitor, cell_path(source.cell), NULL, &id,
				    visit->error);
		bystanders_exempt(visit->bystanders, id);
	}
	return err ? err
		   : work_count_open(&source, resident->tenant.name, &resident->work, visit->error);
}

/* A dry run makes no file. */
static int open_store(const struct visit_options *options, struct store **out, struct error *error)
{
	const char *path = options->lab.store;

	if (!options->precautions.dry_run)
		return store_open(path, DATABASE_WRITE, out, error);
	if (path ? access(path, F_OK) : !store_default_exists(error))
		return store_open_memory(out, error);
	return store_open(path, DATABASE_READ, out, error);
}

int visit_open(const struct visit_options *options, struct visit *visit, struct error *error)
{
	const struct monitor_options watching = { .counters.forced = options->lab.force_counters };
	int err = precautions_permit(&options->precautions, error);

	*visit = (struct visit){ .error = error,
				 .options = *options,
				 .bystanders =
					 bystanders_new(options->precautions.bystander_limit) };
	interrupt_catch();
	if (!err)
		err = topology_load(&visit->topology, error);
	if (!err)
		err = sandbox_open(&visit->sandbox, error);
	if (!err)
		err = monitor_open(&watching, &visit->monitor, error);
	if (!err)
		err = open_store(options, &visit->store, error);
	if (err)
		return err;
	visit->header = *monitor_header(visit->monitor);
	if (visit->header.metric == METRIC_NONE)
		visit->header.metric = METRIC_CPU_TIME_PER_WORK;
	visit->conditions.metric = metric_name(visit->header.metric);
	visit->conditions.host_type = visit->topology.host_type;
	err = find_residents(visit);
	for (size_t i = 0; !err && i < visit->resident_count; i++)
		err = open_work_count(visit, &options->targets[i], &visit->residents[i]);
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
static void take_charge(const struct visit *visit)
{
	cpu_set_t taken = posting_cpus(&visit->posting, visit->posting.near_count);

	for (size_t i = 0; i < visit->resident_count; i++)
		CPU_OR(&taken, &taken, &visit->residents[i].where.allowed);
	cpu_set_avoid(&taken);
	sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &(struct sched_param){ 1 });
	allow_stops(false);
}

static void step_down(const struct visit *visit)
{
	const cpu_set_t allowed = topology_allowed_cpus(&visit->topology);

	allow_stops(true);
	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });
	sched_setaffinity(0, sizeof(allowed), &allowed);
}

int visit_close(struct visit *visit, int err)
{
	int finished;

	pickets_close(visit->pickets, visit->error);
	sandbox_close(visit->sandbox);
	if (visit->tally)
		step_down(visit);
	monitor_close(visit->monitor);
	finished = trace_finish(visit->trace, visit->error);
	if (err == -EINTR)
		err = fail(visit->error, err, "interrupted; the tenants run on undisturbed");
	for (size_t i = 0; i < visit->resident_count; i++)
		resident_release(&visit->residents[i]);
	bystanders_free(visit->bystanders);
	tally_free(visit->tally);
	store_close(visit->store);
	topology_free(&visit->topology);
	return err ? err : finished;
}

static int require_metric(const struct visit *visit)
{
	for (size_t i = 0; i < visit->resident_count; i++)
		if (visit->header.metric != METRIC_CPI && !visit->residents[i].work)
			return fail(
				visit->error, -EOPNOTSUPP,
				"without a PMU there is no CPI, and CPU time alone does not tell "
				"how much work %s gets done; give its own count with %s or %s",
				visit->residents[i].tenant.name,
				setting_name(visit->error, SETTING_WORK_FILE),
				setting_name(visit->error, SETTING_WORK_COMMAND));
	return 0;
}

static const struct topology_cpu *first_post_cpu(const struct visit *visit)
{
	return topology_allowed_cpu(&visit->topology, cpu_set_first(&visit->posting.posts[0].cpus));
}

/* Finding the working sets is itself a stress, so until they are saved this goes by their rule. */
static int foresee_memory(const struct visit *visit, uint64_t *bytes)
{
	const struct topology_cpu *cpu = first_post_cpu(visit);
	struct working_sets sets = {
		.memory_bytes = working_set_for_memory(cpu->cache_bytes, UINT64_MAX),
		.core_bytes = cpu->core_cache_bytes,
	};
	const int found =
		store_working_sets(visit->store, visit->conditions.host_type, &sets, visit->error);

	*bytes = visit->posting.count *
		 (sets.memory_bytes + (visit->posting.width - 1) * sets.core_bytes);
	return MIN(found, 0);
}

/* A phase begins and ends when a count of work rises. */
static int64_t foresee_phase_ns(const struct visit *visit)
{
	int64_t period_ns = 0;

	for (size_t i = 0; i < visit->resident_count; i++)
		if (visit->residents[i].work)
			period_ns = MAX(period_ns, work_count_period_ns(visit->residents[i].work));
	return MAX(visit->phase_ns, period_ns) + period_ns;
}

static int review(const struct visit *visit, int64_t duration_ns)
{
	uint32_t ids[VISIT_TARGETS_MAX];
	struct disturbance disturbance = {
		.cpus = posting_cpus(&visit->posting, visit->posting.count),
		.node = visit->posting.count ? visit->posting.posts[0].node : -1,
		.duration_ns = duration_ns,
		.survey = visit->survey,
		.measured = ids,
		.measured_count = visit->resident_count,
		.pauses = visit->options.allow_pause,
	};
	int err = visit->posting.count ? foresee_memory(visit, &disturbance.memory_bytes) : 0;

	for (size_t i = 0; i < visit->resident_count; i++)
		ids[i] = visit->residents[i].tenant.id;
	if (!err)
		err = precautions_review(&visit->options.precautions, &disturbance,
					 visit->options.format, visit->error);
	return err;
}

int visit_plan_profile(struct visit *visit, const char *name)
{
	int err = 0;

	visit->conditions.sharing = sharing_name(visit->posting.sharing);
	if (!visit->options.lab.force)
		err = store_check_absent(visit->store, &visit->conditions, name, visit->error);
	return err ? err : visit_plan(visit, 1, STRESSOR_COUNT);
}

static void plan_pauses(struct visit *visit, int64_t phase_ns)
{
	visit->pause_limit_ns =
		pause_limit_ns(phase_ns, visit->resident_count, visit->posting.near_count);
	note(visit->error, "each pause lasts about %.0f ms, and at most %.0f ms",
	     1000 * seconds_of(phase_ns), 1000 * seconds_of(visit->pause_limit_ns));
}

int visit_plan(struct visit *visit, size_t series_count, size_t neighbour_count)
{
	const int64_t budget_ns = visit->options.lab.budget_ns;
	const int64_t round = (int64_t)neighbour_count * PHASES_A_TRIAL;
	int64_t phase_ns, series_ns;
	/* A dry run shows what it can before it refuses. */
	int err = visit->options.precautions.dry_run ? 0 : require_metric(visit);

	if (err)
		return err;
	visit->phase_ns = MAX(PHASE_MIN_NS, MIN(PHASE_LONGEST_NS, budget_ns / round / TRIALS_MIN));
	phase_ns = foresee_phase_ns(visit);
	series_ns =
		MIN(MAX(budget_ns, TRIALS_MIN * round * phase_ns), TRIALS_MAX * round * phase_ns);
	note(visit->error, "sharing: %s", visit->conditions.sharing);
	if (visit->options.allow_pause)
		plan_pauses(visit, visit->posting.count ? visit->phase_ns : phase_ns);
	err = review(visit, (int64_t)series_count * series_ns);
	return err ? err : require_metric(visit);
}

static int start_pickets(struct visit *visit)
{
	struct working_sets sets;
	int err = lab_working_sets(visit->store, &visit->topology, first_post_cpu(visit)->id, &sets,
				   visit->error);

	if (!err)
		err = pickets_open(&visit->posting, sets, visit->sandbox, visit->monitor,
				   &visit->pickets, visit->error);
	for (size_t i = 0; !err && i < visit->posting.count; i++)
		bystanders_exempt(visit->bystanders, pickets_tenant_id(visit->pickets, i));
	return err;
}

int visit_begin(struct visit *visit)
{
	const struct lab_options *options = &visit->options.lab;
	const struct tally_setup setup = { .source = "the experiment",
					   .store = visit->store,
					   .conditions = visit->conditions,
					   .force = options->force,
					   .width = MAX(visit->posting.width, 1) };
	int err = 0;

	if (options->trace)
		err = trace_create(options->trace, &visit->header, options->force, &visit->trace,
				   visit->error);
	if (!err && options->trace)
		err = replay_prepare(visit->trace, &setup, visit->error);
	for (size_t i = 0; !err && i < visit->resident_count; i++) {
		bystanders_exempt(visit->bystanders, visit->residents[i].tenant.id);
		if (visit->options.allow_pause)
			err = resident_allow_pause(&visit->residents[i], visit->sandbox,
						   visit->error);
	}
	if (!err && visit->posting.count)
		err = start_pickets(visit);
	if (err)
		return err;
	visit->tally = tally_new(&setup);
	take_charge(visit);
	return 0;
}
