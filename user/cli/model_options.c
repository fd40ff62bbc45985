#include "user/cli/predicting.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/error.h"
#include "user/contention/predict/predictor.h"

#define ERROR_MAX 0.1 /* As much as the degradation that counts as harm. */

int predicting_load(const struct predicting_flags *flags, const struct baselining_flags *baselining,
		    const struct trace_header *header, const struct trace_reader *subject,
		    struct baselines **out, struct error *error)
{
	const struct mix_model_source source = { .model = flags->model,
						 .store = baselining->store,
						 .host_type = header->host_type,
						 .mix_host_types = baselining->mix_host_types };
	struct predictor *predictor;
	char *metric;
	int err = baselining_load(baselining, header, subject, out, error);

	if (err)
		return err;
	if (!flags->model && !isnan(flags->error_max))
		return fail(error, -EINVAL, "--max-error is for a model; name one with --model");
	if (!flags->model)
		return 0;
	metric = trace_header_metric_name(header);
	err = predictor_open(&source, metric,
			     isnan(flags->error_max) ? ERROR_MAX : flags->error_max, &predictor,
			     error);
	free(metric);
	if (!err)
		baselines_set_predictor(*out, predictor);
	return err;
}
