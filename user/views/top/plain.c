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

static bool is_printed(const struct top_column *column, const struct playback *playback)
{
	/* Scripts find the same columns with counters and without. */
	return column->plain.key &&
	       (column->need == NEEDS_METRIC || top_column_applies(column, playback));
}

/* The observer keeps floats, whose further digits are noise. */
static double significant(double value)
{
	char text[NUMBER_TEXT_SIZE];

	snprintf(text, sizeof(text), "%.*g", FLT_DIG, value);
	return strtod(text, NULL);
}

static void print_row(struct rows *rows, const struct playback *playback, struct top_row *row,
		      const char *local_time)
{
	if (local_time)
		rows_text(rows, local_time);
	else
		rows_real(rows, seconds_of(playback->shown.start_ns));
	rows_real(rows, seconds_of(playback->shown.duration_ns));
	rows_integer(rows, row->state->tenant->id);
	for (const struct top_column *c = top_columns; c < top_columns + top_column_count; c++) {
		if (!is_printed(c, playback))
			continue;
		if (c->number)
			rows_real(rows, significant(c->number(c, row)));
		else
			rows_text(rows, c->text(row));
	}
}

static int print_interval(struct rows *rows, struct top_state *state, enum format format,
			  struct error *error)
{
	const struct playback *const playback = state->playback;
	const int err = top_state_update(state, error);
	char *const local_time = format == FORMAT_TEXT ? fit_time(playback->shown.start_ns,
								  playback->shown.duration_ns)
						       : NULL;

	for (size_t i = 0; !err && i < state->row_count; i++)
		if (state->rows[i].state->sample)
			print_row(rows, playback, &state->rows[i], local_time);
	free(local_time);
	return err;
}

static int print_replay(struct rows *rows, struct top_state *state, enum format format,
			struct error *error)
{
	struct playback *const playback = state->playback;
	int err = 0;

	for (int64_t i = playback->first; !err && i <= playback->last && !ferror(stdout); i++) {
		playback_go(playback, i);
		err = print_interval(rows, state, format, error);
	}
	return err;
}

static int print_live(struct rows *rows, struct top_state *state, enum format format,
		      struct error *error)
{
	int err = 0;

	interrupt_catch();
	while (!err && !state->playback->sampler.ended && !ferror(stdout)) {
		err = playback_wait(state->playback, -1, error);
		if (!err)
			err = print_interval(rows, state, format, error);
		rows_flush(rows);
	}
	return err == -EINTR ? 0 : err;
}

int top_plain(struct playback *playback, const struct top_view *view, enum format format,
	      struct error *error)
{
	struct top_state state = { .playback = playback, .view = *view };
	struct column *columns = NULL;
	size_t count = 0;
	struct rows *rows;
	int err;

	for (size_t i = 0; i < COUNT_OF(leading_columns); i++)
		*APPEND(columns, count) = leading_columns[i];
	for (size_t i = 0; i < top_column_count; i++)
		if (is_printed(&top_columns[i], playback))
			*APPEND(columns, count) = top_columns[i].plain;
	rows = rows_begin(
		stdout, format,
		&(struct rows_layout){
			columns, count, "samples",
			json_pack("{s:s?}", "metric", metric_name(playback->header->metric)) });
	err = playback->trace ? print_replay(rows, &state, format, error)
			      : print_live(rows, &state, format, error);
	rows_end(rows);
	free(columns);
	top_state_release(&state);
	return err;
}
