/* The file that a template is rendered to. The user's own waits beside it as FILE.before-tune, and
 * only what was rendered is ever written over. A copy of that, FILE.last-tune, tells the session
 * after a killed one whether the file has been edited since. */
#pragma once

#include "user/base/error.h"

struct rendered_file {
	const char *path;    /* Borrowed. If it is NULL, no call does anything. */
	char *text;          /* What was last rendered, or NULL. */
	struct error *error; /* That of rendered_file_open() serves all calls. */
};

/* Close the file unless this fails. */
int rendered_file_open(const char *path, struct rendered_file *file, struct error *error);

/* Both fail if somebody else has changed the file. */
int rendered_file_write(struct rendered_file *file, const char *text);
int rendered_file_check(struct rendered_file *file);

/* Puts the user's file back, unless somebody else has changed the rendered one. */
int rendered_file_close(struct rendered_file *file);
