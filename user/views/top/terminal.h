/* The terminal under curses. It is given back as it was found, however the program ends or stops,
 * and what was said on stderr meanwhile appears then. */
#pragma once

#include <curses.h>

#include "user/base/error.h"

enum style {
	STYLE_PLAIN,
	STYLE_FAINT,
	STYLE_STRONG,
	STYLE_HEADING,
	STYLE_CURSOR,
	STYLE_KEY,
	STYLE_METER,
	STYLE_GRAPH,
	STYLE_WARNING,
	STYLE_ALARM,
};

int terminal_open(struct error *error);
void terminal_close(void);

/* Readable when terminal_key() has something to do. */
int terminal_fd(void);

/* Takes in a change of size, and returns 1 and a waiting key, 0 if there is none, or silently
 * -EINTR after a request to stop. A key is a character, or one of the KEY_ codes, negated. */
int terminal_key(int *key);

/* Each draws any bytes in exactly this width or on a whole line, and frees them. There is no colour
 * under NO_COLOR. */
void terminal_put(int y, int x, int width, enum style style, char *text);
void terminal_line(int y, enum style style, char *text);
