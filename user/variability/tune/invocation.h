/* How a configuration reaches a program: its commands, environment and file, with placeholders. */
#pragma once

#include "user/run/fingerprint.h"
#include "user/variability/model/feature_model.h"

/* Text into which a configuration is filled, as docs/reference/configurations.md describes:
 * {{NAME}}, {{NAME?ON:OFF}} and {{*}}. where starts a message, and the caller frees
 * what is handed out. */
bool has_placeholder(const char *text);

int placeholders_fill(const struct feature_model *model, const bool *selected, const char *where,
		      const char *text, char **out, struct error *error);

/* Words end with NULL. Each stays one word whatever is filled in, except that one which has become
 * empty is dropped, and that {{*}} alone becomes a word for each selected feature. */
int placeholders_fill_words(const struct feature_model *model, const bool *selected,
			    const char *where, char *const *words, char ***out,
			    struct error *error);

/* Borrowed for as long as the invocation lives. All but the command may be NULL. */
struct invocation_options {
	char *const *command;
	const char *before, *after;   /* Lines, as words_split() takes them. */
	const char *const *variables; /* NAME=TEXT. */
	size_t variable_count;
	const char *template, *rendered; /* Paths: both or neither. */
};

/* As given, or filled in. It owns its members, and those not asked for are NULL. */
struct invocation {
	const struct invocation_options *options;
	char **before, **command, **after, **variables;
	char *file;
};

/* Release *out even after an error. */
int invocation_read(const struct invocation_options *options, struct invocation *out,
		    struct error *error);
int invocation_fill(const struct invocation *invocation, const struct feature_model *model,
		    const bool *selected, struct invocation *out, struct error *error);
void invocation_release(struct invocation *invocation);

/* Adds the files that its commands and variables name. */
void invocation_fingerprint(const struct invocation *filled, struct fingerprint *fingerprint);
