/* What top says of a tenant. One table drives the screen, its sorting, the tenant's page, the help
 * and the plain output, so a new column is one row there. */
#pragma once

#include "user/formats/rows.h"
#include "user/views/top/playback.h"

struct top_row {
	const struct observer *observer;
	const struct tenant_state *state;
	const struct reading *reading; /* The state's, or an earlier one for a history. */
	enum {
		LIMITED_UNKNOWN,
		LIMITED_NO,
		LIMITED_YES
	} limited; /* By protect. */
};

struct top_row top_row_of(const struct observer *observer, const struct tenant_state *state);
const struct blame *top_row_blame(struct top_row *row);

/* With any busiest process in place of its own remark: "host (make)". The caller frees it. */
char *top_tenant_label(const struct tenant_state *state);

/* Whether the tenant hardly wanted a CPU. */
bool top_is_slight(const struct reading *reading);

/* Which intervals a column is for. */
enum top_need {
	NEEDS_NOTHING,
	NEEDS_METRIC,
	NEEDS_CPI, /* Also shown with no metric, where its dashes say what is missing. */
	NEEDS_WORK,
	NEEDS_MODEL,
	NEEDS_MONITOR, /* An imported trace has no such figure. */
	NEEDS_LIVE,
};

struct top_column {
	struct column plain; /* Without a key, it is only for the screen. */
	const char *help;
	enum top_need need;
	enum count count; /* For a column that count_specs describes. */

	/* Exactly one of these is set, but for the trend, which has neither. */
	double (*number)(const struct top_column *column, const struct top_row *row);
	const char *(*text)(struct top_row *row); /* NULL is unknown. */

	unsigned width;      /* On screen, at least; 0 keeps it off the screen. */
	unsigned width_max;  /* If more than width, it takes a share of the room left. */
	unsigned importance; /* A narrow screen drops the lowest first. */
	double warning;      /* A number from here up stands out; 0 never does. */
	bool sortable;
	bool in_ms;        /* Seconds, which people are shown as milliseconds. */
	bool printed_last; /* In plain output, so that the others keep their positions. */
	bool per_work;     /* A ratio to the work done, in which slight tenants come last. */
	bool names;        /* It holds tenants' names, and needs no more room than the longest. */
};

/* Filled before main(), and not changed after. */
extern struct top_column top_columns[];
extern size_t top_column_count;

bool top_column_applies(const struct top_column *column, const struct playback *playback);

/* A narrow screen drops the lowest first, beginning with those that could show only dashes. */
unsigned top_column_importance(const struct top_column *column, enum metric metric);

/* The sortable column with this key or heading, in any letter case, or NULL. */
const struct top_column *top_column_named(const char *word);

/* Degradation, or without a metric the wait. The trend follows it, and the unharmed are in its
 * order. */
const struct top_column *top_column_of_harm(enum metric metric);

/* How the list marks a kind of baseline. */
const char *top_baseline_letter(enum baseline_kind baseline_kind);

/* A number as the screen shows it. The caller frees it. */
char *top_column_spell(const struct top_column *column, double value);

/* A numeric column's recent values as a sparkline, which the caller frees. peak may be NULL. */
char *top_column_history(const struct top_column *column, const struct top_row *row, size_t width,
			 double *peak);

struct top_order {
	const struct top_column *column; /* Numbers fall and texts rise; the unknown come last. */
	bool reversed;
	bool harmed_first; /* The most harmed, whatever the column says. */
};

void top_rows_sort(struct top_row *rows, size_t count, struct top_order order);
