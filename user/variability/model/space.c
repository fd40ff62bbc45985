#include "user/variability/model/space.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"

static uint32_t root_of(const struct diagram *diagram)
{
	return diagram->count - 1;
}

/* Where a choice at a level leads. A node of a deeper level does not care. */
static uint32_t follow(const struct diagram *diagram, uint32_t at, size_t level, bool on)
{
	return diagram->nodes[at].level == level ? diagram->nodes[at].next[on] : at;
}

static bool is_abstract(const struct space *space, size_t level)
{
	return space->model->features[space->compiled.order[level]].abstract;
}

/* For each node, the share of all assignments that lead from it to NODE_TRUE. A share is a count
 * over a power of two, so it is as exact as the count would be, and skipped levels drop out. */
static long double *find_shares(const struct diagram *diagram)
{
	const struct node *const nodes = diagram->nodes;
	long double *const shares = xcalloc(diagram->count, sizeof(*shares));

	shares[NODE_TRUE] = 1;
	for (uint32_t at = NODE_FIRST; at < diagram->count; at++)
		shares[at] = (shares[nodes[at].next[0]] + shares[nodes[at].next[1]]) / 2;
	return shares;
}

/* Runs 64 questions at once, one in each bit. allowed[choice] has the questions that permit that
 * choice, and possible[choice] gets those in which a valid configuration makes it. */
void space_partners(const struct space *space, const size_t *given, size_t count,
		    uint64_t *possible)
{
	const struct diagram *const diagram = &space->compiled.whole;
	const struct node *const nodes = diagram->nodes;
	const uint32_t *const order = space->compiled.order;
	uint64_t *const allowed = xcalloc(2 * space->depth, sizeof(*allowed));
	uint64_t *const alive = xcalloc(diagram->count, sizeof(*alive));
	uint64_t *const reached = xcalloc(diagram->count, sizeof(*reached));
	uint64_t *const landing = xcalloc(space->depth + 1, sizeof(*landing)); /* By level. */
	uint32_t at;

	memset(allowed, 0xff, 2 * space->depth * sizeof(*allowed));
	for (size_t i = 0; i < count; i++)
		allowed[given[i] ^ 1] &= ~(UINT64_C(1) << i);
	alive[NODE_TRUE] = UINT64_MAX;
	for (at = NODE_FIRST; at < diagram->count; at++)
		for (int on = 0; on < 2; on++)
			alive[at] |= alive[nodes[at].next[on]] &
				     allowed[CHOICE(order[nodes[at].level], on)];
	at = root_of(diagram);
	landing[nodes[at].level] = reached[at] = alive[at];
	for (size_t level = 0; level < space->depth; level++) {
		const size_t off = CHOICE(order[level], false);
		uint64_t skipping = 0;

		for (size_t below = level + 1; below <= space->depth; below++)
			skipping |= landing[below];
		for (int on = 0; on < 2; on++)
			possible[off + on] = skipping & allowed[off + on];
		for (; nodes[at].level == level; at--) {
			for (int on = 0; on < 2; on++) {
				const uint32_t next = nodes[at].next[on];
				const uint64_t taken =
					reached[at] & allowed[off + on] & alive[next];

				possible[off + on] |= taken;
				reached[next] |= taken;
				landing[nodes[next].level] |= taken;
			}
		}
	}
	free(landing);
	free(reached);
	free(alive);
	free(allowed);
}

static enum feature_state *find_states(const struct space *space)
{
	enum feature_state *const states = xcalloc(space->depth, sizeof(*states));
	uint64_t *const possible = xcalloc(2 * space->depth, sizeof(*possible));

	space_partners(space, NULL, 0, possible);
	for (size_t i = 0; i < space->depth; i++)
		if (!possible[CHOICE(i, false)] || !possible[CHOICE(i, true)])
			states[i] = possible[CHOICE(i, true)] ? STATE_ON : STATE_OFF;
	free(possible);
	return states;
}

int space_compile(const struct feature_model *model, const enum feature_state *forced,
		  struct space **out, struct error *error)
{
	struct compiled compiled;
	struct space *space;
	long double *shares;
	const int err = compile(model, forced, &compiled, error);

	if (err)
		return err;
	space = xcalloc(1, sizeof(*space));
	*space = (struct space){ model, .compiled = compiled, .depth = model->feature_count };
	for (size_t i = 0; i < space->depth; i++)
		space->concrete_count += !model->features[i].abstract;
	space->states = find_states(space);
	shares = find_shares(&compiled.whole);
	space->count_with_abstract = ldexpl(shares[root_of(&compiled.whole)], (int)space->depth);
	free(shares);
	space->shares = find_shares(&compiled.concrete);
	space->count =
		ldexpl(space->shares[root_of(&compiled.concrete)], (int)space->concrete_count);
	*out = space;
	return 0;
}

void space_free(struct space *space)
{
	if (!space)
		return;
	compiled_release(&space->compiled);
	free(space->shares);
	free(space->states);
	free(space);
}

bool space_varies(const struct space *space, size_t feature)
{
	return space->states[feature] == STATE_FREE && !space->model->features[feature].abstract;
}

bool space_contains(const struct space *space, const bool *selected)
{
	const struct diagram *const diagram = &space->compiled.concrete;
	uint32_t at = root_of(diagram);

	while (at >= NODE_FIRST)
		at = diagram->nodes[at]
			     .next[selected[space->compiled.order[diagram->nodes[at].level]]];
	return at == NODE_TRUE;
}

/* Looks for a path that agrees with the concrete features, and selects the abstract ones on it. */
static bool find_path(const struct space *space, uint32_t at, uint8_t *tried, bool *selected)
{
	const struct node *const node = &space->compiled.whole.nodes[at];
	size_t feature;

	if (at < NODE_FIRST || tried[at / 8] & 1 << at % 8)
		return at == NODE_TRUE;
	tried[at / 8] |= 1 << at % 8;
	feature = space->compiled.order[node->level];
	if (!is_abstract(space, node->level))
		return find_path(space, node->next[selected[feature]], tried, selected);
	if (find_path(space, node->next[false], tried, selected))
		return true;
	selected[feature] = find_path(space, node->next[true], tried, selected);
	return selected[feature];
}

static void settle_abstract(const struct space *space, bool *selected)
{
	uint8_t *tried;

	if (space->concrete_count == space->depth)
		return;
	for (size_t i = 0; i < space->depth; i++)
		if (space->model->features[i].abstract)
			selected[i] = false;
	tried = xcalloc(space->compiled.whole.count / 8 + 1, sizeof(*tried));
	find_path(space, root_of(&space->compiled.whole), tried, selected);
	free(tried);
}

void space_draw(const struct space *space, struct ct_random *random, bool *selected)
{
	const struct diagram *const diagram = &space->compiled.concrete;
	uint32_t at = root_of(diagram);

	for (size_t level = 0; level < space->depth; level++) {
		const long double with = space->shares[follow(diagram, at, level, true)];
		const bool on = ct_random_unit(random) < with / (2 * space->shares[at]);

		selected[space->compiled.order[level]] = on;
		at = follow(diagram, at, level, on);
	}
	settle_abstract(space, selected);
}

void space_at(const struct space *space, uint64_t index, bool *selected)
{
	const struct diagram *const diagram = &space->compiled.concrete;
	long double assignments = ldexpl(1, (int)space->concrete_count); /* Of the levels left. */
	uint32_t at = root_of(diagram);

	for (size_t level = 0; level < space->depth; level++) {
		long double without;
		bool on;

		if (is_abstract(space, level))
			continue;
		assignments /= 2;
		without = space->shares[follow(diagram, at, level, false)] * assignments;
		on = index >= without;
		if (on)
			index -= (uint64_t)without;
		selected[space->compiled.order[level]] = on;
		at = follow(diagram, at, level, on);
	}
	settle_abstract(space, selected);
}

/* How much worse a choice is than its opposite, or 0. Skipped levels therefore cost nothing. */
static double regret(double weight, bool on)
{
	return (weight > 0) == on ? fabs(weight) : 0;
}

void space_lightest(const struct space *space, const double *weights, bool *selected)
{
	const struct diagram *const diagram = &space->compiled.concrete;
	const uint32_t *const order = space->compiled.order;
	double *const costs = xreallocarray(NULL, diagram->count, sizeof(*costs));
	uint32_t at = NODE_FIRST;

	costs[NODE_FALSE] = INFINITY;
	costs[NODE_TRUE] = 0;
	for (size_t level = space->depth; level--;) {
		const double off = regret(weights[order[level]], false);
		const double on = regret(weights[order[level]], true);

		for (; at < diagram->count && diagram->nodes[at].level == level; at++) {
			const double without = off + costs[diagram->nodes[at].next[false]];
			const double with = on + costs[diagram->nodes[at].next[true]];

			costs[at] = with < without ? with : without;
		}
	}
	at = root_of(diagram);
	for (size_t level = 0; level < space->depth; level++) {
		const double weight = weights[order[level]];
		const bool on = regret(weight, true) + costs[follow(diagram, at, level, true)] <
				regret(weight, false) + costs[follow(diagram, at, level, false)];

		selected[order[level]] = on;
		at = follow(diagram, at, level, on);
	}
	free(costs);
	settle_abstract(space, selected);
}

void space_repair(const struct space *space, size_t keep, bool *selected)
{
	double *weights;

	if (space_contains(space, selected)) {
		settle_abstract(space, selected);
		return;
	}
	weights = xcalloc(space->depth, sizeof(*weights));
	for (size_t i = 0; i < space->depth; i++)
		weights[i] = (selected[i] ? -1 : 1) * (i == keep ? (double)space->depth : 1);
	space_lightest(space, weights, selected);
	free(weights);
}
