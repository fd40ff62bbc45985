/* The search against an exhaustive one, which shares with it only the mix_model. */
#include "user/contention/placement/place.h"

#include <math.h>
#include <stdlib.h>

#include "tests/models/tables.h"
#include "user/base/memory.h"
#include "user/contention/placement/host_models.h"
#include "user/formats/model_file.h"

#define WORKLOADS 7
#define HOSTS 3
#define CACHES_MAX 2
#define CPUS_PER_CACHE 6
#define CASES 30

struct scene {
	struct workload workloads[WORKLOADS];
	struct host hosts[HOSTS];
	struct fleet fleet;
	struct place_request request;
	double pairs[WORKLOADS][WORKLOADS]; /* Victim, aggressor. */
};

static char *names[WORKLOADS] = { "0", "1", "2", "3", "4", "5", "6" };

/* A profile is its own number, and a full tree learns any table of pairs by heart. */
static void draw_pairs(uint64_t *seed, struct scene *scene, const char *model_path)
{
	struct ct_table *const table = ct_table_new();
	struct ct_model *model;

	ct_table_add_column(table, "vcs_n", CT_KIND_NUMERIC, NULL);
	ct_table_add_column(table, "vci_n", CT_KIND_NUMERIC, NULL);
	ct_table_add_column(table, "pd", CT_KIND_NUMERIC, NULL);
	for (int v = 0; v < WORKLOADS; v++)
		for (int a = 0; a < WORKLOADS; a++)
			ct_table_add_row(table, (double[]){ v, a, (1 + draw(seed, 300)) / 1e3 },
					 NULL);
	model = fitted(table, (struct ct_fit_options){ .learner = "cart",
						       .settings = STRINGS("min_leaf=1") });
	cr_assert_eq(ct_model_predict(model, table, scene->pairs[0], NULL), 0);
	cr_assert_eq(model_file_write(TO(model_path), model, ERROR), 0);
	ct_model_free(model);
	ct_table_free(table);
}

/* One node a host, so that only caches have to be chosen. */
static void draw_fleet(uint64_t *seed, struct scene *scene)
{
	const bool housed = draw(seed, 2);

	for (int i = 0; i < HOSTS; i++) {
		const unsigned caches = 1 + draw(seed, CACHES_MAX);

		scene->hosts[i] = (struct host){ .name = names[i],
						 .cpus = caches * CPUS_PER_CACHE,
						 .nodes = 1,
						 .caches = caches,
						 .memory_gib = 16 + 8 * draw(seed, 3),
						 .overcommit = 1 };
	}
	for (int i = 0; i < WORKLOADS; i++)
		scene->workloads[i] = (struct workload){
			.name = names[i],
			.profile = names[i],
			.vcpus = 1 + draw(seed, 3),
			.memory_gib = 1 + draw(seed, 10),
			.max_degradation =
				draw(seed, 3) ? INFINITY : (draw(seed, 400) + 0.37) / 1e3,
			.group = draw(seed, 4) ? NO_GROUP : 0,
			.home = housed ? draw(seed, HOSTS) : NO_HOST,
			.movable = !housed || draw(seed, 6),
		};
	scene->request.max_moves = housed && draw(seed, 3) ? 1 + draw(seed, 4) : NO_MOVE_LIMIT;
	scene->fleet = (struct fleet){ scene->workloads, scene->hosts, names,  WORKLOADS, HOSTS, 1,
				       "workloads",      "hosts",      NO_HOST };
}

static bool overlap(struct position a, struct position b)
{
	return a.host == b.host && a.first < b.first + b.width && b.first < a.first + a.width;
}

/* The objective of the first count positions, or INFINITY if they break a constraint. */
static double judge(const struct scene *scene, const struct position *positions, int count)
{
	double vcpus[HOSTS][CACHES_MAX] = { 0 }, memory[HOSTS] = { 0 }, values[3] = { 0 };
	bool grouped[HOSTS] = { 0 };
	uint64_t moves = 0;

	for (int i = 0; i < count; i++) {
		const struct workload *const workload = &scene->workloads[i];
		const struct position position = positions[i];
		const bool moved = workload->home != NO_HOST && workload->home != position.host;
		double degradation = 0;

		for (int j = 0; j < count; j++)
			degradation +=
				j != i && overlap(position, positions[j]) ? scene->pairs[i][j] : 0;
		values[OBJECTIVE_WORST] = fmax(values[OBJECTIVE_WORST], degradation);
		values[OBJECTIVE_MEAN] += degradation / WORKLOADS;
		values[OBJECTIVE_HOSTS] += memory[position.host] == 0;
		memory[position.host] += workload->memory_gib;
		moves += moved;
		for (int cache = position.first; cache < position.first + position.width; cache++) {
			vcpus[position.host][cache] += workload->vcpus / position.width;
			if (vcpus[position.host][cache] > CPUS_PER_CACHE)
				return INFINITY;
		}
		if (degradation > workload->max_degradation || (moved && !workload->movable) ||
		    moves > scene->request.max_moves ||
		    memory[position.host] > scene->hosts[position.host].memory_gib ||
		    (workload->group != NO_GROUP && grouped[position.host]))
			return INFINITY;
		grouped[position.host] |= workload->group != NO_GROUP;
	}
	return values[scene->request.objective];
}

/* One more workload never lowers an objective, so a branch that is no better is dropped. */
static double exhaust(const struct scene *scene, struct position *positions, int count, double best)
{
	const double value = judge(scene, positions, count);

	if (value >= best || count == WORKLOADS)
		return fmin(value, best);
	for (uint32_t host = 0; host < HOSTS; host++) {
		for (unsigned first = 0; first < scene->hosts[host].caches; first++) {
			for (unsigned width = 1; first + width <= scene->hosts[host].caches;
			     width++) {
				positions[count] = (struct position){ host, first, width };
				best = exhaust(scene, positions, count + 1, best);
			}
		}
	}
	return best;
}

/* What place() achieves, by the judgement above; INFINITY if it refuses. */
static double achieved(const struct scene *scene, char *model_path, const char *profiles)
{
	const struct mix_model_source source = { .profiles = profiles };
	struct host_models *models;
	struct placement placement;
	struct position positions[WORKLOADS];
	double value = INFINITY;

	cr_assert_eq(host_models_open(&scene->fleet, &model_path, 1, &source, &models, ERROR), 0);
	if (!place(&scene->fleet, models, &scene->request, &placement, ERROR)) {
		const struct plan *const plan = &placement.plan;
		const double claimed[] = { plan->worst, plan->mean, (double)plan->hosts };

		for (int i = 0; i < WORKLOADS; i++)
			positions[i] = plan->assignments[i].position;
		value = judge(scene, positions, WORKLOADS);
		cr_assert(isfinite(value), "the plan breaks a constraint");
		cr_expect_float_eq(claimed[scene->request.objective], value, 1e-9);
	}
	placement_release(&placement);
	host_models_close(models);
	return value;
}

static void expect_near_the_best(enum objective objective)
{
	const char *const profiles = scratch_file(
		"profiles.csv",
		"workload,vcs_n,vci_n\n0,0,0\n1,1,1\n2,2,2\n3,3,3\n4,4,4\n5,5,5\n6,6,6\n");
	char *const model_path = xstrdup(scratch_path("model.json"));
	uint64_t seed = objective;
	int possible = 0;

	for (int i = 0; i < CASES; i++) {
		struct scene scene = { .request = { .objective = objective, .seed = i } };
		struct position positions[WORKLOADS];
		double best, value;

		draw_pairs(&seed, &scene, model_path);
		draw_fleet(&seed, &scene);
		best = exhaust(&scene, positions, 0, INFINITY);
		value = achieved(&scene, model_path, profiles);
		cr_expect(value >= best - 1e-9 && value <= 1.02 * best,
			  "case %d: %g, and at best %g", i, value, best);
		possible += isfinite(best);
	}
	cr_expect(possible > CASES / 2 && possible < CASES, "%d cases are possible", possible);
	free(model_path);
}

Test(place, the_worst_is_within_2_percent_of_exhaustive_search)
{
	expect_near_the_best(OBJECTIVE_WORST);
}

Test(place, the_mean_is_within_2_percent_of_exhaustive_search)
{
	expect_near_the_best(OBJECTIVE_MEAN);
}

Test(place, the_hosts_are_as_few_as_by_exhaustive_search)
{
	expect_near_the_best(OBJECTIVE_HOSTS);
}
