/* Numbers, histories, times and names, made to fit a few cells of a terminal. The caller frees
 * every result. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct episode;

/* Any bytes as printable text exactly this wide: padded, or cut with an ellipsis. */
char *fit_text(const char *text, size_t width);

/* The same, but cut in the middle, because tenants' names often differ only in their ends. A path
 * loses its start instead, and a name with a remark in brackets its end. */
char *fit_name(const char *name, size_t width);

/* An episode's culprits with their shares if there is room, and else as "batch +2". */
char *fit_cause(const struct episode *episode, size_t width);

/* The bytes of printable text that go on a line of this width, ending between words if it can. */
size_t fit_line(const char *printable, size_t width);

/* At most five cells each, and "-" for NAN. A fraction from 100 up is a multiple: "120x". */
char *fit_percent(double fraction);
char *fit_number(double value);

/* The last values, a cell each, ending at the right edge. A full cell is the greatest of them, or
 * least_top if that is more, so that noise stays low. NAN is blank. */
char *fit_sparkline(const double *values, size_t count, double least_top, size_t width);

/* Local time, as "2031-05-04 13:02:09", with milliseconds if intervals are under a second. An
 * imported trace has no date, and counts from 0: "50.000s". */
char *fit_time(int64_t time_ns, int64_t interval_ns);

/* To the nearest second, as "4:05" or "23:04:05". */
char *fit_duration(int64_t ns);
