#include "user/views/report/model_page.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "models/scores.h"
#include "user/base/compare.h"
#include "user/base/memory.h"
#include "user/variability/model/prediction.h"
#include "user/views/report/chart.h"

#define POINTS_MAX 2000
#define MISSES_MAX 10
#define BARS_MAX 30
#define LINEAR_RATIO_MAX 50 /* Over a wider range, small values would load into a corner. */

/* A row that has a target. */
struct predicted_row {
	size_t row;
	double actual, predicted;
};

struct model_report {
	FILE *page;
	const struct dataset *data;
	const char *target;
	enum unit unit, error_unit;
	ssize_t victim, aggressor;    /* Columns; victim is -1 unless the rows are pairs. */
	struct predicted_row *points; /* The largest error first. */
	size_t count;
	struct ct_scores scores;
	json_t *explanation;
};

struct workload_errors {
	const char *name;
	size_t rows;
	double actual, errors, signed_errors; /* Sums. */
};

static double error_of(const struct predicted_row *point)
{
	return point->predicted - point->actual;
}

static int by_falling_error(const void *a, const void *b)
{
	const struct predicted_row *const p = a, *const q = b;
	const double x = fabs(error_of(p)), y = fabs(error_of(q));

	return x != y ? COMPARE(y, x) : COMPARE(p->row, q->row);
}

static int compare(struct model_report *report, const struct ct_model *model, size_t target,
		   struct error *error)
{
	const struct ct_table *const table = report->data->table;
	const size_t rows = ct_table_rows(table);
	const double *const actual = ct_table_cells(table, target);
	double *const predicted = xcalloc(rows, sizeof(*predicted));
	struct ct_error cause;
	int err = ct_model_predict(model, table, predicted, &cause);

	if (!err)
		err = ct_score_predictions(actual, predicted, rows, &report->scores, &cause);
	report->points = xcalloc(rows, sizeof(*report->points));
	for (size_t row = 0; row < rows; row++)
		if (!isnan(actual[row]))
			report->points[report->count++] =
				(struct predicted_row){ row, actual[row], predicted[row] };
	qsort(report->points, report->count, sizeof(*report->points), by_falling_error);
	free(predicted);
	return err ? fail(error, err, "%s: %s", report->data->name, cause.message) : 0;
}

static void put_summary(const struct model_report *report, const struct ct_model *model)
{
	static const char *const labels[][2] = { { "metric", "Metric" },
						 { "sharing", "Sharing" },
						 { "host_type", "Host type" } };
	const struct ct_scores *const scores = &report->scores;
	FILE *const page = report->page;
	char choice[CT_CHOICE_SIZE];

	fputs("<dl>", page);
	page_fact(page, "Table", basename(report->data->name));
	page_fact(page, "Target", report->target);
	page_fact(page, "Learner", ct_model_learner(model));
	page_fact(page, "Chosen", ct_model_choice(model, choice) ? choice : NULL);
	for (size_t i = 0; i < COUNT_OF(labels); i++)
		page_fact(page, labels[i][1], ct_model_label(model, labels[i][0]));
	fputs("</dl>\n<dl class='tiles'>", page);
	page_tile(page, "Rows", scores->rows, UNIT_COUNT);
	page_tile(page, "Correlation", scores->correlation, UNIT_NUMBER);
	page_tile(page, "MAE", scores->mae, report->error_unit);
	page_tile(page, "MAE of a constant", scores->baseline_mae, report->error_unit);
	page_tile(page, "RMSE", scores->rmse, report->error_unit);
	/* A degradation is often near 0, which inflates faults. */
	if (report->unit != UNIT_PERCENT)
		page_tile(page, "Median fault", scores->median_fault, UNIT_PERCENT);
	fputs("</dl>\n<p class='warning'><b>Rows that the model was trained on flatter it.</b> If "
	      "this table holds any, expect larger errors on new rows. <code>cotenant eval</code> "
	      "scores a learner on rows that it has not seen.</p>\n"
	      "<p class='note'>MAE is the mean absolute error, and RMSE the root mean squared "
	      "error. The constant is this table's median. ",
	      page);
	fputs(report->unit == UNIT_PERCENT ? "Errors are in percentage points (pp) of degradation."
					   : "A fault is an error over the actual value.",
	      page);
	if (report->count < ct_table_rows(report->data->table))
		fprintf(page, " Rows left out for lack of a target: %zu.",
			ct_table_rows(report->data->table) - report->count);
	fputs("</p>\n", page);
}

static const char *name_in(const struct model_report *report, size_t column,
			   const struct predicted_row *point)
{
	return ct_table_text(report->data->table, column, point->row);
}

static void put_row_name(const struct model_report *report, const struct predicted_row *point)
{
	fprintf(report->page, "line %zu", table_file_line(report->data->file, point->row));
	if (report->victim < 0)
		return;
	fputs(": ", report->page);
	page_text(report->page, name_in(report, report->victim, point));
	fputs(" beside ", report->page);
	page_text(report->page, name_in(report, report->aggressor, point));
}

static void put_point(const struct model_report *report, const struct axis *axis,
		      const struct predicted_row *point)
{
	FILE *const page = report->page;

	fprintf(page, "<circle cx='%.2f%%' cy='%.2f%%' r='%d'><title>",
		axis_percent(axis, point->actual), 100 - axis_percent(axis, point->predicted),
		report->count > 200 ? 3 : 4);
	put_row_name(report, point);
	fputs("; actual ", page);
	page_figure(page, point->actual, report->unit);
	fputs(", predicted ", page);
	page_figure(page, point->predicted, report->unit);
	fputs("</title></circle>\n", page);
}

static void put_scatter(const struct model_report *report)
{
	const size_t stride = (report->count + POINTS_MAX - 1) / POINTS_MAX;
	const char *const quantity = report->unit == UNIT_PERCENT ? "degradation" : report->target;
	FILE *const page = report->page;
	double low = INFINITY, high = -INFINITY;
	struct axis axis;

	for (size_t i = 0; i < report->count; i++) {
		low = fmin(low, fmin(report->points[i].actual, report->points[i].predicted));
		high = fmax(high, fmax(report->points[i].actual, report->points[i].predicted));
	}
	axis = low > 0 && high > LINEAR_RATIO_MAX * low && report->unit == UNIT_NUMBER
		       ? axis_covering_decades(low, high)
		       : axis_covering(low, high, 10, report->unit);
	fputs("<h2>Predicted against actual</h2>\n<p class='note'>Each dot is a row; point at one "
	      "to name it. Dots above the dashed line were predicted too high.",
	      page);
	if (axis.logarithmic)
		fputs(" The scales are logarithmic.", page);
	if (stride > 1)
		fprintf(page, " One row in %zu is drawn, in order of error, from the largest.",
			stride);
	fputs("</p>\n<section><figure class='scatter'><figcaption>Predicted ", page);
	page_text(page, quantity);
	fputs("</figcaption>\n<svg height='440' role='img' aria-label='Scatter plot'>\n", page);
	axis_draw_x(page, &axis);
	axis_draw_y(page, &axis);
	fputs("<line class='ideal' y1='100%' x2='100%'/>"
	      "<text class='x title' x='50%' y='100%' dy='40'>Actual ",
	      page);
	page_text(page, quantity);
	fputs("</text>\n", page);
	for (size_t i = 0; i < report->count; i += stride)
		put_point(report, &axis, &report->points[i]);
	fputs("</svg></figure></section>\n", page);
}

static void put_misses(const struct model_report *report)
{
	FILE *const page = report->page;

	fputs("<h2>Largest errors</h2>\n<section id='misses'>", page);
	page_table_begin(page, "Row|>Actual|>Predicted|>Error");
	for (size_t i = 0; i < report->count && i < MISSES_MAX; i++) {
		const struct predicted_row *const point = &report->points[i];

		fputs("<tr><td>", page);
		put_row_name(report, point);
		fputs("</td>", page);
		page_cell(page, point->actual, report->unit);
		page_cell(page, point->predicted, report->unit);
		page_cell(page, error_of(point), report->error_unit);
		fputs("</tr>\n", page);
	}
	page_table_end(page);
	fputs("</section>\n", page);
}

static double mae_of(const struct workload_errors *workload)
{
	return workload->errors / workload->rows;
}

static int by_falling_mae(const void *a, const void *b)
{
	const struct workload_errors *const v = a, *const w = b;

	return mae_of(v) != mae_of(w) ? (mae_of(v) < mae_of(w) ? 1 : -1) : strcmp(v->name, w->name);
}

/* Those that have rows, the worst predicted first. The caller frees them. */
static struct workload_errors *gather_workloads(const struct model_report *report, size_t column,
						size_t *count)
{
	const struct ct_table *const table = report->data->table;
	const size_t levels = ct_table_levels(table, column);
	struct workload_errors *const workloads = xcalloc(levels + 1, sizeof(*workloads));

	for (size_t i = 0; i < report->count; i++) {
		const struct predicted_row *const point = &report->points[i];
		const double cell = ct_table_cells(table, column)[point->row];
		struct workload_errors *const workload =
			&workloads[isnan(cell) ? levels : (size_t)cell];

		workload->name = name_in(report, column, point);
		workload->rows++;
		workload->actual += point->actual;
		workload->errors += fabs(error_of(point));
		workload->signed_errors += error_of(point);
	}
	*count = 0;
	for (size_t level = 0; level < levels; level++)
		if (workloads[level].rows)
			workloads[(*count)++] = workloads[level];
	qsort(workloads, *count, sizeof(*workloads), by_falling_mae);
	return workloads;
}

static void end_bars(FILE *page, size_t count)
{
	page_table_end(page);
	if (count > BARS_MAX)
		fprintf(page, "<p class='note'>Left out, with smaller values: %zu of %zu.</p>",
			count - BARS_MAX, count);
	fputs("</section>\n", page);
}

static void put_workloads(const struct model_report *report, const char *role, size_t column)
{
	FILE *const page = report->page;
	size_t count;
	struct workload_errors *const workloads = gather_workloads(report, column, &count);

	fprintf(page, "<section id='%s'><h3>As the %s</h3>", role, role);
	page_table_begin(page, "Workload|>Rows|>Mean actual|>Bias|Mean absolute error");
	for (size_t i = 0; i < count && i < BARS_MAX; i++) {
		const struct workload_errors *const workload = &workloads[i];

		fputs("<tr>", page);
		page_element(page, "td", workload->name);
		page_cell(page, workload->rows, UNIT_COUNT);
		page_cell(page, workload->actual / workload->rows, report->unit);
		page_cell(page, workload->signed_errors / workload->rows, report->error_unit);
		page_bar(page, mae_of(workload), mae_of(workloads), report->error_unit);
		fputs("</tr>\n", page);
	}
	end_bars(page, count);
	free(workloads);
}

static double share_at(const json_t *importance, size_t i)
{
	return json_number_value(json_object_get(json_array_get(importance, i), "share"));
}

static void put_importance(const struct model_report *report)
{
	const json_t *const importance = json_object_get(report->explanation, "importance");
	const size_t count = json_array_size(importance);
	FILE *const page = report->page;

	fputs("<h2>Importance</h2>\n<p class='note'>", page);
	if (!count) {
		fputs("This model holds no importances.</p>\n", page);
		return;
	}
	fputs("Each input's share in moving the prediction, over the training rows. It describes "
	      "the model, and need not be a cause.</p>\n<section id='importance'>",
	      page);
	page_table_begin(page, "Input|Share");
	for (size_t i = 0; i < count && i < BARS_MAX; i++) {
		const json_t *const input = json_object_get(json_array_get(importance, i), "input");

		fputs("<tr>", page);
		page_element(page, "td", json_string_value(input));
		page_bar(page, share_at(importance, i), share_at(importance, 0), UNIT_PERCENT);
		fputs("</tr>\n", page);
	}
	end_bars(page, count);
}

static void put_page(const struct model_report *report, const char *name,
		     const struct ct_model *model)
{
	page_begin(report->page, "model report", name);
	put_summary(report, model);
	put_scatter(report);
	put_misses(report);
	if (report->victim >= 0) {
		fputs("<h2>Errors per workload</h2>\n<p class='note'>Bias is the mean of predicted "
		      "less actual: below zero, the model expects too little.</p>\n",
		      report->page);
		put_workloads(report, "victim", report->victim);
		put_workloads(report, "aggressor", report->aggressor);
	}
	put_importance(report);
	page_end(report->page);
}

int report_model(FILE *page, const char *name, const struct ct_model *model,
		 const struct dataset *data, struct error *error)
{
	const bool degradation = data->has_features && !strcasecmp(ct_model_target(model), "pd");
	const ssize_t aggressor = table_file_find(data->file, "aggressor");
	struct model_report report = {
		.page = page,
		.data = data,
		.target = ct_model_target(model),
		.unit = degradation ? UNIT_PERCENT : UNIT_NUMBER,
		.error_unit = degradation ? UNIT_POINTS : UNIT_NUMBER,
		.victim = aggressor < 0 ? -1 : table_file_find(data->file, "victim"),
		.aggressor = aggressor,
	};
	size_t target;
	int err = table_file_require(data->file, report.target, &target, error);

	if (!err && ct_table_kind(data->table, target) != CT_KIND_NUMERIC)
		err = fail(error, -EDOM, "%s: the target '%s' holds text; it must be numbers",
			   data->name, report.target);
	if (!err)
		err = compare(&report, model, target, error);
	if (!err)
		err = model_explanation(model, &report.explanation, error);
	if (!err)
		put_page(&report, name, model);
	json_decref(report.explanation);
	free(report.points);
	return err;
}
