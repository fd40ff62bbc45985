#include "user/monitor/counters.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "user/base/clock.h"
#include "user/base/memory.h"

#define TIMER_PERIOD_NS (100 * NS_PER_MS)

_Static_assert(2 + EXTRA_EVENTS_MAX + 2 <= EVENTS_MAX, "a slot has room for every event");

static int open_event(const struct counters *counters, const struct event *event, uint32_t pmu,
		      int cpu, int leader)
{
	const bool hardware = event_is_hardware(event);
	const struct perf_event_attr attr = {
		.exclude_host = hardware && (counters->options.guest_only || event->guest_only),
		.pinned = hardware && counters->pinned && leader < 0,
	};

	return pmu_open(attr, event, pmu, -1, cpu, leader);
}

void counters_open(const struct counters *counters, int cpu, int fds[EVENTS_MAX])
{
	const uint32_t pmu = pmu_of_cpu("", cpu);

	for (size_t i = 0; i < counters->count; i++) {
		const bool follows = i && counters->kinds[i] == COUNT_INSTRUCTIONS;

		if (follows && fds[i - 1] < 0)
			fds[i] = fds[i - 1];
		else
			fds[i] = open_event(counters, &counters->events[i], pmu, cpu,
					    follows ? fds[i - 1] : -1);
	}
}

int counters_open_timer(int cpu)
{
	const struct event clock = { .type = PERF_TYPE_SOFTWARE,
				     .config = PERF_COUNT_SW_CPU_CLOCK };
	const struct perf_event_attr attr = { .sample_period = TIMER_PERIOD_NS, .exclude_idle = 1 };

	return pmu_open(attr, &clock, 0, -1, cpu, -1);
}

static bool is_asked(const struct counters *counters, const char *name)
{
	for (size_t i = 0; i < counters->asked_count; i++)
		if (!strcmp(name, counters->asked[i].name))
			return true;
	return false;
}

static int ask(struct counters *counters, const char *name, struct error *error)
{
	struct event event;
	const int err = event_parse(name, &event, error);

	if (err)
		return err;
	if (counters->options.no_counters && event_is_hardware(&event))
		return fail(error, -EINVAL, "%s needs a hardware counter; drop %s", event.name,
			    setting_name(error, SETTING_NO_COUNTERS));
	if (!strcmp(event.name, event_cycles.name) ||
	    !strcmp(event.name, event_instructions.name) || is_asked(counters, event.name))
		return 0;
	if (counters->asked_count == EXTRA_EVENTS_MAX)
		return fail(error, -E2BIG,
			    "too many events; give at most %d beside cycles and instructions",
			    EXTRA_EVENTS_MAX);
	counters->asked[counters->asked_count++] = event;
	return 0;
}

static int ask_list(struct counters *counters, const char *list, struct error *error)
{
	char *const copy = xstrdup(list);
	char *rest = copy;
	int err = 0;

	while (!err && rest)
		err = ask(counters, strsep(&rest, ","), error);
	free(copy);
	return err;
}

/* The error, if any, of an open whose descriptor is not wanted. */
static int outcome(int fd)
{
	return fd < 0 ? fd : close(fd);
}

static int try_event(const struct counters *counters, const struct event *event)
{
	const int cpu = sched_getcpu();

	return outcome(open_event(counters, event, pmu_of_cpu("", cpu), cpu, -1));
}

static struct pmu_problem find_problem(const struct counters *counters, const char *root)
{
	struct pmu_trial trial;

	if (!counters->options.forced && pmu_is_mediated(root))
		return (struct pmu_problem){
			"with KVM's mediated vPMU, counting stops VMs from starting",
			"if none will start meanwhile, watch with ", SETTING_FORCE_COUNTERS
		};
	trial = pmu_try();
	if (pmu_judge(&trial) != PMU_WORKS)
		return pmu_problem(pmu_judge(&trial));
	if (try_event(counters, &event_cycles))
		return (struct pmu_problem){
			"the PMU will not count guest mode",
			.remedy = "stop the VMs that have a mediated vPMU, if any"
		};
	return (struct pmu_problem){ 0 };
}

static void take(struct counters *counters, const struct event *event, enum count kind)
{
	struct event *const taken = &counters->events[counters->count];

	*taken = *event;
	taken->guest_only |= counters->options.guest_only && event_is_hardware(event);
	counters->kinds[counters->count++] = kind;
}

/* A vCPU with nothing to do spins in the host until another task wants its CPU. That halt polling
 * would be part of the VM's plain CPI, and would shrink when neighbours arrive. */
static void take_guest_pair(struct counters *counters)
{
	struct event cycles = event_cycles, instructions = event_instructions;

	cycles.guest_only = instructions.guest_only = true;
	if (try_event(counters, &cycles))
		return;
	take(counters, &cycles, COUNT_CYCLES);
	take(counters, &instructions, COUNT_INSTRUCTIONS);
	counters->has_guest_pair = true;
}

static void choose(struct counters *counters, const char *root)
{
	if (!counters->options.no_counters) {
		counters->problem = find_problem(counters, root);
		if (!counters->problem.cause) {
			take(counters, &event_cycles, COUNT_CYCLES);
			take(counters, &event_instructions, COUNT_INSTRUCTIONS);
		}
	}
	for (size_t i = 0; i < counters->asked_count; i++) {
		const struct event *const event = &counters->asked[i];

		if (event_is_hardware(event) && counters->problem.cause)
			continue;
		counters->asked_errs[i] = try_event(counters, event);
		if (!counters->asked_errs[i])
			take(counters, event, COUNT_EVENT + i);
	}
	if (counters_have_cpi(counters) && !counters->options.guest_only &&
	    pmu_has_guest_mode(root))
		take_guest_pair(counters);
}

int counters_plan(const struct counter_options *options, const char *root, struct counters *out,
		  struct error *error)
{
	int err = 0;

	*out = (struct counters){ .options = *options };
	if (options->no_counters && (options->guest_only || options->forced))
		return fail(error, -EINVAL, "%s contradicts %s; drop one",
			    setting_name(error, SETTING_NO_COUNTERS),
			    setting_name(error, options->guest_only ? SETTING_GUEST_ONLY
								    : SETTING_FORCE_COUNTERS));
	for (size_t i = 0; !err && i < options->event_count; i++)
		err = ask_list(out, options->events[i], error);
	if (err)
		return err;
	err = outcome(counters_open_timer(sched_getcpu()));
	out->refused = err == -EACCES || err == -EPERM;
	if (out->refused)
		out->problem = pmu_problem(PMU_REFUSED);
	else
		choose(out, root);
	return 0;
}

void counters_explain(const struct counters *counters, struct error *error)
{
	const struct pmu_problem *const problem = &counters->problem;
	const char *further = "";

	for (size_t i = 0; i < counters->asked_count; i++) {
		const struct event *const event = &counters->asked[i];

		if (counters->refused)
			further = ", nor other events";
		else if (event_is_hardware(event))
			further = ", nor other hardware events";
		if (counters->asked_errs[i])
			note_warning(error, "no %s: this host cannot count it (%s); see perf list",
				     event->name, strerror(-counters->asked_errs[i]));
	}
	if (problem->cause)
		note_warning(error, "no cycles, instructions or CPI%s: %s; %s%s", further,
			     problem->cause, problem->remedy,
			     setting_name(error, problem->setting));
	else if (counters->pinned && counters_have_cpi(counters))
		note_warning(error,
			     "this kernel hides running times from BPF, so events are pinned, and "
			     "guests have fewer counters; %s takes none",
			     setting_name(error, SETTING_NO_COUNTERS));
}

bool counters_have_cpi(const struct counters *counters)
{
	return counters->count && counters->kinds[0] == COUNT_CYCLES;
}
