#include <float.h>
#include <stdlib.h>

#include "user/base/clock.h"
#include "user/base/error.h"
#include "user/base/interrupt.h"
#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/views/top/state.h"
#include "user/views/top/text.h"

static const struct column leading_columns[] = {
	{ "time", "TIME", COLUMN_TEXT, 0 },
	{ "seconds", NULL, COLUMN_NUMBER, 0 },
	{ "id", NULL, COLUMN_NUMBER, 0 },
};

struct printer {
	struct rows *rows;
	enum format format;
	const struct top_column **columns;
	size_t column_count;
};

/* Scripts find the same columns with counters and without, live and imported. */
static bool is_printed(const struct top_column *column, const struct playback *playback)
{
	return column->plain.key &&
	       (column->need == NEEDS_METRIC || column->need == NEEDS_MONITOR ||
		column->need == NEEDS_LIVE || top_column_applies(column, playback));
}

/* The observer keeps floats, whose further digits are noise. */
static double significant(double value)
{
	char text[NUMBER_TEXT_SIZE];

	snprintf(text, sizeof(text), "%.*g", FLT_DIG, value);
	return strtod(text, NULL);
}

static void print_row(const struct printer *printer, const struct playback *playback,
		      struct top_row *row, const char *local_time)
{
	struct rows *const rows = printer->rows;

	if (local_time)
		rows_text(rows, local_time);
	else
		rows_real(rows, seconds_of(playback->shown.start_ns));
	rows_real(rows, seconds_of(playback->shown.duration_ns));
	rows_integer(rows, row->state->tenant->id);
	for (size_t i = 0; i < printer->column_count; i++) {
		const struct top_column *const c = printer->columns[i];
		const double scale = c->in_ms && printer->format == FORMAT_TEXT ? 1e3 : 1;

		if (c->number)
			rows_real(rows, significant(scale * c->number(c, row)));
		else
			rows_text(rows, c->text(row));
	}
}

static int print_interval(const struct printer *printer, struct top_state *state,
			  struct error *error)
{
	const struct playback *const playback = state->playback;
	const int err = top_state_update(state, error);
	char *const local_time =
		printer->format == FORMAT_TEXT
			? fit_time(playback->shown.start_ns, playback->shown.duration_ns)
			: NULL;

	for (size_t i = 0; !err && i < state->row_count; i++)
		if (state->rows[i].state->sample)
			print_row(printer, playback, &state->rows[i], local_time);
	free(local_time);
	return err;
}

static int print_replay(const struct printer *printer, struct top_state *state, struct error *error)
{
	struct playback *const playback = state->playback;
	int err = 0;

	for (int64_t i = playback->first; !err && i <= playback->last && !ferror(stdout); i++) {
		playback_go(playback, i);
		err = print_interval(printer, state, error);
	}
	return err;
}

static int print_live(const struct printer *printer, struct top_state *state, struct error *error)
{
	int err = 0;

	interrupt_catch();
	while (!err && !state->playback->sampler.ended && !ferror(stdout)) {
		err = playback_wait(state->playback, -1, error);
		if (!err)
			err = print_interval(printer, state, error);
		rows_flush(printer->rows);
	}
	return err == -EINTR ? 0 : err;
}

int top_plain(struct playback *playback, const struct top_view *view, enum format format,
	      struct error *error)
{
	struct top_state state = { .playback = playback, .view = *view };
	struct column *columns = NULL;
	size_t count = 0;
	struct printer printer = { .format = format };
	int err;

	for (size_t i = 0; i < COUNT_OF(leading_columns); i++)
		*APPEND(columns, count) = leading_columns[i];
	for (int last = 0; last <= 1; last++)
		for (size_t i = 0; i < top_column_count; i++)
			if (top_columns[i].printed_last == last &&
			    is_printed(&top_columns[i], playback))
				*APPEND(printer.columns, printer.column_count) = &top_columns[i];
	for (size_t i = 0; i < printer.column_count; i++)
		*APPEND(columns, count) = printer.columns[i]->plain;
	printer.rows = rows_begin(
		stdout, format,
		&(struct rows_layout){
			columns, count, "samples",
			json_pack("{s:s?}", "metric", metric_name(playback->header->metric)) });
	err = playback->trace ? print_replay(&printer, &state, error)
			      : print_live(&printer, &state, error);
	rows_end(printer.rows);
	free(printer.columns);
	free(columns);
	top_state_release(&state);
	return err;
}
