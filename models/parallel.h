/* Independent tasks on several threads. */
#pragma once

#include <stddef.h>

#define CT_THREADS_MAX 256

/* Calls task(context, index) for each index below count, in any order, on at most this many
 * threads, the caller's included. Returns 0, or the error of a task, after which others may be
 * skipped. */
int ct_parallel(size_t count, unsigned threads, int (*task)(void *context, size_t index),
		void *context);

/* Threads for steps of microseconds, which could not pay for starting or waking one. They poll
 * between steps, so keep a pool only while it is busy. */
struct ct_pool;

struct ct_pool *ct_pool_new(unsigned threads); /* With the caller's. NULL if memory ran out. */
void ct_pool_free(struct ct_pool *pool);       /* Accepts NULL. */

/* As ct_parallel(), for at least one task, and for tasks that cannot fail. */
void ct_pool_run(struct ct_pool *pool, size_t count, void (*task)(void *context, size_t index),
		 void *context);
