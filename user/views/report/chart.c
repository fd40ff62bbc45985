#include "user/views/report/chart.h"

#include <math.h>

#include "user/base/clock.h"
#include "user/base/memory.h"

#define HEIGHT 80 /* In pixels, and in the units of the paths. */
#define TICKS_MAX 9
#define DAY 86400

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

/* One upright grid line, and an open <text> for its label. A narrow page hides a minor label. */
static void begin_x_tick(FILE *page, double percent, bool minor)
{
	fprintf(page,
		"<line y2='100%%' x1='%.2f%%' x2='%.2f%%'/>"
		"<text class='x%s' x='%.2f%%' y='100%%' dy='18'>",
		percent, percent, minor ? " minor" : "", percent);
}

void axis_draw_x(FILE *page, const struct axis *axis)
{
	for (int tick = 0; tick <= axis->steps; tick++) {
		begin_x_tick(page, 100.0 * tick / axis->steps, tick % 2);
		put_label(page, axis, tick);
	}
}

void mean_add(struct mean *mean, struct weighted item)
{
	if (!isfinite(item.value * item.weight) || item.weight <= 0)
		return;
	mean->peak = mean->weight ? fmax(mean->peak, item.value) : item.value;
	mean->sum += item.value * item.weight;
	mean->weight += item.weight;
}

double mean_value(const struct mean *mean)
{
	return mean->weight ? mean->sum / mean->weight : NAN;
}

static double length_of(struct span span)
{
	return fmax(seconds_of(span.to_ns) - seconds_of(span.from_ns), 1e-3);
}

void chart_add(struct chart *chart, struct span span, const struct interval *interval,
	       struct weighted item)
{
	const double scale = CHART_COLUMNS / length_of(span);
	const double from = (seconds_of(interval->start_ns) - seconds_of(span.from_ns)) * scale;
	const double width = seconds_of(interval->duration_ns) * scale;
	const int first = (int)fmin(fmax(from, 0), CHART_COLUMNS);

	for (int column = first; column < CHART_COLUMNS && column < from + width; column++) {
		const double share = (fmin(from + width, column + 1) - fmax(from, column)) / width;

		/* A sliver that rounding made would lend its peak to the next column. */
		if (share > 1e-4)
			mean_add(&chart->columns[column],
				 (struct weighted){ item.value, item.weight * share });
	}
}

static bool is_dated(struct span span)
{
	return seconds_of(span.from_ns) >= SECONDS_DATED;
}

static struct tm local_start(struct span span)
{
	const time_t start = span.from_ns / NS_PER_S;
	struct tm time;

	localtime_r(&start, &time);
	return time;
}

void chart_put_start(FILE *page, struct span span)
{
	const struct tm start = local_start(span);
	char text[64];

	strftime(text, sizeof(text), "%F %T %z", &start);
	page_fact(page, "Start", is_dated(span) ? text : NULL);
}

static double tick_step(double seconds)
{
	static const double steps[] = { 0.1, 0.2, 0.5, 1,   2,    5,    10,   15,    30,    60,
					120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200 };

	for (size_t i = 0; i < COUNT_OF(steps); i++)
		if (seconds <= steps[i] * TICKS_MAX)
			return steps[i];
	return DAY * ceil(seconds / DAY / TICKS_MAX);
}

static void put_clock(FILE *page, double seconds, double step)
{
	const int64_t tenths = llround(10 * seconds);
	const time_t whole = tenths / 10;
	struct tm time;
	char text[32];

	gmtime_r(&whole, &time);
	if (step >= 60 && whole % DAY == 0)
		strftime(text, sizeof(text), "%b %d", &time);
	else
		strftime(text, sizeof(text), step >= 60 ? "%R" : "%T", &time);
	fputs(text, page);
	if (step < 1)
		fprintf(page, ".%d", (int)(tenths % 10));
}

static void put_elapsed(FILE *page, double seconds, double step)
{
	if (step >= 3600)
		fprintf(page, "%g h", seconds / 3600);
	else if (step >= 60)
		fprintf(page, "%g min", seconds / 60);
	else
		fprintf(page, "%g s", seconds);
}

static void draw_ticks(FILE *page, struct span span)
{
	const double length = length_of(span), step = tick_step(length);
	const double from =
		seconds_of(span.from_ns) + (is_dated(span) ? local_start(span).tm_gmtoff : 0);

	for (int64_t tick = (int64_t)ceil(from / step); tick * step <= from + length; tick++) {
		begin_x_tick(page, 100 * (tick * step - from) / length, tick % 2);
		if (is_dated(span))
			put_clock(page, tick * step, step);
		else
			put_elapsed(page, tick * step, step);
		fputs("</text>\n", page);
	}
}

static double depth_of(const struct axis *axis, double value)
{
	return round(HEIGHT * (1 - fmin(axis_percent(axis, value), 100) / 100));
}

/* Steps through the columns from first up to end, from wherever the pen is. */
static void put_steps(FILE *page, const double *depths, int first, int end)
{
	for (int column = first; column < end; column++)
		if (column + 1 == end || depths[column + 1] != depths[column])
			fprintf(page, "V%gH%d", depths[column], column + 1);
}

/* Columns that hold nothing stay blank. */
static void draw_path(FILE *page, const struct chart *chart, const struct axis *axis, bool peaks)
{
	const struct mean *const columns = chart->columns;
	const double zero = depth_of(axis, 0);
	double depths[CHART_COLUMNS];

	fprintf(page, "<path class='%s' d='", peaks ? "peak" : "mean");
	for (int first = 0, end; first < CHART_COLUMNS; first = end + 1) {
		for (end = first; end < CHART_COLUMNS && columns[end].weight; end++)
			depths[end] = depth_of(axis, peaks ? columns[end].peak
							   : mean_value(&columns[end]));
		if (end == first)
			continue;
		fprintf(page, "M%d %g", first, peaks ? zero : depths[first]);
		put_steps(page, depths, first, end);
		if (peaks)
			fprintf(page, "V%g", zero);
	}
	fputs("'/>\n", page);
}

static void put_caption(FILE *page, const struct plot *plot, double peak)
{
	fputs("<figcaption>", page);
	page_element(page, "b", plot->title);
	fputs(" <small>", page);
	page_text(page, plot->note);
	fputs(" · peak ", page);
	page_figure(page, peak, plot->unit);
	fputs("</small></figcaption>\n", page);
}

void chart_draw(FILE *page, const struct chart *chart, struct span span, const struct plot *plot)
{
	/* A percentage that is only noise should look flat. */
	double low = 0, high = plot->unit == UNIT_PERCENT ? 0.1 : 0, peak = NAN;
	struct axis axis;

	for (size_t i = 0; i < CHART_COLUMNS; i++) {
		const struct mean *const column = &chart->columns[i];

		low = fmin(low, mean_value(column));
		high = fmax(high, mean_value(column));
		peak = column->weight ? fmax(peak, column->peak) : peak;
	}
	if (isnan(peak))
		return;
	/* One wild interval must not flatten the line, so the shading may be cut off. */
	axis = axis_covering(low, fmax(high, fmin(peak, 2 * high)), 4, plot->unit);
	fprintf(page, "<figure class='chart %s'>", plot->tone);
	put_caption(page, plot, peak);
	fprintf(page, "<svg height='%d' role='img' aria-label='Timeline'>\n", HEIGHT);
	axis_draw_y(page, &axis);
	draw_ticks(page, span);
	fprintf(page, "<svg viewBox='0 0 %d %d' preserveAspectRatio='none' overflow='visible'>",
		CHART_COLUMNS, HEIGHT);
	draw_path(page, chart, &axis, true);
	draw_path(page, chart, &axis, false);
	fputs("</svg></svg></figure>\n", page);
}
