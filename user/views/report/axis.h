/* The scale of a plot, with ticks on round numbers. Plots are SVG without a viewBox, and place
 * things by percentages, so that they stretch with the page while their text keeps its size. */
#pragma once

#include <stdbool.h>

#include "user/views/report/page.h"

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

/* One upright grid line, and an open <text> for its label. A narrow page hides a minor label. */
void axis_begin_x_tick(FILE *page, double percent, bool minor);
