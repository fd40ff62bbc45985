#include "user/cli/progress.h"

#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "user/base/memory.h"

#define WIDTH 36 /* Less than any message takes. */

struct progress {
	const char *activity;
	const struct trace_reader *trace;
	pthread_t thread;
	sem_t stop;
};

static void draw(const struct progress *progress, unsigned seconds)
{
	const double passes = progress->trace ? trace_passes(progress->trace) : NAN;
	char line[WIDTH];

	if (isnan(passes))
		snprintf(line, sizeof(line), "%s: %us", progress->activity, seconds);
	else
		snprintf(line, sizeof(line), "%s: %us, %d%% of pass %d", progress->activity,
			 seconds, (int)(100 * fmod(passes, 1)), (int)passes + 1);
	fprintf(stderr, "%-*s\r", WIDTH, line);
}

static void *tick(void *context)
{
	struct progress *const progress = context;
	struct timespec next;
	unsigned seconds = 0;

	clock_gettime(CLOCK_REALTIME, &next);
	for (next.tv_sec++; sem_timedwait(&progress->stop, &next); next.tv_sec++)
		draw(progress, ++seconds);
	if (seconds)
		fprintf(stderr, "%*s\r", WIDTH, "");
	return NULL;
}

struct progress *progress_start(const char *activity, const struct trace_reader *trace)
{
	struct progress *progress;

	if (tcgetpgrp(STDERR_FILENO) != getpgrp()) /* No terminal, or a job in the background. */
		return NULL;
	progress = xcalloc(1, sizeof(*progress));
	*progress = (struct progress){ .activity = activity, .trace = trace };
	sem_init(&progress->stop, 0, 0);
	if (!pthread_create(&progress->thread, NULL, tick, progress))
		return progress;
	free(progress);
	return NULL;
}

void progress_stop(struct progress *progress)
{
	if (!progress)
		return;
	sem_post(&progress->stop);
	pthread_join(progress->thread, NULL);
	sem_destroy(&progress->stop);
	free(progress);
}
