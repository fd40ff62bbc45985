/* A multilayer perceptron, as in Cheng et al. 2016. */
#include <stdlib.h>

#include "models/error.h"
#include "models/json.h"
#include "models/network.h"

#define WIDTH_MAX 1000

enum {
	HIDDEN,
	EPOCHS,
	RATE,
	DECAY
};

static int fit(const struct ct_job *job, void **state, struct ct_error *error)
{
	const struct ct_schedule schedule = { .epochs = (size_t)job->settings[EPOCHS],
					      .rate = job->settings[RATE],
					      .decay = job->settings[DECAY],
					      .seed = job->seed };
	const int err =
		ct_encoded_fit(&job->data, WIDTH_MAX, sizeof(struct ct_network), state, error);
	struct ct_network *const network = *state;

	if (err)
		return err;
	network->hidden = (size_t)job->settings[HIDDEN];
	return ct_network_train(network, &job->data, &schedule) ? ct_no_memory(error) : 0;
}

static void predict(const void *state, const struct ct_data *data, double *predicted)
{
	for (size_t row = 0; row < data->rows; row++)
		predicted[row] = ct_network_predict(state, data, row);
}

static json_t *save(const void *state)
{
	const struct ct_network *const network = state;
	json_t *const weights = ct_json_save_numbers(network->weights, ct_network_size(network));

	return json_pack("{sosisfsfso}", "terms", ct_encoding_save(&network->encoding), "hidden",
			 (int)network->hidden, "mean", network->mean, "deviation",
			 network->deviation, "weights", weights);
}

static int load_weights(const json_t *weights, struct ct_network *network)
{
	const size_t size = ct_network_size(network);

	if (json_array_size(weights) != size)
		return -EBADMSG;
	network->weights = calloc(size, sizeof(*network->weights));
	if (!network->weights)
		return -ENOMEM;
	return ct_json_load_numbers(weights, network->weights, size) ? 0 : -EBADMSG;
}

static int load(json_t *json, const struct ct_table *columns, void **state)
{
	const int err = ct_encoded_load(json, columns, sizeof(struct ct_network), state);
	struct ct_network *const network = *state;
	json_t *weights;
	json_int_t hidden;

	if (err)
		return err;
	if (json_unpack(json, "{sIsFsFso}", "hidden", &hidden, "mean", &network->mean, "deviation",
			&network->deviation, "weights", &weights) ||
	    hidden < 1 || hidden > CT_HIDDEN_MAX)
		return -EBADMSG;
	network->hidden = (size_t)hidden;
	return load_weights(weights, network);
}

static int explain(const void *state, const struct ct_table *columns, json_t *explanation)
{
	const struct ct_network *const network = state;
	json_t *const facts = json_pack("{sisi}", "hidden_units", (int)network->hidden, "weights",
					(int)ct_network_size(network));

	(void)columns;
	return json_object_set_new(explanation, "facts", facts) ? -ENOMEM : 0;
}

static void release(void *state)
{
	struct ct_network *const network = state;

	if (!network)
		return;
	free(network->encoding.terms);
	free(network->weights);
	free(network);
}

const struct ct_learner ct_mlp = {
	.name = "mlp",
	.settings = {
		[HIDDEN] = { "hidden", .fallback = 16, .min = 1, .max = CT_HIDDEN_MAX },
		[EPOCHS] = { "epochs", .fallback = 200, .min = 1, .max = 100000 },
		[RATE] = { "rate", .fallback = 0.02, .min = 1e-6, .max = 1, .fractional = true },
		[DECAY] = { "decay", .fallback = 0.1, .min = 0, .max = 1e6, .fractional = true },
	},
	.fit = fit,
	.predict = predict,
	.save = save,
	.load = load,
	.explain = explain,
	.free = release,
};
