/* The small files of /proc, /sys and /run, which may vanish at any time. */
#pragma once

/* The text of the file whose path the arguments spell, or NULL with errno set. The caller frees
 * it. */
char *file_text(const char *format, ...) __attribute__((format(printf, 1, 2)));
