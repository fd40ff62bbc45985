/* Text into which a configuration is filled, as docs/reference/configurations.md describes:
 * {{NAME}}, {{NAME?ON:OFF}} and {{*}}. where starts a message, and the caller frees
 * what is handed out. */
#pragma once

#include "user/variability/model/feature_model.h"

bool has_placeholder(const char *text);

int placeholders_fill(const struct feature_model *model, const bool *selected, const char *where,
		      const char *text, char **out, struct error *error);

/* Words end with NULL. Each stays one word whatever is filled in, except that one which has become
 * empty is dropped, and that {{*}} alone becomes a word for each selected feature. */
int placeholders_fill_words(const struct feature_model *model, const bool *selected,
			    const char *where, char *const *words, char ***out,
			    struct error *error);
