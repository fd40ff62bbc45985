/* Plots: their axes, and one quantity over a span of time. */
#pragma once

#include <stdbool.h>

#include "user/trace/trace.h"
#include "user/views/report/page.h"

#define CHART_COLUMNS 360

/* The scale of a plot, with ticks on round numbers. Plots are SVG without a viewBox, and place
 * things by percentages, so that they stretch with the page while their text keeps its size. */
struct axis {
	double low, step;
	int steps;
	enum unit unit;
	bool logarithmic; /* Then low and step are powers of ten. */
};

/* Covers low to high, which are finite, in about so many steps. */
struct axis axis_covering(double low, double high, int steps, enum unit unit);
struct axis axis_covering_decades(double low, double high); /* Both are above 0. */

/* From 0 at its low end to 100 at its high end. */
double axis_percent(const struct axis *axis, double value);

/* Grid lines, with their labels to the left of the <svg> or below it. */
void axis_draw_y(FILE *page, const struct axis *axis);
void axis_draw_x(FILE *page, const struct axis *axis);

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

/* It has a fixed number of columns, however long the span is. */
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
