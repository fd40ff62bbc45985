#include "models/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

struct queue {
	int (*task)(void *context, size_t index);
	void *context;
	size_t count;
	atomic_size_t next;
	atomic_int err;
};

static void *work(void *argument)
{
	struct queue *const queue = argument;

	for (size_t i = queue->next++; i < queue->count && !queue->err; i = queue->next++) {
		const int err = queue->task(queue->context, i);

		if (err)
			queue->err = err;
	}
	return NULL;
}

int ct_parallel(size_t count, unsigned threads, int (*task)(void *context, size_t index),
		void *context)
{
	struct queue queue = { .task = task, .context = context, .count = count };
	pthread_t others[CT_THREADS_MAX];
	size_t started = 0;

	/* A thread that cannot start leaves its share to the rest. */
	while (started + 1 < threads && started + 1 < count && started < CT_THREADS_MAX &&
	       !pthread_create(&others[started], NULL, work, &queue))
		started++;
	work(&queue);
	while (started)
		pthread_join(others[--started], NULL);
	return queue.err;
}

struct ct_pool {
	void (*task)(void *context, size_t index);
	void *context;
	atomic_size_t unclaimed, unfinished; /* Of the tasks after the first. */
	atomic_bool dismissed;
	size_t started;
	pthread_t others[CT_THREADS_MAX];
};

/* Tasks belong to no thread, so a step never waits for one that has no CPU to start on. */
static void help(struct ct_pool *pool)
{
	size_t index = pool->unclaimed;

	if (!index) {
		sched_yield();
	} else if (atomic_compare_exchange_weak(&pool->unclaimed, &index, index - 1)) {
		pool->task(pool->context, index);
		pool->unfinished--;
	}
}

static void *serve(void *argument)
{
	struct ct_pool *const pool = argument;

	while (!pool->dismissed)
		help(pool);
	return NULL;
}

struct ct_pool *ct_pool_new(unsigned threads)
{
	struct ct_pool *const pool = calloc(1, sizeof(*pool));

	while (pool && pool->started + 1 < threads && pool->started < CT_THREADS_MAX &&
	       !pthread_create(&pool->others[pool->started], NULL, serve, pool))
		pool->started++;
	return pool;
}

void ct_pool_free(struct ct_pool *pool)
{
	if (!pool)
		return;
	pool->dismissed = true;
	while (pool->started)
		pthread_join(pool->others[--pool->started], NULL);
	free(pool);
}

void ct_pool_run(struct ct_pool *pool, size_t count, void (*task)(void *context, size_t index),
		 void *context)
{
	pool->task = task;
	pool->context = context;
	pool->unfinished = count - 1;
	pool->unclaimed = count - 1;
	task(context, 0);
	while (pool->unfinished)
		help(pool);
}
