#include "user/variability/tune/runner.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "models/stats.h"
#include "user/base/memory.h"

#define FAILED_TRIALS_MAX 3

/* FNV-1a, with the text's end as a byte of it. NULL is as the empty text. */
static uint64_t digest_text(uint64_t digest, const char *text)
{
	const char *at = text ? text : "";

	do
		digest = (digest ^ (unsigned char)*at) * UINT64_C(0x100000001b3);
	while (*at++);
	return digest;
}

char *setup_digest(const struct invocation *invocation, const struct measurer_options *measurer)
{
	char *const *const lists[] = { invocation->before, invocation->command, invocation->after,
				       invocation->variables };
	const char *const texts[] = { invocation->file, measurer->tenant, measurer->pattern };
	uint64_t digest = UINT64_C(0xcbf29ce484222325);

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		for (char *const *word = lists[i]; word && *word; word++)
			digest = digest_text(digest, *word);
		digest = digest_text(digest, "\n");
	}
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		digest = digest_text(digest, texts[i]);
	/* The letter keeps a spreadsheet from taking it for a number. */
	return xasprintf("s%08" PRIx32, (uint32_t)(digest ^ digest >> 32));
}

static bool is_outcome(int err)
{
	return err == -ECHILD || err == -ETIMEDOUT || err == -EBADMSG;
}

/* children[0] is the new child, and children[1] one that lingers, or NULL. */
static int run_untimed(struct child_spec spec, enum setting setting, struct child *children[2],
		       struct error *error)
{
	char *const name = xasprintf("%s: %s", spec.name, setting_name(error, setting));
	int result;

	spec.name = name;
	result = child_start(NULL, &spec, &children[0], error);
	if (!result)
		result = child_wait(children, 2, INT64_MAX, error);
	free(name);
	return MIN(result, 0);
}

/* A server that the command before has started lives until the command after has ended. That one
 * tidies up, so it follows a failure too. */
static int run_once(const struct runner *runner, const struct invocation *filled, const char *name,
		    double *value)
{
	const struct child_spec common = { .name = name,
					   .variables = filled->variables,
					   .limit_ns = runner->limit_ns };
	struct child_spec before = common, command = common, after = common;
	struct child *children[] = { NULL, NULL, NULL }; /* After, before, and none. */
	int err = rendered_file_write(runner->rendered, filled->file);

	if (err)
		return err;
	before.command = filled->before;
	before.lingers = true;
	command.command = filled->command;
	after.command = filled->after;
	if (before.command)
		err = run_untimed(before, SETTING_BEFORE, &children[1], runner->error);
	if (!err)
		err = measurer_run(&runner->measurer, command, children[1], value);
	if (after.command && err != -EINTR) {
		const int after_err =
			run_untimed(after, SETTING_AFTER, &children[0], runner->error);

		if (after_err && (!err || !is_outcome(after_err)))
			err = after_err;
	}
	child_stop(children[0], runner->error);
	child_stop(children[1], runner->error);
	/* With another file than the rendered one, the run says nothing of its configuration. */
	if ((!err || is_outcome(err)) && rendered_file_check(runner->rendered))
		return -EBUSY;
	return err;
}

int runner_measure(const struct runner *runner, const char *name, const bool *selected,
		   size_t repeats, struct run_result *out)
{
	double *const values = xcalloc(repeats, sizeof(*values));
	struct invocation filled;
	int err = invocation_fill(&runner->invocation, runner->model, selected, &filled,
				  runner->error);

	if (!err)
		invocation_fingerprint(&filled, runner->fingerprint);
	for (size_t i = 0; i < repeats && !err; i++)
		err = run_once(runner, &filled, name, &values[i]);
	fingerprint_drop_outputs(runner->fingerprint, runner->error);
	if (err)
		*out = (struct run_result){ err == -ETIMEDOUT ? OUTCOME_HUNG : OUTCOME_FAILED,
					    NAN };
	else
		*out = (struct run_result){ OUTCOME_OK, ct_median(values, repeats) };
	invocation_release(&filled);
	free(values);
	if (!is_outcome(err))
		return err;
	error_to_warning(runner->error);
	return 0;
}

enum compared {
	SIDE_WINNER,
	SIDE_DEFAULT,
	SIDES,
};

void plainest_configuration(const struct space *space, bool *selected)
{
	const size_t count = space->model->feature_count;
	double *const weights = xcalloc(count, sizeof(*weights));

	for (size_t i = 0; i < count; i++) /* The fractions add up to less than one feature. */
		weights[i] = 1 + (double)i / ((double)count * (double)count);
	space_lightest(space, weights, selected);
	free(weights);
}

int comparison_run(const struct runner *runner, const bool *winner, const bool *standard,
		   size_t trials, struct comparison *out)
{
	static const char *const names[SIDES] = { "the winner", "the default" };
	const bool *const configurations[SIDES] = { winner, standard };
	double values[SIDES][TRIALS_MAX];
	size_t count = 0;

	for (size_t failed = 0; count < trials && failed < FAILED_TRIALS_MAX;) {
		struct run_result result = { OUTCOME_OK, NAN };

		/* Each goes first in every other trial, so a steady drift favours neither. */
		for (size_t turn = 0; turn < SIDES && result.outcome == OUTCOME_OK; turn++) {
			const size_t side = (count + turn) % SIDES;
			const int err = runner_measure(runner, names[side], configurations[side], 1,
						       &result);

			if (err)
				return err;
			values[side][count] = result.value;
		}
		if (result.outcome == OUTCOME_OK)
			count++;
		else
			failed++;
	}
	out->trials = count;
	out->change =
		trials_change(values[SIDE_WINNER], values[SIDE_DEFAULT], count, &out->relative);
	out->winner = ct_median(values[SIDE_WINNER], count);
	out->standard = ct_median(values[SIDE_DEFAULT], count);
	return 0;
}
