#include "user/variability/model/learner_scoring.h"

#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"

static bool anyone_takes(const struct evaluation *eval, const char *setting)
{
	for (size_t i = 0; i < eval->result_count; i++)
		if (ct_learner_setting(eval->results[i].learner, setting) != CT_NOT_FOUND)
			return true;
	return false;
}

int evaluation_set_learners(struct evaluation *eval, const char *names, const char *const *settings,
			    size_t count, struct error *error)
{
	char *const copy = xstrdup(names), *rest = copy;
	struct ct_error cause;
	int err;

	do
		err = ct_learner_find(strsep(&rest, ","),
				      &APPEND(eval->results, eval->result_count)->learner, &cause);
	while (!err && rest);
	free(copy);
	if (err)
		return fail(error, err, "%s", cause.message);
	for (size_t i = 0; !err && i < eval->result_count; i++) {
		struct learner_result *const result = &eval->results[i];

		/* A setting that no learner has goes to all, and the first refuses it. */
		result->settings = xcalloc(count + 1, sizeof(*result->settings));
		for (size_t j = 0, taken = 0; j < count; j++)
			if (ct_learner_setting(result->learner, settings[j]) != CT_NOT_FOUND ||
			    !anyone_takes(eval, settings[j]))
				result->settings[taken++] = settings[j];
		err = training_check(result->learner->name, result->settings, error);
	}
	return err;
}

/* A table of pairs names a workload in either role. */
static int find_groups(struct evaluation *eval, struct error *error)
{
	const struct table_file *const file = eval->training.data.file;
	int err;

	if (strcasecmp(eval->leave_out, "workload") || table_file_find(file, "workload") >= 0) {
		eval->group_count = 1;
		return table_file_require(file, eval->leave_out, &eval->groups[0], error);
	}
	eval->group_count = 2;
	err = table_file_require(file, "victim", &eval->groups[0], error);
	return err ? err : table_file_require(file, "aggressor", &eval->groups[1], error);
}

int evaluation_load(struct evaluation *eval, const char *path, struct error *error)
{
	struct dataset_rules test_rules = eval->training.rules;
	int err;

	eval->training.rules.text_column = eval->leave_out;
	err = training_load(&eval->training, path, error);
	if (err)
		return err;
	test_rules.training = &eval->training.data;
	if (eval->test_path)
		return training_read_other(eval->test_path, eval->training.features, &test_rules,
					   &eval->test, error);
	return eval->leave_out ? find_groups(eval, error) : 0;
}

static int validate(const struct evaluation *eval, struct learner_result *result)
{
	const struct ct_table *const table = eval->training.data.table;
	const struct ct_fit_options options =
		training_fit_options(&eval->training, result->learner->name, result->settings);
	struct ct_scores *const scores = &result->scores;

	if (eval->test_path)
		return ct_validate_test(table, eval->test.table, &options, scores, &result->error);
	if (eval->leave_out)
		return ct_validate_groups(table, eval->groups, eval->group_count, &options, scores,
					  &result->error);
	return ct_validate_folds(table, eval->folds, &options, scores, &result->error);
}

/* A fault of the table stops every learner with the same words, and is reported once. */
int evaluation_score(const struct evaluation *eval, struct learner_result *result,
		     struct error *error)
{
	const char *const name = eval->training.data.name, *const message = result->error.message;

	result->err = validate(eval, result);
	if (!result->err || (result > eval->results && !strcmp(message, result[-1].error.message)))
		return result->err;
	if (eval->test_path)
		return fail(error, result->err, "testing %s on %s: %s", name, eval->test.name,
			    message);
	return fail(error, result->err, "%s: %s", name, message);
}

void evaluation_release(struct evaluation *eval)
{
	for (size_t i = 0; i < eval->result_count; i++)
		free(eval->results[i].settings);
	free(eval->results);
	dataset_release(&eval->test);
	training_release(&eval->training);
}
