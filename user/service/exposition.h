/* The pieces of Prometheus's text format that every page has. */
#pragma once

#include <stdio.h>

/* By convention the name says the rest: a counter ends in _total, a histogram in
 * _duration_seconds, and time is in seconds. It is given without "cotenant_". */
struct metric_family {
	const char *name, *help;
};

void print_family(FILE *stream, struct metric_family family);

void print_label_value(FILE *stream, const char *text);

/* One that follows another. Without a value it is left out. */
void print_label(FILE *stream, const char *name, const char *value);
