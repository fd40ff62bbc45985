/* What a model can say of itself: its learner's account, and a summary of its training. */
#include <math.h>
#include <stdio.h>

#include "models/c_locale.h"
#include "models/choice.h"
#include "models/error.h"
#include "models/importance.h"
#include "models/json.h"
#include "models/rules.h"

static json_t *traits_of(const struct ct_input *input, size_t rows)
{
	bool yes_no = !input->levels, incomplete = false;

	for (size_t row = 0; row < rows; row++) {
		const double cell = input->cells[row];

		incomplete |= isnan(cell);
		yes_no &= isnan(cell) || cell == 0 || cell == 1;
	}
	return json_pack("{sb sb}", "yes_no", yes_no, "incomplete", incomplete);
}

int ct_model_summarise(struct ct_model *model, const struct ct_job *job, struct ct_error *error)
{
	const struct ct_data *const data = &job->data;
	int err;

	model->summary = json_pack("{sI s{}}", "rows", (json_int_t)data->rows, "traits");
	err = !model->summary;
	for (size_t i = 0; !err && i < data->input_count; i++)
		err = json_object_set_new(json_object_get(model->summary, "traits"),
					  data->inputs[i].name,
					  traits_of(&data->inputs[i], data->rows));
	return err || ct_importance(model, job, model->summary) ? ct_no_memory(error) : 0;
}

/* The caller frees *account, also after an error. */
static int learner_account(const struct ct_model *model, json_t **account)
{
	locale_t previous;
	int err;

	*account = json_pack("{ss ss}", "learner", ct_model_learner(model), "target",
			     ct_model_target(model));
	if (!*account || !model->learner->explain)
		return *account ? 0 : -ENOMEM;
	previous = ct_locale_enter(); /* Learners put numbers in their text. */
	err = model->learner->explain(model->state, model->columns, *account);
	ct_locale_leave(previous);
	return err;
}

bool ct_model_choice(const struct ct_model *model, char choice[CT_CHOICE_SIZE])
{
	json_t *account = NULL;
	const char *chosen = "";

	/* The others have no choice to tell, and the account of a large tree is costly. */
	if (model->learner == &ct_auto)
		learner_account(model, &account);
	json_unpack(account, "{s{ss}}", "facts", "chosen", &chosen);
	snprintf(choice, CT_CHOICE_SIZE, "%s", chosen);
	json_decref(account);
	return *choice;
}

int ct_model_explain(const struct ct_model *model, char **json, struct ct_error *error)
{
	json_t *explanation;
	int err;

	if (json)
		*json = NULL;
	if (!model || !json)
		return ct_null_argument(error);
	err = learner_account(model, &explanation);
	if (!err && model->summary) {
		err = json_object_update_new(explanation, json_deep_copy(model->summary));
		json_object_del(explanation, "traits");
	}
	if (!err && json_object_get(explanation, "tree"))
		err = ct_rules_add(explanation, json_object_get(model->summary, "traits"));
	*json = err ? NULL : ct_json_write(explanation);
	json_decref(explanation);
	if (err == -ERANGE)
		return ct_fail(error, err,
			       "a coefficient overflows; train on columns in other units");
	return *json ? 0 : ct_no_memory(error);
}
