/* A perceptron with one hidden layer, as in Cheng et al. 2016. It uses no function of libm that may
 * round differently from one machine to the next. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "models/data.h"
#include "models/encoding.h"
#include "models/error.h"
#include "models/json.h"
#include "models/random.h"
#include "models/stats.h"

#define HIDDEN_MAX 256
/* A small table gets smaller batches, so that an epoch still has this many steps. */
#define STEPS_MIN 16
#define BATCH_MAX 64
#define CELLS_PER_LINE 8
/* How much of its two running means Adam (Kingma and Ba 2015) keeps at each step. */
#define KEEP_MEAN 0.9
#define KEEP_SQUARE 0.99
#define WIDTH_MAX 1000

enum {
	HIDDEN,
	EPOCHS,
	RATE, /* Of the first step. It falls evenly to 0. */
	DECAY /* The penalty on squared weights, against the sum of squared errors. */
};

struct network {
	struct ct_encoding encoding;
	size_t hidden;
	double mean, deviation; /* Of the target, which is learned in standard units. */
	/* A row of `hidden` for each term, one for the units' biases and one for their weights in
	 * the output; then the output's bias. */
	double *weights;
};

static size_t weight_count(const struct network *network)
{
	return (network->encoding.width + 2) * network->hidden + 1;
}

/* One row's way through the network. */
struct forward_pass {
	double outputs[HIDDEN_MAX], slopes[HIDDEN_MAX];
};

struct trainer {
	struct network *network;
	const struct ct_data *data;       /* Interleaved. */
	double *inputs;                   /* The terms of the row in hand. */
	double *gradient, *mean, *square; /* One a weight. */
	double mean_start, square_start;  /* The share that the initial zeros still have in each. */
};

/* In pairs, which compilers turn into vector instructions without being asked. */
static inline void add_scaled(double *restrict sums, const double *restrict values, double factor,
			      size_t count)
{
	for (size_t i = 0; i + 1 < count; i += 2) {
		sums[i] += factor * values[i];
		sums[i + 1] += factor * values[i + 1];
	}
	if (count % 2)
		sums[count - 1] += factor * values[count - 1];
}

static double *weights_of(const struct network *network, size_t row)
{
	return &network->weights[row * network->hidden];
}

/* Turns the units' weighted sums into their outputs, and returns the network's. A unit is a smooth
 * rectifier, (x + sqrt(x^2 + 1)) / 2, so that a trend goes on beyond the rows that were seen. */
static double activate(const struct network *network, struct forward_pass *pass)
{
	const double *const biases = weights_of(network, network->encoding.width);
	const double *const weights = biases + network->hidden;
	double sum = weights[network->hidden];

	for (size_t unit = 0; unit < network->hidden; unit++) {
		const double x = pass->outputs[unit] + biases[unit], root = sqrt(x * x + 1);

		pass->outputs[unit] = (x + root) / 2;
		pass->slopes[unit] = weights[unit] * pass->outputs[unit] / root;
		sum += weights[unit] * pass->outputs[unit];
	}
	return sum;
}

/* In standard units. inputs, unless NULL, receives the row's terms. */
static double forward(const struct network *network, const struct ct_data *data, size_t row,
		      double *inputs, struct forward_pass *pass)
{
	memset(pass->outputs, 0, network->hidden * sizeof(*pass->outputs));
	for (size_t i = 0; i < network->encoding.width; i++) {
		const double input = ct_encode(&network->encoding.terms[i], data, row);

		add_scaled(pass->outputs, weights_of(network, i), input, network->hidden);
		if (inputs)
			inputs[i] = input;
	}
	return activate(network, pass);
}

static void add_gradient(const struct trainer *trainer, size_t row)
{
	const struct network *const network = trainer->network;
	const size_t width = network->encoding.width, hidden = network->hidden;
	/* Training amplifies rounding. Without its last bits, a target gives the same network in
	 * any unit and from any origin. */
	const float target =
		(float)((trainer->data->target[row] - network->mean) / network->deviation);
	struct forward_pass pass;
	const double miss = forward(network, trainer->data, row, trainer->inputs, &pass) - target;
	double *gradient = trainer->gradient;

	for (size_t i = 0; i < width; i++, gradient += hidden)
		add_scaled(gradient, pass.slopes, miss * trainer->inputs[i], hidden);
	add_scaled(gradient, pass.slopes, miss, hidden);
	add_scaled(gradient + hidden, pass.outputs, miss, hidden);
	gradient[2 * hidden] += miss;
}

/* Adds the penalty's gradient, which spares the biases, then takes one step of Adam. */
static void step(struct trainer *trainer, double rate, double decay)
{
	const struct network *const network = trainer->network;
	const size_t hidden = network->hidden, width = network->encoding.width;
	const size_t size = weight_count(network);

	add_scaled(trainer->gradient, network->weights, decay, width * hidden);
	add_scaled(&trainer->gradient[(width + 1) * hidden], weights_of(network, width + 1), decay,
		   hidden);
	trainer->mean_start *= KEEP_MEAN;
	trainer->square_start *= KEEP_SQUARE;
	rate *= sqrt(1 - trainer->square_start) / (1 - trainer->mean_start);
	for (size_t i = 0; i < size; i++) {
		const double gradient = trainer->gradient[i];

		trainer->mean[i] += (1 - KEEP_MEAN) * (gradient - trainer->mean[i]);
		trainer->square[i] +=
			(1 - KEEP_SQUARE) * (gradient * gradient - trainer->square[i]);
		network->weights[i] -= rate * trainer->mean[i] / (sqrt(trainer->square[i]) + 1e-8);
		trainer->gradient[i] = 0;
	}
}

/* Each unit starts with a sum of about unit variance, and with no say in the output. */
static void initialise(const struct network *network, struct ct_random *random)
{
	const size_t rows = network->encoding.width + 1;
	const double reach = sqrt(3 / (double)rows);

	for (size_t i = 0; i < rows * network->hidden; i++)
		network->weights[i] = reach * (2 * ct_random_unit(random) - 1);
}

/* A copy in which each row's cells lie together, target first, since rows are visited at random.
 * Row r is at index r * (input_count + 1) of its columns. The caller frees it; NULL if memory ran
 * out. */
static struct ct_data *interleave(const struct ct_data *data)
{
	const size_t count = data->input_count, stride = count + 1;
	struct ct_data *const copy = malloc(sizeof(*copy) + count * sizeof(struct ct_input) +
					    stride * data->rows * sizeof(double));
	struct ct_input *inputs;
	double *cells;

	if (!copy)
		return NULL;
	inputs = (struct ct_input *)(copy + 1);
	cells = (double *)(inputs + count);
	*copy = (struct ct_data){
		.rows = data->rows, .input_count = count, .inputs = inputs, .target = cells
	};
	for (size_t i = 0; i < count; i++)
		inputs[i] = (struct ct_input){ .cells = cells + 1 + i };
	for (size_t row = 0; row < data->rows; row++) {
		*cells++ = data->target[row];
		for (size_t i = 0; i < count; i++)
			*cells++ = data->inputs[i].cells[row];
	}
	return copy;
}

static void prefetch(const struct ct_data *interleaved, size_t index)
{
	for (size_t i = 0; i <= interleaved->input_count; i += CELLS_PER_LINE)
		__builtin_prefetch(&interleaved->target[index + i]);
	__builtin_prefetch(&interleaved->target[index + interleaved->input_count]);
}

static void descend(struct trainer *trainer, const struct ct_job *job, uint32_t *order)
{
	const size_t rows = trainer->data->rows, stride = trainer->data->input_count + 1;
	const size_t steps = (size_t)fmax(fmin(STEPS_MIN, (double)rows), (double)rows / BATCH_MAX);
	struct ct_random random = ct_random_stream(job->seed, 0);
	const size_t epochs = (size_t)job->settings[EPOCHS];
	const double total = (double)epochs * (double)steps;
	double left = total;

	initialise(trainer->network, &random);
	for (size_t epoch = 0; epoch < epochs; epoch++) {
		ct_random_shuffle(&random, order, rows);
		for (size_t batch = 1, i = 0; batch <= steps; batch++) {
			for (; i < batch * rows / steps; i++) {
				if (i + 1 < rows)
					prefetch(trainer->data, order[i + 1] * stride);
				add_gradient(trainer, order[i] * stride);
			}
			step(trainer, job->settings[RATE] * left-- / total,
			     job->settings[DECAY] / (double)steps);
		}
	}
}

/* Fills a network that has its encoding and `hidden`. Returns 0 or -ENOMEM. */
static int train(struct network *network, const struct ct_job *job)
{
	const struct ct_data *const data = &job->data;
	const size_t size = weight_count(network);
	double *const scratch = calloc(3 * size + network->encoding.width, sizeof(*scratch));
	uint32_t *const order = ct_rows_in_order(data->rows);
	struct ct_data *const interleaved = interleave(data);
	int err;

	network->weights = calloc(size, sizeof(*network->weights));
	network->mean = ct_mean(data->target, data->rows);
	network->deviation = data->rows > 1 ? sqrt(ct_variance(data->target, data->rows)) : 0;
	err = scratch && order && interleaved && network->weights ? 0 : -ENOMEM;
	if (!err && network->deviation > 0 && network->encoding.width) {
		struct trainer trainer = { .network = network,
					   .data = interleaved,
					   .gradient = scratch,
					   .mean = scratch + size,
					   .square = scratch + 2 * size,
					   .inputs = scratch + 3 * size,
					   .mean_start = 1,
					   .square_start = 1 };

		descend(&trainer, job, order);
	}
	free(scratch);
	free(order);
	free(interleaved);
	return err;
}

static int fit(const struct ct_job *job, void **state, struct ct_error *error)
{
	const int err = ct_encoded_fit(&job->data, WIDTH_MAX, sizeof(struct network), state, error);
	struct network *const network = *state;

	if (err)
		return err;
	network->hidden = (size_t)job->settings[HIDDEN];
	return train(network, job) ? ct_no_memory(error) : 0;
}

static void predict(const void *state, const struct ct_data *data, double *predicted)
{
	const struct network *const network = state;
	struct forward_pass pass;

	for (size_t row = 0; row < data->rows; row++)
		predicted[row] = network->mean +
				 network->deviation * forward(network, data, row, NULL, &pass);
}

static json_t *save(const void *state)
{
	const struct network *const network = state;
	json_t *const weights = ct_json_save_numbers(network->weights, weight_count(network));

	return json_pack("{sosisfsfso}", "terms", ct_encoding_save(&network->encoding), "hidden",
			 (int)network->hidden, "mean", network->mean, "deviation",
			 network->deviation, "weights", weights);
}

static int load_weights(const json_t *weights, struct network *network)
{
	const size_t size = weight_count(network);

	if (json_array_size(weights) != size)
		return -EBADMSG;
	network->weights = calloc(size, sizeof(*network->weights));
	if (!network->weights)
		return -ENOMEM;
	return ct_json_load_numbers(weights, network->weights, size) ? 0 : -EBADMSG;
}

static int load(json_t *json, const struct ct_table *columns, void **state)
{
	const int err = ct_encoded_load(json, columns, sizeof(struct network), state);
	struct network *const network = *state;
	json_t *weights;
	json_int_t hidden;

	if (err)
		return err;
	if (json_unpack(json, "{sIsFsFso}", "hidden", &hidden, "mean", &network->mean, "deviation",
			&network->deviation, "weights", &weights) ||
	    hidden < 1 || hidden > HIDDEN_MAX)
		return -EBADMSG;
	network->hidden = (size_t)hidden;
	return load_weights(weights, network);
}

static int explain(const void *state, const struct ct_table *columns, json_t *explanation)
{
	const struct network *const network = state;
	json_t *const facts = json_pack("{sisi}", "hidden_units", (int)network->hidden, "weights",
					(int)weight_count(network));

	(void)columns;
	return json_object_set_new(explanation, "facts", facts) ? -ENOMEM : 0;
}

static void release(void *state)
{
	struct network *const network = state;

	if (!network)
		return;
	free(network->encoding.terms);
	free(network->weights);
	free(network);
}

const struct ct_learner ct_mlp = {
	.name = "mlp",
	.settings = {
		[HIDDEN] = { "hidden", .fallback = 16, .min = 1, .max = HIDDEN_MAX },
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
