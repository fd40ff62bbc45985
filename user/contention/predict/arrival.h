/* `predict --victim`: what happens to a newcomer, and to those already there. */
#pragma once

#include "user/base/error.h"
#include "user/cli/options.h"
#include "user/contention/predict/mix_model.h"

struct arrival_request {
	struct mix_model_source source;
	const char *victim;
	struct option_list aggressors; /* Each is a name, or a mix. */
	double limit;                  /* The most degradation that any may suffer, or NAN. */
};

/* Prints the prediction. Returns 1 if it is past the limit for any of them. */
int arrival_predict(const struct arrival_request *request, enum format format, struct error *error);
