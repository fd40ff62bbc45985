#include "user/views/report/axis.h"

#include <math.h>

/* The least of 1, 2 and 5 times a power of ten that is not below size. */
static double round_step(double size)
{
	const double power = pow(10, floor(log10(size))), lead = size / power;

	return power * (lead <= 1 ? 1 : lead <= 2 ? 2 : lead <= 5 ? 5 : 10);
}

struct axis axis_covering(double low, double high, int steps, enum unit unit)
{
	/* Values that hardly differ would get ticks that read alike. */
	const double least = fmax(fabs(low), fabs(high)) / 1e4;
	const double size = fmax(high / steps - low / steps, least);
	const double step = round_step(size > 1e-300 ? size : 1.0 / steps);
	const double first = floor(low / step);

	return (struct axis){ .low = first * step,
			      .step = step,
			      .steps = (int)fmax(1, ceil(high / step) - first),
			      .unit = unit };
}

struct axis axis_covering_decades(double low, double high)
{
	const double first = floor(log10(low)), decades = ceil(log10(high)) - first;
	struct axis axis =
		axis_covering(first, first + decades, (int)fmin(decades, 8), UNIT_NUMBER);

	axis.logarithmic = true;
	return axis;
}

double axis_percent(const struct axis *axis, double value)
{
	if (axis->logarithmic)
		value = log10(value);
	return (value / axis->step - axis->low / axis->step) * 100 / axis->steps;
}

static void put_label(FILE *page, const struct axis *axis, int tick)
{
	const double value = (round(axis->low / axis->step) + tick) * axis->step;

	if (axis->unit == UNIT_SECONDS)
		page_figure(page, value, axis->unit);
	else if (axis->unit == UNIT_PERCENT)
		fprintf(page, "%g%%", 100 * value);
	else
		fprintf(page, "%g", axis->logarithmic ? pow(10, value) : value);
	fputs("</text>\n", page);
}

void axis_draw_y(FILE *page, const struct axis *axis)
{
	for (int tick = 0; tick <= axis->steps; tick++) {
		const double y = 100 - 100.0 * tick / axis->steps;

		fprintf(page,
			"<line x2='100%%' y1='%.4g%%' y2='%.4g%%'/>"
			"<text class='y' x='-8' y='%.4g%%' dy='4'>",
			y, y, y);
		put_label(page, axis, tick);
	}
}

void axis_begin_x_tick(FILE *page, double percent, bool minor)
{
	fprintf(page,
		"<line y2='100%%' x1='%.2f%%' x2='%.2f%%'/>"
		"<text class='x%s' x='%.2f%%' y='100%%' dy='18'>",
		percent, percent, minor ? " minor" : "", percent);
}

void axis_draw_x(FILE *page, const struct axis *axis)
{
	for (int tick = 0; tick <= axis->steps; tick++) {
		axis_begin_x_tick(page, 100.0 * tick / axis->steps, tick % 2);
		put_label(page, axis, tick);
	}
}
