/* Errors as values. Throughout user/, a call that can fail returns 0 or a negative errno, and
 * leaves the reason in the caller's struct error: what went wrong, where, and the way out. Only
 * cli/ prints it. Each thread has its own. */
#pragma once

#include <errno.h>

#include "user/base/setting.h"

#define ERROR_SIZE 8192

enum note_kind {
	NOTE_PROGRESS, /* What is being done, or was. */
	NOTE_WARNING,  /* What went less well, without failing. */
};

/* Starts zeroed but for the caller's functions. All text in it is safe for a terminal. */
struct error {
	char message[ERROR_SIZE]; /* A line for each failure, the first one first. */
	void (*on_note)(enum note_kind kind, const char *text); /* NULL drops the notes. */
	const char *const *setting_names; /* By enum setting; NULL leaves them unnamed. */
};

#define PRINTS(position) __attribute__((format(printf, position, (position) + 1)))

/* Adds a line to the message. */
void error_add(struct error *error, const char *format, ...) PRINTS(2);

/* error_add(), yielding err, which is read before errno can change. It is a macro so that the
 * analyzer sees the value. */
#define fail(error, err, ...)                                                                      \
	__extension__({                                                                            \
		int fail_code = (err);                                                             \
		error_add(error, __VA_ARGS__);                                                     \
		fail_code;                                                                         \
	})

/* For a caller that carries on after a failure: hands the message over as a warning, and clears
 * it. */
void error_to_warning(struct error *error);

/* Hands one line to the caller at once. */
void error_note(const struct error *error, enum note_kind kind, const char *format, ...) PRINTS(3);
#define note(error, ...) error_note(error, NOTE_PROGRESS, __VA_ARGS__)
#define note_warning(error, ...) error_note(error, NOTE_WARNING, __VA_ARGS__)

/* What the caller's user knows a setting as, such as a flag. */
const char *setting_name(const struct error *error, enum setting setting);

/* The negative errno of the call that has just failed; never 0. */
static inline int last_error(void)
{
	const int err = -errno;

	return err < 0 ? err : -EIO;
}
