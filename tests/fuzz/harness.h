/* What the fuzz targets share. A target is one file that defines fuzz(), and a folder in seeds/. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/error.h"
#include "user/base/memory.h"

extern struct error fuzz_error;
#define ERROR (&fuzz_error)

extern size_t stderr_bytes; /* Grows by what the program prints there. */

#define require(condition) ((condition) ? (void)0 : broken(__FILE__, __LINE__, #condition))

_Noreturn void broken(const char *file, int line, const char *condition);

/* Called for each input. What goes to stdout is discarded. */
void fuzz(void);

/* The whole input, which may hold NULs: as a file, and its size. */
const char *input_file(void);
size_t input_size(void);

/* The input up to its next line of ====, or "" past its end. It lasts until fuzz() returns. */
char *next_part(void);

/* Paths in a private folder. They and their files last until fuzz() returns. */
const char *fuzz_path(const char *name);
const char *fuzz_file(const char *name, const void *bytes, size_t size);
const char *fuzz_text_file(const char *name, const char *text);

/* Whether a call succeeded. One that did not must have said why. */
bool accepted(int result);
