/* How the library fills a struct ct_error. */
#pragma once

#include <errno.h>

#include "models/model.h"

void ct_error_set(struct ct_error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Ends the message with a list: appends the item at this position in it, as far as it fits. */
void ct_error_list(struct ct_error *error, size_t position, const char *item);

/* Sets the message and yields err. It is a macro so that the analyzer sees the value. */
#define ct_fail(error, err, ...) (ct_error_set((error), __VA_ARGS__), (err))
#define ct_no_memory(error) ct_fail((error), -ENOMEM, "out of memory")
#define ct_null_argument(error) ct_fail((error), -EINVAL, "%s() was given NULL", __func__)
