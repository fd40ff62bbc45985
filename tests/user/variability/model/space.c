/* Expected values come from trying every assignment of small random models. */
#include <math.h>
#include <stdlib.h>

#include "tests/support/support.h"
#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/variability/model/compile.h"
#include "user/variability/model/config_set.h"

#define WIDTH 8
#define ALL (1u << WIDTH)
#define RULES 4
#define MODELS 80

struct trial {
	struct feature features[WIDTH];
	struct constraint constraints[RULES];
	struct formula pool[RULES * 20];
	size_t pooled;
	struct feature_model model;
	enum feature_state forced[WIDTH];
	unsigned concrete;              /* A bit for each feature that is not abstract. */
	bool valid[ALL], distinct[ALL]; /* By the bits of all features, and of the concrete ones. */
	unsigned valid_count, distinct_count;
	struct space *space;
	struct ct_random random;
};

static struct formula random_formula(struct trial *trial, int depth, uint64_t *seed)
{
	struct formula formula = { .feature = draw(seed, WIDTH) };

	if (!depth || !draw(seed, 4))
		return formula;
	formula.kind = FORMULA_NOT + draw(seed, 5);
	formula.count = formula.kind == FORMULA_NOT   ? 1
			: formula.kind == FORMULA_IFF ? 2
						      : draw(seed, 5);
	formula.least = draw(seed, 3);
	formula.most = formula.least + draw(seed, 3);
	formula.operands = &trial->pool[trial->pooled];
	trial->pooled += formula.count;
	for (size_t i = 0; i < formula.count; i++)
		formula.operands[i] = random_formula(trial, depth - 1, seed);
	return formula;
}

static unsigned bits_of(const bool *selected)
{
	unsigned bits = 0;

	for (size_t i = 0; i < WIDTH; i++)
		bits |= (unsigned)selected[i] << i;
	return bits;
}

static bool *unpack(unsigned bits, bool *selected)
{
	for (size_t i = 0; i < WIDTH; i++)
		selected[i] = bits >> i & 1;
	return selected;
}

static void try_everything(struct trial *trial)
{
	for (unsigned bits = 0; bits < ALL; bits++) {
		bool selected[WIDTH];
		bool valid = !configuration_broken(&trial->model, unpack(bits, selected));

		for (size_t i = 0; i < WIDTH; i++)
			valid &= trial->forced[i] != (selected[i] ? STATE_OFF : STATE_ON);
		trial->valid[bits] = valid;
		trial->valid_count += valid;
		trial->distinct_count += valid && !trial->distinct[bits & trial->concrete];
		trial->distinct[bits & trial->concrete] |= valid;
	}
}

static void make_model(struct trial *trial, uint64_t *seed)
{
	trial->model = (struct feature_model){ .name = "random",
					       .features = trial->features,
					       .constraints = trial->constraints,
					       .feature_count = WIDTH,
					       .constraint_count = draw(seed, RULES + 1) };
	for (size_t i = 0; i < WIDTH; i++) {
		trial->features[i] = (struct feature){ "f", .abstract = !draw(seed, 5) };
		trial->concrete |= (unsigned)!trial->features[i].abstract << i;
		trial->forced[i] = draw(seed, 12) ? STATE_FREE : STATE_ON + draw(seed, 2);
	}
	for (size_t i = 0; i < RULES; i++)
		trial->constraints[i] =
			(struct constraint){ random_formula(trial, 2, seed), "c", i };
	try_everything(trial);
}

/* The concrete bits of a configuration, which must be valid. */
static unsigned checked(const struct trial *trial, const bool *selected)
{
	cr_assert(trial->valid[bits_of(selected)]);
	return bits_of(selected) & trial->concrete;
}

static void check_counts(const struct trial *trial)
{
	bool seen[ALL] = { 0 }, selected[WIDTH];

	cr_assert_eq(trial->space->count_with_abstract, trial->valid_count);
	cr_assert_eq(trial->space->count, trial->distinct_count);
	for (unsigned i = 0; i < trial->distinct_count; i++) {
		space_at(trial->space, i, selected);
		seen[checked(trial, selected)] = true;
	}
	cr_assert_arr_eq(seen, trial->distinct, sizeof(seen));
	for (unsigned bits = 0; bits < ALL; bits++)
		if (space_contains(trial->space, unpack(bits, selected)) !=
		    trial->distinct[bits & trial->concrete])
			cr_assert_fail("wrong about %#x", bits);
}

static void check_states(const struct trial *trial)
{
	unsigned some = 0, all = ALL - 1;

	for (unsigned bits = 0; bits < ALL; bits++) {
		some |= trial->valid[bits] ? bits : 0;
		all &= trial->valid[bits] ? bits : all;
	}
	for (size_t i = 0; i < WIDTH; i++) {
		cr_assert_eq(trial->space->states[i] == STATE_ON, all >> i & 1);
		cr_assert_eq(trial->space->states[i] == STATE_OFF, !(some >> i & 1));
	}
}

static double weigh(const struct trial *trial, const double *weights, unsigned bits)
{
	double sum = 0;

	for (size_t i = 0; i < WIDTH; i++)
		sum += (bits & trial->concrete) >> i & 1 ? weights[i] : 0;
	return sum;
}

static void check_search(struct trial *trial)
{
	const unsigned wanted = ct_random_below(&trial->random, ALL);
	double weights[WIDTH], least = INFINITY, nearest = INFINITY;
	bool selected[WIDTH];

	for (size_t i = 0; i < WIDTH; i++)
		weights[i] = (double)ct_random_below(&trial->random, 9) - 4;
	for (unsigned bits = 0; bits < ALL; bits++) {
		if (trial->valid[bits]) {
			least = fmin(least, weigh(trial, weights, bits));
			nearest = fmin(nearest,
				       __builtin_popcount((bits ^ wanted) & trial->concrete));
		}
	}
	space_lightest(trial->space, weights, selected);
	cr_assert_eq(weigh(trial, weights, checked(trial, selected)), least);
	space_repair(trial->space, NO_FEATURE, unpack(wanted, selected));
	cr_assert_eq(__builtin_popcount(checked(trial, selected) ^ (wanted & trial->concrete)),
		     nearest);
}

/* The ways in which two features occur in a set of configurations, one bit for each. */
static unsigned ways(const bool *set, size_t one, size_t other)
{
	unsigned found = 0;

	for (unsigned bits = 0; bits < ALL; bits++)
		found |= (unsigned)set[bits] << ((bits >> one & 1) * 2 + (bits >> other & 1));
	return found;
}

/* Releases the set. */
static void to_set(const struct trial *trial, struct config_set *set, bool *found)
{
	for (size_t i = 0; i < set->count; i++) {
		const unsigned bits = checked(trial, set->configurations[i]);

		cr_assert_not(found[bits]);
		found[bits] = true;
	}
	config_set_release(set);
}

static void check_samples(struct trial *trial)
{
	struct config_set drawn = { .space = trial->space }, singles = drawn, pairs = drawn;
	bool in_drawn[ALL] = { 0 }, in_singles[ALL] = { 0 }, in_pairs[ALL] = { 0 };

	while (config_set_draw(&drawn, &trial->random))
		continue;
	to_set(trial, &drawn, in_drawn);
	cr_assert_arr_eq(in_drawn, trial->distinct, sizeof(in_drawn));
	config_set_feature_wise(&singles);
	to_set(trial, &singles, in_singles);
	cr_assert_eq(config_set_pair_wise(&pairs, &trial->random, ERROR), 0);
	to_set(trial, &pairs, in_pairs);
	for (size_t i = 0; i < WIDTH; i++) {
		cr_assert_eq(ways(in_singles, i, i), ways(trial->distinct, i, i));
		for (size_t j = 0; j <= i; j++)
			cr_assert_eq(ways(in_pairs, i, j), ways(trial->distinct, i, j));
	}
}

Test(space, agrees_with_trying_everything)
{
	uint64_t seed = 1;
	int contradictory = 0;

	for (int i = 0; i < MODELS; i++) {
		struct trial trial = { .random = { i } };

		make_model(&trial, &seed);
		cr_assert_eq(space_compile(&trial.model, trial.forced, &trial.space, ERROR),
			     trial.valid_count ? 0 : -EDOM);
		contradictory += !trial.valid_count;
		if (!trial.valid_count)
			continue;
		check_counts(&trial);
		check_states(&trial);
		check_search(&trial);
		check_samples(&trial);
		space_free(trial.space);
	}
	cr_expect(contradictory > 0 && contradictory < MODELS / 2, "%d", contradictory);
}

/* By hand: a is off, or on with any of b, c and d, and e is free: 18 configurations. A fair coin at
 * each feature would put half of all draws on two of them. With 17 degrees of freedom, chi-squared
 * exceeds 40.8 once in 1,000 times. A draw without repeats is uniform at any position. */
Test(space, draws_are_uniform)
{
	const char *const text = "p cnf 5 3\n-2 1 0\n-3 1 0\n-4 1 0\n";
	const double expected = 200;
	struct ct_random random = { 1 };
	struct feature_model *model;
	struct space *space;
	double counts[3][32] = { 0 };

	cr_assert_eq(feature_model_read(scratch_file("model.dimacs", text), &model, ERROR), 0);
	cr_assert_eq(space_compile(model, NULL, &space, ERROR), 0);
	for (int i = 0; i < 18 * expected; i++) {
		struct config_set set = { .space = space };

		for (size_t position = 0; position < COUNT_OF(counts); position++) {
			bool selected[WIDTH] = { 0 };

			memcpy(selected, config_set_draw(&set, &random), 5 * sizeof(*selected));
			counts[position][bits_of(selected)]++;
		}
		config_set_release(&set);
	}
	for (size_t position = 0; position < COUNT_OF(counts); position++) {
		double chi_squared = 0;

		for (unsigned bits = 0; bits < 32; bits++)
			if (bits & 1 || !(bits & 14))
				chi_squared += pow(counts[position][bits] - expected, 2) / expected;
		cr_expect_lt(chi_squared, 40.8);
	}
	space_free(space);
	feature_model_free(model);
}

Test(space, counts_up_to_the_limit_of_features)
{
	struct feature_model model = {
		.name = "wide",
		.features = xcalloc(COMPILE_FEATURES_MAX + 1, sizeof(*model.features)),
		.feature_count = COMPILE_FEATURES_MAX,
	};
	struct space *space;

	cr_assert_eq(space_compile(&model, NULL, &space, ERROR), 0);
	cr_expect_eq(space->count, 0x1p16000L);
	cr_expect_eq(config_set_pair_wise(&(struct config_set){ .space = space }, NULL, ERROR),
		     -E2BIG);
	space_free(space);
	model.feature_count++;
	cr_expect_eq(space_compile(&model, NULL, &space, ERROR), -E2BIG);
	expect_message("16001 features, and the limit is 16000");
	free(model.features);
}
