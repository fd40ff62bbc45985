#include "user/base/interrupt.h"

#include <signal.h>

#include "user/base/clock.h"
#include "user/base/memory.h"

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP };
static volatile sig_atomic_t stop_requested;

static void request_stop(int number)
{
	stop_requested = number;
}

void interrupt_catch(void)
{
	const struct sigaction action = { .sa_handler = request_stop,
					  .sa_flags = SA_RESETHAND | SA_RESTART };

	for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
		struct sigaction inherited;

		sigaction(stop_signals[i], NULL, &inherited);
		if (stop_signals[i] != SIGHUP || inherited.sa_handler != SIG_IGN) /* nohup */
			sigaction(stop_signals[i], &action, NULL);
	}
}

bool interrupted(void)
{
	return stop_requested;
}

int interruptible_poll(struct pollfd *fds, nfds_t count, int64_t deadline_ns, struct error *error)
{
	sigset_t blocked, usual;
	int ready = -EINTR;

	sigemptyset(&blocked);
	for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
		sigaddset(&blocked, stop_signals[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, &usual);
	while (ready == -EINTR && !stop_requested) {
		const int64_t left_ns = deadline_ns - monotonic_ns();
		const struct timespec timeout = timespec_of(left_ns > 0 ? left_ns : 0);

		ready = ppoll(fds, count, &timeout, &usual);
		if (ready < 0)
			ready = last_error();
	}
	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	return ready == -EINTR || ready >= 0 ? ready : fail(error, ready, "cannot wait: %m");
}
