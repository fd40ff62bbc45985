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

static bool is_printed(const struct top_column *column, const struct feed *feed)
{
	/* Scripts find the same columns with counters and without. */
	return column->plain.key &&
	       (column->need == NEEDS_METRIC || top_column_applies(column, feed));
}

/* The observer keeps floats, whose further digits are noise. */
static double significant(double value)
{
	char text[NUMBER_TEXT_SIZE];

	snprintf(text, sizeof(text), "%.*g", FLT_DIG, value);
	return strtod(text, NULL);
}

static void print_row(struct rows *rows, const struct feed *feed, struct top_row *row,
		      const char *local_time)
{
	if (local_time)
		rows_text(rows, local_time);
	else
		rows_real(rows, seconds_of(feed->shown.start_ns));
	rows_real(rows, seconds_of(feed->shown.duration_ns));
	rows_integer(rows, row->state->tenant->id);
	for (const struct top_column *c = top_columns; c < top_columns + top_column_count; c++) {
		if (!is_printed(c, feed))
			continue;
		if (c->number)
			rows_real(rows, significant(c->number(row)));
		else
			rows_text(rows, c->text(row));
	}
}

static int print_interval(struct rows *rows, struct top_state *state, enum format format,
			  struct error *error)
{
	const struct feed *const feed = state->feed;
	const int err = top_state_update(state, error);
	char *const local_time = format == FORMAT_TEXT
					 ? fit_time(feed->shown.start_ns, feed->shown.duration_ns)
					 : NULL;

	for (size_t i = 0; !err && i < state->row_count; i++)
		if (state->rows[i].state->sample)
			print_row(rows, feed, &state->rows[i], local_time);
	free(local_time);
	return err;
}

static int print_replay(struct rows *rows, struct top_state *state, enum format format,
			struct error *error)
{
	struct feed *const feed = state->feed;
	int err = 0;

	for (int64_t i = feed->first; !err && i <= feed->last && !ferror(stdout); i++) {
		feed_go(feed, i);
		err = print_interval(rows, state, format, error);
	}
	return err;
}

static int print_live(struct rows *rows, struct top_state *state, enum format format,
		      struct error *error)
{
	int err = 0;

	interrupt_catch();
	while (!err && !state->feed->ended && !ferror(stdout)) {
		err = feed_wait(state->feed, -1, error);
		if (!err)
			err = print_interval(rows, state, format, error);
		rows_flush(rows);
	}
	return err == -EINTR ? 0 : err;
}

int top_plain(struct feed *feed, const struct top_view *view, enum format format,
	      struct error *error)
{
	struct top_state state = { .feed = feed, .view = *view };
	struct column *columns = NULL;
	size_t count = 0;
	struct rows *rows;
	int err;

	for (size_t i = 0; i < COUNT_OF(leading_columns); i++)
		*APPEND(columns, count) = leading_columns[i];
	for (size_t i = 0; i < top_column_count; i++)
		if (is_printed(&top_columns[i], feed))
			*APPEND(columns, count) = top_columns[i].plain;
	rows = rows_begin(stdout, format,
			  &(struct rows_layout){ columns, count, "samples",
						 json_pack("{s:s?}", "metric",
							   metric_name(feed->header->metric)) });
	err = feed->trace ? print_replay(rows, &state, format, error)
			  : print_live(rows, &state, format, error);
	rows_end(rows);
	free(columns);
	top_state_release(&state);
	return err;
}
