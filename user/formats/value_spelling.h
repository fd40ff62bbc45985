/* How people and spreadsheets spell one value. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define PLAIN_NUMBER_SIZE 400 /* Holds DBL_MAX as %f prints it. */

/* Whether text is a number with this decimal mark, '.' or ','. The other mark, an apostrophe or a
 * space may separate thousands. If so, plain has the same digits, and any %, with a decimal point
 * and no separators. */
bool spelling_number(const char *text, char decimal_mark, char plain[PLAIN_NUMBER_SIZE]);

/* The value of such a plain number, which may be infinite. 5% is 0.05. */
double spelling_value(const char *plain);

/* A finite number whose decimal mark is a comma if it has one, or else NAN. */
double spelling_real(const char *text);

/* The bytes of the plain, no-break or thin space at the start of text, or 0. */
size_t spelling_space_length(const char *text);

/* 1 for yes, 0 for no and -1 for anything else. */
int spelling_yes_no(const char *text);

/* Whether text means "missing" in any column, and whether it does so where a number belongs. */
bool spelling_missing(const char *text);
bool spelling_no_number(const char *text);

/* Whether text is one of the words, which end with NULL, in any letter case. */
bool spelling_among(const char *text, const char *const *words);

/* Cuts the next item that is not empty off a list, and trims its blanks. NULL at the end. */
char *spelling_next_item(char **list, const char *separators);
