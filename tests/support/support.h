/* What unit tests share. Criterion runs each test in a process of its own. */
#pragma once

#include <criterion/criterion.h>
#include <stdint.h>
#include <string.h>

#include "user/host/topology.h"

/* A path in this test's own folder, which is removed when the test ends. Not to be freed. */
const char *scratch_path(const char *name);
const char *scratch_file(const char *name, const char *text);

/* What the code under test fails and notes into. */
extern struct error test_error;
#define ERROR (&test_error)

/* All the notes and failures so far, as a user would see them. It clears ERROR's message. The text
 * lasts until the next note or call. */
const char *messages(void);
const char *notes_so_far(void);

/* These tell a returned failure, which messages() has not yet taken, from a note. */
#define expect_failure(part)                                                                       \
	cr_expect(strstr(ERROR->message, part), "expected '%s' in: %s", part, ERROR->message)
#define expect_note(part)                                                                          \
	cr_expect(strstr(notes_so_far(), part), "expected '%s' in: %s", part, notes_so_far())

#define expect_message(part)                                                                       \
	cr_expect(strstr(messages(), part), "expected '%s' in: %s", part, messages())

/* Skips the test unless it runs as root; in CI, fails it. */
void needs_root(void);

/* The host of this synthetic description of hwloc's. Free it with topology_free(). */
struct topology imagined_host(const char *description);

/* A seeded stream for property tests: a number below bound. */
uint64_t draw(uint64_t *seed, uint64_t bound);

/* An output with the default rules. */
#define TO(file) (&(struct destination){ .path = (file) })
