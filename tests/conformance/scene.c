/* scene DATA KIND PROGRAM BYSTANDERS INTERVALS INTERVAL_MS SPELL SEED: stages a host from counter
 * series of real programs, and prints it as `perf stat -I -x, -G` would.
 *
 * The tenant "subject" plays PROGRAM. It is harmed by playing the series recorded beside SP in
 * place of the one recorded alone, from the same count of instructions. Everybody else plays a
 * series recorded alone, so nobody else is harmed. Neighbours work and rest in spells of SPELL to
 * 4 * SPELL intervals. With an odd seed, spells and rows are cut at any tenth of a row.
 *
 * The last line is a comment with the truth: the subject's degradation while an aggressor ran. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "models/random.h"

#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))
#define ROW_MS 200
#define ROWS_MAX 2000
#define TENANTS_MAX 64
#define CYCLES_PER_MS 2.1e6
#define LATE_START 100 /* Intervals. */

static const char *const programs[] = {
	"BT",       "CG",           "EP",      "LU",     "UA",           "bfs",
	"canneal",  "blackscholes", "facesim", "kmeans", "fluidanimate", "particlefilter",
	"raytrace", "swaptions",    "vips",
};

enum habit {
	ALWAYS,
	IN_SPELLS,
	STARTING_LATE,
	FOLLOWING, /* As busy as the subject would be alone. */
};

static const struct kind {
	const char *name;
	size_t suspects;
	enum habit habit;
	bool harmful;
} kinds[] = {
	{ "alone", 0, ALWAYS, false },
	{ "spells", 1, IN_SPELLS, true },
	{ "two", 2, IN_SPELLS, true },
	{ "start", 1, STARTING_LATE, true },
	{ "harmless-start", 1, STARTING_LATE, false },
	{ "steady", 1, ALWAYS, true },
	{ "harmless-steady", 1, ALWAYS, false },
	{ "follower", 1, FOLLOWING, false },
};

struct counts {
	double cycles, instructions;
};

struct series {
	struct counts before[ROWS_MAX + 1]; /* The sums of all rows before each. */
	size_t rows;
};

struct tenant {
	char name[32];
	struct series series;
	enum habit habit;
	bool working;
	long spell_end_ms;
	double progress; /* The share of its program's instructions that are done. */
	struct counts counted;
};

static struct ct_random stream;

static void read_series(const char *data, const char *folder, const char *program,
			struct series *series)
{
	char path[4096], line[256];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s/%s.csv", data, folder, program);
	file = fopen(path, "re");
	if (!file || !fgets(line, sizeof(line), file)) {
		fprintf(stderr, "scene: %s: %s\n", path, strerror(errno));
		exit(2);
	}
	while (series->rows < ROWS_MAX && fgets(line, sizeof(line), file)) {
		struct counts sums = series->before[series->rows];
		char *comma;

		sums.cycles += strtod(line, &comma);
		sums.instructions += strtod(comma + 1, NULL);
		series->before[++series->rows] = sums;
	}
	fclose(file);
}

/* The sums up to a place, which is counted in rows. The program starts again when it ends. */
static struct counts counts_before(const struct series *series, double place)
{
	const size_t row = (size_t)place % series->rows, runs = (size_t)place / series->rows;
	const struct counts *const at = &series->before[row], all = series->before[series->rows];
	const double part = place - (double)(size_t)place;

	return (struct counts){
		(double)runs * all.cycles + at->cycles + part * (at[1].cycles - at->cycles),
		(double)runs * all.instructions + at->instructions +
			part * (at[1].instructions - at->instructions),
	};
}

static double place_of(const struct series *series, double progress)
{
	const size_t runs = (size_t)progress;
	const struct counts *const before = series->before;
	const double done = (progress - (double)runs) * before[series->rows].instructions;
	size_t row = 0;

	for (size_t step = 1024; step; step /= 2)
		if (row + step < series->rows && before[row + step].instructions <= done)
			row += step;
	return (double)(runs * series->rows + row) +
	       (done - before[row].instructions) /
		       (before[row + 1].instructions - before[row].instructions);
}

static struct counts counts_between(const struct series *series, double from, double to)
{
	const struct counts first = counts_before(series, from), last = counts_before(series, to);

	return (struct counts){ last.cycles - first.cycles,
				last.instructions - first.instructions };
}

static struct counts play(struct tenant *tenant, const struct series *series, double rows)
{
	const double place = place_of(series, tenant->progress);
	const struct counts done = counts_between(series, place, place + rows);

	tenant->progress += done.instructions / series->before[series->rows].instructions;
	tenant->counted.cycles += done.cycles;
	tenant->counted.instructions += done.instructions;
	return done;
}

static void join(struct tenant *tenant, const char *data, const char *program, enum habit habit)
{
	struct series *const series = &tenant->series;

	read_series(data, "alone", program, series);
	tenant->habit = habit;
	tenant->working = habit == IN_SPELLS ? ct_random_below(&stream, 2) : habit != STARTING_LATE;
	tenant->progress = series->before[ct_random_below(&stream, series->rows)].instructions /
			   series->before[series->rows].instructions;
}

static void print_count(long end_ms, double count, const char *event, const char *cgroup)
{
	printf("%ld.%03ld000000,", end_ms / 1000, end_ms % 1000);
	if (count)
		printf("%.0f,%s,%s,1000,100.00,,\n", count, event, cgroup);
	else
		printf("<not counted>,%s,%s,0,100.00,,\n", event, cgroup);
}

static void print_interval(struct tenant *tenant, long end_ms)
{
	print_count(end_ms, tenant->counted.cycles / CYCLES_PER_MS, "msec,task-clock",
		    tenant->name);
	print_count(end_ms, tenant->counted.cycles, ",cycles", tenant->name);
	print_count(end_ms, tenant->counted.instructions, ",instructions", tenant->name);
	tenant->counted = (struct counts){ 0 };
}

struct scene {
	const struct kind *kind;
	long length_ms, interval_ms, spell_ms, tick_ms, start_ms;
	struct tenant tenants[TENANTS_MAX]; /* The subject, the suspects, then the bystanders. */
	size_t count;
	struct series beside;
	double harmed_cycles, cycles_alone; /* Of the subject, while it was harmed. */
};

static void keep_habit(const struct scene *scene, struct tenant *tenant, long now_ms)
{
	if (tenant->habit == STARTING_LATE)
		tenant->working = now_ms >= scene->start_ms;
	if (tenant->habit != IN_SPELLS || now_ms < tenant->spell_end_ms)
		return;
	tenant->working = !tenant->working;
	/* The first spell began before the scene. */
	tenant->spell_end_ms = now_ms + (now_ms ? scene->spell_ms : 0) +
			       (long)ct_random_below(&stream, 3 * (uint64_t)scene->spell_ms);
}

static void tick(struct scene *scene, long now_ms)
{
	struct tenant *const subject = &scene->tenants[0];
	const struct series *const alone = &subject->series;
	const double rows = (double)scene->tick_ms / ROW_MS;
	const double from = place_of(alone, subject->progress);
	const double demand = counts_between(alone, from, from + rows).cycles / rows /
			      (alone->before[alone->rows].cycles / (double)alone->rows);
	bool harmed = false;

	for (size_t i = 1; i < scene->count; i++) {
		struct tenant *const tenant = &scene->tenants[i];

		keep_habit(scene, tenant, now_ms);
		if (!tenant->working)
			continue;
		play(tenant, &tenant->series, tenant->habit == FOLLOWING ? rows * demand : rows);
		harmed |= scene->kind->harmful && i <= scene->kind->suspects;
	}
	if (harmed) {
		scene->harmed_cycles += play(subject, &scene->beside, rows).cycles;
		scene->cycles_alone +=
			counts_between(alone, from, place_of(alone, subject->progress)).cycles;
	} else {
		play(subject, alone, rows);
	}
}

static void cast(struct scene *scene, const char *data, const char *program)
{
	strcpy(scene->tenants[0].name, "subject");
	join(&scene->tenants[0], data, program, ALWAYS);
	if (scene->kind->harmful)
		read_series(data, "beside-SP", program, &scene->beside);
	for (size_t i = 1; i < scene->count; i++) {
		struct tenant *const tenant = &scene->tenants[i];
		const bool suspect = i <= scene->kind->suspects;
		const char *const name =
			suspect ? "SP" : programs[ct_random_below(&stream, COUNT_OF(programs))];

		snprintf(tenant->name, sizeof(tenant->name), "%s-%zu", name, i);
		join(tenant, data, name, suspect ? scene->kind->habit : IN_SPELLS);
	}
}

int main(int argc, char **argv)
{
	static struct scene scene;

	for (size_t i = 0; argc == 9 && i < COUNT_OF(kinds); i++)
		if (!strcmp(argv[2], kinds[i].name))
			scene.kind = &kinds[i];
	if (scene.kind)
		scene.count = 1 + scene.kind->suspects + strtoul(argv[4], NULL, 10);
	if (!scene.kind || scene.count > TENANTS_MAX) {
		fputs("usage: scene DATA KIND PROGRAM BYSTANDERS INTERVALS INTERVAL_MS SPELL "
		      "SEED\n",
		      stderr);
		return 2;
	}
	scene.interval_ms = strtol(argv[6], NULL, 10);
	scene.length_ms = strtol(argv[5], NULL, 10) * scene.interval_ms;
	scene.spell_ms = strtol(argv[7], NULL, 10) * scene.interval_ms;
	stream.state = strtoull(argv[8], NULL, 10);
	scene.tick_ms = stream.state % 2 ? ROW_MS / 10 : ROW_MS;
	scene.start_ms = LATE_START * scene.interval_ms;
	if (scene.tick_ms < scene.interval_ms)
		scene.start_ms += (long)ct_random_below(&stream, (uint64_t)scene.interval_ms);
	cast(&scene, argv[1], argv[3]);
	for (long now_ms = 0; now_ms < scene.length_ms;) {
		tick(&scene, now_ms);
		now_ms += scene.tick_ms;
		for (size_t i = 0; now_ms % scene.interval_ms == 0 && i < scene.count; i++)
			print_interval(&scene.tenants[i], now_ms);
	}
	printf("# %.4f\n", scene.cycles_alone ? scene.harmed_cycles / scene.cycles_alone - 1 : 0);
	return 0;
}
