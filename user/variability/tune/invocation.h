/* How a configuration reaches a program: its commands, environment and file, with placeholders. */
#pragma once

#include <stdio.h>

#include "user/base/error.h"
#include "user/run/fingerprint.h"
#include "user/variability/model/feature_model.h"

/* Borrowed for as long as the recipe lives. All but the command may be NULL. */
struct recipe_options {
	char *const *command;
	const char *before, *after;   /* Lines, as words_split() takes them. */
	const char *const *variables; /* NAME=TEXT. */
	size_t variable_count;
	const char *template, *rendered; /* Paths: both or neither. */
};

/* A recipe, or one that is filled in. It owns its members, and those not asked for are NULL. */
struct recipe {
	const struct recipe_options *options;
	char **before, **command, **after, **variables;
	char *file;
};

/* Release *out even after an error. */
int recipe_read(const struct recipe_options *options, struct recipe *out, struct error *error);
int recipe_fill(const struct recipe *recipe, const struct feature_model *model,
		const bool *selected, struct recipe *out, struct error *error);
void recipe_release(struct recipe *recipe);

/* Adds the files that its commands and variables name. */
void recipe_fingerprint(const struct recipe *filled, struct fingerprint *fingerprint);

/* For a terminal, as a shell would take it. */
void recipe_print(const struct recipe *recipe, FILE *stream);
