#include "user/cli/baseline_options.h"

#include <math.h>
#include <stdlib.h>

#include "user/contention/predict/predictor.h"

#define ERROR_MAX 0.1 /* As much as the degradation that counts as harm. */

int model_options_load(const struct model_options *options, const struct baseline_sources *sources,
		       const struct trace_header *header, const struct trace_reader *subject,
		       struct baselines **out, struct error *error)
{
	const struct mix_model_source source = { .model = options->model,
						 .store = sources->store,
						 .host_type = header->host_type,
						 .mix_host_types = sources->mix_host_types };
	struct predictor *predictor;
	char *metric;
	int err = baseline_sources_load(sources, header, subject, out, error);

	if (err)
		return err;
	if (!options->model && !isnan(options->error_max))
		return fail(error, -EINVAL, "--max-error is for a model; name one with --model");
	if (!options->model)
		return 0;
	metric = trace_header_metric_name(header);
	err = predictor_open(&source, metric,
			     isnan(options->error_max) ? ERROR_MAX : options->error_max, &predictor,
			     error);
	free(metric);
	if (!err)
		baselines_set_predictor(*out, predictor);
	return err;
}
