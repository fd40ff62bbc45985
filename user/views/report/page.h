/* The parts of a self-contained HTML page, which is well-formed XML too. Texts are escaped here
 * unless they are called markup. Write errors are left on the stream. */
#pragma once

#include <stdio.h>

enum unit {
	UNIT_NUMBER,
	UNIT_COUNT,
	UNIT_PERCENT, /* Of a fraction. */
	UNIT_POINTS,  /* A difference of fractions, in percentage points. */
	UNIT_SECONDS,
};

void page_begin(FILE *page, const char *kind, const char *title);
void page_end(FILE *page);

/* Any bytes, in an element or a quoted attribute. A very long text is cut, and NULL is "-". */
void page_text(FILE *page, const char *text);
/* The same, uncut. It suits XML too. */
void page_whole_text(FILE *page, const char *text);
void page_element(FILE *page, const char *tag, const char *text);

/* About three digits, or "-" if the value is not finite. */
void page_figure(FILE *page, double value, enum unit unit);

/* An entry of a <dl>: a fact, which is left out if NULL, or a large figure. */
void page_fact(FILE *page, const char *label, const char *text);
void page_tile(FILE *page, const char *label, double value, enum unit unit);

/* Headings are markup, separated by '|'. One that starts with '>' stands over figures. */
void page_table_begin(FILE *page, const char *headings);
void page_table_end(FILE *page);
void page_cell(FILE *page, double value, enum unit unit);

/* A cell with a figure and a bar, which is full at most. */
void page_bar(FILE *page, double value, double most, enum unit unit);
