/* The scenes of tools/bench/blame on a simulated CPU, from which a hypervisor steals time. The
 * running task then neither runs nor waits, queued ones wait, and sleepers wake late. */
#include "tests/user/analysis/blame/stage.h"
#include "user/base/clock.h"
#include "user/base/memory.h"

#define STEP_US 100
#define SLICE_US 3000
#define INTERVAL_US 100000
#define INTERVALS 30
#define SCENES 60

enum {
	TASK_VICTIM,
	TASK_AGGRESSOR = 4,
	TASKS
};

struct task {
	int busy_us, idle_us; /* The means of its spells. */
	int work_us, wake_us; /* It is runnable while it has work. */
	int virtual_us;       /* The least runs next. */
};

struct machine {
	struct task tasks[TASKS];
	size_t count;
	struct task *running;
	int now_us, slice_end_us, virtual_us;
	unsigned stolen_percent;
	bool stolen;
	int turn_us; /* When that changes. */
	uint64_t seed;
};

static int spell_us(struct machine *machine, int mean_us)
{
	return mean_us / 2 + (int)draw(&machine->seed, mean_us + 1);
}

/* The hypervisor's turns are mostly short, and at times most of an interval. */
static void take_turns(struct machine *machine)
{
	const int period_us = draw(&machine->seed, 4) ? 10000 : 100000;
	const unsigned percent =
		machine->stolen ? 100 - machine->stolen_percent : machine->stolen_percent;

	machine->stolen = !machine->stolen;
	machine->turn_us += spell_us(machine, period_us / 100 * (int)percent);
}

static void schedule(struct machine *machine)
{
	struct task *next = NULL;

	for (struct task *t = machine->tasks; t < machine->tasks + machine->count; t++) {
		if (t->work_us <= 0 && t->wake_us <= machine->now_us) {
			t->work_us = spell_us(machine, t->busy_us);
			if (t->virtual_us < machine->virtual_us)
				t->virtual_us = machine->virtual_us;
		}
		if (t->work_us > 0 && (!next || t->virtual_us < next->virtual_us))
			next = t;
	}
	if (machine->running && machine->now_us < machine->slice_end_us)
		return;
	machine->running = next;
	machine->slice_end_us = machine->now_us + SLICE_US;
	if (next)
		machine->virtual_us = next->virtual_us;
}

static void step(struct machine *machine, struct sample *samples)
{
	struct task *running;

	while (machine->turn_us <= machine->now_us)
		take_turns(machine);
	if (!machine->stolen)
		schedule(machine);
	running = machine->running;
	for (size_t i = 0; i < machine->count; i++)
		if (machine->tasks[i].work_us > 0 && &machine->tasks[i] != running)
			samples[i].counts[COUNT_WAIT_NS] += STEP_US * NS_PER_US;
	machine->now_us += STEP_US;
	if (!running || machine->stolen)
		return;
	samples[running - machine->tasks].counts[COUNT_CPU_NS] += STEP_US * NS_PER_US;
	running->virtual_us += STEP_US;
	running->work_us -= STEP_US;
	if (running->work_us <= 0) {
		running->wake_us = machine->now_us + spell_us(machine, running->idle_us);
		machine->running = NULL;
	}
}

static void run_interval(struct machine *machine, struct observer *observer)
{
	static const struct tenant tenants[TASKS] = {
		{ .id = 1, .name = "victim" },    { .id = 2, .name = "innocent" },
		{ .id = 3, .name = "innocent" },  { .id = 4, .name = "innocent" },
		{ .id = 5, .name = "aggressor" },
	};
	struct sample samples[TASKS] = { 0 };
	struct interval interval = { .duration_ns = INTERVAL_US * NS_PER_US, .samples = samples };

	for (int i = 0; i < INTERVAL_US / STEP_US; i++)
		step(machine, samples);
	for (size_t i = 0; i < machine->count; i++) {
		samples[i].tenant = &tenants[i];
		if (samples[i].counts[COUNT_CPU_NS])
			samples[interval.sample_count++] = samples[i];
	}
	observer_add(observer, &interval);
}

/* Numbers of scenes. */
struct tally {
	int right, any_accused, innocent_accused;
};

static void judge(const struct observer *observer, struct tally *tally)
{
	size_t count;
	const struct tenant_state *const states = observer_states(observer, &count);
	bool any = false, innocent = false;

	for (size_t i = 0; i < count; i++) {
		const struct blame blame = observer_blame(observer, &states[i]);

		if (blame.verdict != VERDICT_NEIGHBOUR)
			continue;
		any = true;
		innocent |= !strcmp(blame.suspects[0].tenant->name, "innocent");
		tally->right +=
			i == TASK_VICTIM && blame.suspects[0].tenant->id == TASK_AGGRESSOR + 1;
	}
	tally->any_accused += any;
	tally->innocent_accused += innocent;
}

static struct tally play(unsigned stolen_percent, bool aggressor)
{
	static const int victims[][2] = { { 1000000, 0 }, { 4000, 2000 }, { 2000, 4000 } };
	struct tally tally = { 0 };

	for (int scene = 0; scene < SCENES; scene++) {
		struct observer *const observer = observer_new(&stage_header, NULL);
		struct machine machine = {
			.tasks = { { .busy_us = victims[scene % 3][0],
				     .idle_us = victims[scene % 3][1] },
				   { .busy_us = 500, .idle_us = 20000 },
				   { .busy_us = 1000, .idle_us = 20000 },
				   { .busy_us = 5000, .idle_us = 100000 },
				   { .busy_us = 250000, .idle_us = 500000 } },
			.count = aggressor ? TASKS : TASK_AGGRESSOR,
			.stolen_percent = stolen_percent,
			.seed = scene + 1001,
		};

		for (int i = 0; i < INTERVALS; i++)
			run_interval(&machine, observer);
		judge(observer, &tally);
		observer_free(observer);
	}
	return tally;
}

static const unsigned stolen_percents[] = { 0, 40, 50 };

Test(steal, the_aggressor_is_named_in_9_of_10_scenes)
{
	for (size_t i = 0; i < COUNT_OF(stolen_percents); i++) {
		const struct tally tally = play(stolen_percents[i], true);

		cr_expect_geq(tally.right, SCENES * 9 / 10, "at %u%%", stolen_percents[i]);
		cr_expect_eq(tally.innocent_accused, 0, "at %u%%", stolen_percents[i]);
	}
}

Test(steal, without_one_nobody_is_in_9_of_10)
{
	for (size_t i = 0; i < COUNT_OF(stolen_percents); i++)
		cr_expect_leq(play(stolen_percents[i], false).any_accused, SCENES / 10, "at %u%%",
			      stolen_percents[i]);
}
