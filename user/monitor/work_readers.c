#include "user/monitor/work_readers.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/clock.h"
#include "user/base/compare.h"
#include "user/base/memory.h"
#include "user/run/run_as.h"

#define THREADS 4

struct work_readers {
	struct work_source source;
	const char *const *setting_names;
	pthread_mutex_t lock; /* For all below. */
	pthread_cond_t changed;
	struct work_request *asked, *answered; /* The first by falling start. */
	size_t asked_count, answered_count;
	unsigned users; /* A thread may hang in a file system for ever, so the last one frees. */
	bool stopped;
};

void work_request_release(struct work_request *request)
{
	free(request->name);
	free(request->failure);
}

/* Also unlocks. */
static void leave(struct work_readers *readers)
{
	const bool is_last = !--readers->users;

	pthread_mutex_unlock(&readers->lock);
	if (!is_last)
		return;
	while (readers->asked_count)
		work_request_release(&readers->asked[--readers->asked_count]);
	while (readers->answered_count)
		work_request_release(&readers->answered[--readers->answered_count]);
	free(readers->asked);
	free(readers->answered);
	free(readers);
}

static void answer_next(struct work_readers *readers)
{
	struct work_request request = readers->asked[--readers->asked_count];
	struct error error = { .setting_names = readers->setting_names };

	pthread_mutex_unlock(&readers->lock);
	request.err = work_count_once(&readers->source, request.name, &request.reading, &error);
	if (request.err)
		request.failure = xstrdup(error.message);
	pthread_mutex_lock(&readers->lock);
	*APPEND(readers->answered, readers->answered_count) = request;
}

static void *answer_all(void *context)
{
	struct work_readers *const readers = context;

	pthread_mutex_lock(&readers->lock);
	while (!readers->stopped) {
		const int64_t start_ns = readers->asked_count
						 ? readers->asked[readers->asked_count - 1].start_ns
						 : INT64_MAX;
		const struct timespec start = timespec_of(start_ns);

		if (start_ns <= monotonic_ns())
			answer_next(readers);
		else
			pthread_cond_clockwait(&readers->changed, &readers->lock, CLOCK_MONOTONIC,
					       &start);
	}
	leave(readers);
	return NULL;
}

int work_readers_start(const struct work_source *source, struct work_readers **out,
		       struct error *error)
{
	struct work_readers *const readers = xcalloc(1, sizeof(*readers));
	sigset_t all, usual;
	int err = 0;

	*readers = (struct work_readers){ .source = *source,
					  .setting_names = error->setting_names,
					  .lock = PTHREAD_MUTEX_INITIALIZER,
					  .changed = PTHREAD_COND_INITIALIZER,
					  .users = 1 };
	*out = readers;
	if (source->command)
		login_environment(); /* Its first call is not for threads. */
	sigfillset(&all);            /* Signals must wake the caller. */
	pthread_sigmask(SIG_SETMASK, &all, &usual);
	for (int i = 0; !err && i < THREADS; i++) {
		pthread_t thread;

		err = -pthread_create(&thread, NULL, answer_all, readers);
		if (!err) {
			readers->users++;
			pthread_detach(thread);
		}
	}
	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	return err ? fail(error, err, "cannot start a thread: %s; check `ulimit -u`",
			  strerror(-err))
		   : 0;
}

void work_readers_stop(struct work_readers *readers)
{
	if (!readers)
		return;
	pthread_mutex_lock(&readers->lock);
	readers->stopped = true;
	pthread_cond_broadcast(&readers->changed);
	leave(readers);
}

static int compare_start(const void *start_ns, const void *request)
{
	return COMPARE(((const struct work_request *)request)->start_ns,
		       *(const int64_t *)start_ns);
}

void work_readers_ask(struct work_readers *readers, uint32_t tenant_id, const char *name,
		      int64_t start_ns)
{
	size_t at;

	pthread_mutex_lock(&readers->lock);
	at = lower_bound(&start_ns, readers->asked, readers->asked_count, sizeof(*readers->asked),
			 compare_start);
	*INSERT(readers->asked, readers->asked_count, at) =
		(struct work_request){ tenant_id, xstrdup(name), .start_ns = start_ns };
	if (at == readers->asked_count - 1)
		pthread_cond_broadcast(&readers->changed);
	pthread_mutex_unlock(&readers->lock);
}

bool work_readers_take(struct work_readers *readers, struct work_request *out)
{
	bool found;

	pthread_mutex_lock(&readers->lock);
	found = readers->answered_count;
	if (found)
		*out = readers->answered[--readers->answered_count];
	pthread_mutex_unlock(&readers->lock);
	return found;
}
