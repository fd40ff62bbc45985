/* ARFF dates, whose patterns are those of Java's SimpleDateFormat. */
#pragma once

#include <stdbool.h>

#define MAX_PATTERN 64

struct date_format;

/* NULL if the pattern is too long, or has an unsupported letter. The caller frees it. */
struct date_format *date_format_new(const char *pattern);

/* Milliseconds since 1970, as Weka counts. A time without a zone is UTC. */
bool date_parse(const struct date_format *format, const char *text, double *ms);

/* The start of 1970 as text. The caller frees it. */
char *date_zero(const struct date_format *format);
