/* What results must have in common to be comparable. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* NULL is unknown, as in imported data. */
struct conditions {
	const char *metric; /* "cpi" or "cpu-time-per-work". */
	const char *host_type;
	const char *sharing; /* "cpu", "core" or "cache". */
};

/* With the metric and the sharing in lower case, however a file spelled them. */
struct conditions conditions_copy(const struct conditions *conditions);
void conditions_release(struct conditions *copy);

/* Whether each of them is unknown, or matches the text or glob in only, where NULL admits all. */
bool conditions_admit(const struct conditions *only, const struct conditions *conditions);

/* For a message: "metric cpi, host type Xeon and sharing unknown". The caller frees it. */
char *conditions_text(const struct conditions *conditions);

/* What is unknown agrees with anything, and letter case does not count. */
bool condition_differs(const char *a, const char *b);
bool conditions_agree(const struct conditions *a, const struct conditions *b);

/* Borrows from more what is unknown. */
void conditions_complete(struct conditions *known, const struct conditions *more);

/* An order in which only those that are spelt alike are equal. */
int conditions_compare(const struct conditions *a, const struct conditions *b);

/* With null for what is unknown. */
json_t *conditions_json(const struct conditions *conditions);
