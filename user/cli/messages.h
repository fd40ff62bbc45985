/* Errors and notes on stderr. */
#pragma once

#include "user/base/error.h"

extern const char *const setting_flags[SETTING_COUNT];

/* An empty one that prints notes as they come, and names settings by their flags. */
struct error error_for_stderr(void);

/* Prints the error's message, if it has one, and turns a command's result into the program's. That
 * is an error too if stdout was not written. */
int exit_status(int result, struct error *error);
