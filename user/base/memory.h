/* Allocation that cannot fail: out of memory, the program says so and exits with status 2. */
#pragma once

#include <stddef.h>
#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Grows a heap array by one zeroed element and yields its address. An array starts as NULL and 0,
 * and may shrink by lowering count. The arguments are evaluated more than once. */
#define APPEND(items, count)                                                                       \
	((items) = array_extend((items), (count), sizeof(*(items))), &(items)[(count)++])

/* The same, but the new element takes a position, from 0 to count, and those after it move up. */
#define INSERT(items, count, at)                                                                   \
	((items) = array_insert((items), (count)++, sizeof(*(items)), (at)), &(items)[at])

void *xcalloc(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *xreallocarray(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
void *xmemdup(const void *items, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text); /* NULL stays NULL. */
char *xasprintf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
FILE *xmemstream(char **text, size_t *size) __attribute__((returns_nonnull));
/* As tsearch(), but gives the item that the tree now holds. */
void *xtsearch(void *item, void **tree, int (*compare)(const void *, const void *));

void *array_extend(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
void *array_insert(void *items, size_t count, size_t size, size_t at)
	__attribute__((returns_nonnull));
