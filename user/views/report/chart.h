/* One quantity over a span of time, in a fixed number of columns however long the span is. */
#pragma once

#include "user/trace/trace.h"
#include "user/views/report/page.h"

#define CHART_COLUMNS 360

/* A weighted mean, which starts as all zeros. */
struct mean {
	double sum, weight, peak;
};

struct weighted {
	double value, weight;
};

/* Ignores what is unknown or has no weight. */
void mean_add(struct mean *mean, struct weighted item);
double mean_value(const struct mean *mean); /* NAN if nothing was added. */

struct chart {
	struct mean columns[CHART_COLUMNS];
};

/* Shares the item among the columns that the interval overlaps. */
void chart_add(struct chart *chart, struct span span, const struct interval *interval,
	       struct weighted item);

struct plot {
	const char *title, *note;
	const char *tone; /* A class of the page's style. */
	enum unit unit;
};

/* Draws nothing if the chart is empty. */
void chart_draw(FILE *page, const struct chart *chart, struct span span, const struct plot *plot);

/* Where the span starts, as an entry of a <dl>. The plots' clock keeps that time's zone. */
void chart_put_start(FILE *page, struct span span);
