/* How a configuration reaches a program: its commands, environment and file, with placeholders. */
#pragma once

#include "user/run/fingerprint.h"
#include "user/variability/model/feature_model.h"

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
