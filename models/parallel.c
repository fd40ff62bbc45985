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

struct ct_crew {
	void (*task)(void *context, size_t index);
	void *context;
	atomic_size_t unclaimed, unfinished; /* Of the tasks after the first. */
	atomic_bool dismissed;
	size_t started;
	pthread_t others[CT_THREADS_MAX];
};

/* Tasks belong to no thread, so a step never waits for one that has no CPU to start on. */
static void help(struct ct_crew *crew)
{
	size_t index = crew->unclaimed;

	if (!index) {
		sched_yield();
	} else if (atomic_compare_exchange_weak(&crew->unclaimed, &index, index - 1)) {
		crew->task(crew->context, index);
		crew->unfinished--;
	}
}

static void *serve(void *argument)
{
	struct ct_crew *const crew = argument;

	while (!crew->dismissed)
		help(crew);
	return NULL;
}

struct ct_crew *ct_crew_new(unsigned threads)
{
	struct ct_crew *const crew = calloc(1, sizeof(*crew));

	while (crew && crew->started + 1 < threads && crew->started < CT_THREADS_MAX &&
	       !pthread_create(&crew->others[crew->started], NULL, serve, crew))
		crew->started++;
	return crew;
}

void ct_crew_free(struct ct_crew *crew)
{
	if (!crew)
		return;
	crew->dismissed = true;
	while (crew->started)
		pthread_join(crew->others[--crew->started], NULL);
	free(crew);
}

void ct_crew_run(struct ct_crew *crew, size_t count, void (*task)(void *context, size_t index),
		 void *context)
{
	crew->task = task;
	crew->context = context;
	crew->unfinished = count - 1;
	crew->unclaimed = count - 1;
	task(context, 0);
	while (crew->unfinished)
		help(crew);
}
