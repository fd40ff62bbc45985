/* The prediction for one configuration, given as a list of selected features. */
#pragma once

#include <jansson.h>

#include "user/variability/model/prediction.h"

struct selection {
	/* The caller sets these, and lends them. */
	const struct feature_model *features;
	const struct ct_model *model;
	double coverage; /* NAN asks for no range. */

	bool *selected;
	double predicted;
	struct ct_range range;
	json_t *rule;     /* The one of ct_model_explain() that applies, or NULL. */
	json_t *unvaried; /* As unvaried_warn() gives them. */
};

/* where names the list in a message. Release the selection even after an error. */
int selection_predict(struct selection *selection, const char *where, const char *list,
		      struct error *error);
void selection_release(struct selection *selection);
