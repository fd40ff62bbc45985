#include "user/contention/experiment/replay.h"

#include <stdlib.h>

#include "user/base/text.h"

int replay_prepare(struct trace_writer *writer, const struct trial_results_setup *setup,
		   struct error *error)
{
	char width[NUMBER_TEXT_SIZE];
	int err = trace_set(writer, "host_type", setup->conditions.host_type, error);

	if (!err)
		err = trace_set(writer, "sharing", setup->conditions.sharing, error);
	if (!err)
		err = trace_set(writer, "width", number_text(setup->width, width), error);
	return err;
}

bool replay_is_experiment(const struct trace_reader *reader)
{
	return trace_get(reader, "width");
}

static int read_setup(const struct trace_reader *reader, struct trial_results_setup *setup)
{
	const char *width = trace_get(reader, "width");

	setup->conditions = (struct conditions){
		.metric = metric_name(trace_header(reader)->metric),
		.host_type = trace_get(reader, "host_type"),
		.sharing = trace_get(reader, "sharing"),
	};
	if (!width || !setup->conditions.metric || !setup->conditions.sharing)
		return fail(setup->error, -EINVAL,
			    "%s: this trace holds no experiment; record one with profile -o or "
			    "corun -o",
			    setup->source);
	setup->width = (unsigned)strtoul(width, NULL, 10);
	return 0;
}

int replay_trace(const char *path, struct store *store, struct error *error)
{
	struct trial_results results = { .setup = { path, error, store, .force = true } };
	const struct interval *interval;
	struct trace_reader *reader = NULL;
	int err = trace_open(path, &reader, error);

	if (!err)
		err = read_setup(reader, &results.setup);
	if (!err)
		results.metric = trace_header(reader)->metric;
	while (!err && (err = trace_next(reader, &interval, error)) > 0)
		err = trial_results_add(&results, interval);
	if (!err && !results.saved)
		note(error, "%s: the experiment stopped before its first result", path);
	trace_close(reader);
	return err;
}
