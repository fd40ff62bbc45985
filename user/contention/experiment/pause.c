#include "user/contention/experiment/pause.h"

#include <signal.h>
#include <string.h>
#include <sys/time.h>

#include "user/base/clock.h"
#include "user/contention/experiment/stressor.h"
#include "user/run/cgroup_files.h"

#define PHASES_MAX 3 /* A count of work rises unevenly. */
/* A task stops only when it runs: cpu.max's usual period. */
#define THROTTLED_NS (100 * NS_PER_MS)
#define TENANT_NS (5 * NS_PER_MS)  /* To stop each. */
#define RESUME_NS (20 * NS_PER_MS) /* The timer rings this early. */

static const struct running_tenant *paused;
static size_t paused_count;
static volatile sig_atomic_t expired;

int64_t pause_limit_ns(int64_t phase_ns, size_t count, size_t stressor_count)
{
	return THROTTLED_NS + (int64_t)count * TENANT_NS +
	       (int64_t)stressor_count * WARM_UP_MAX_NS + PHASES_MAX * phase_ns + RESUME_NS;
}

static void expire(int number)
{
	const int saved = errno;

	(void)number;
	expired = true;
	for (size_t i = 0; i < paused_count; i++)
		control_resume(paused[i].control); /* pause_end() reports a failure. */
	errno = saved;
}

/* 0 stops the timer. */
static void ring_after(int64_t ns)
{
	const struct itimerval timer = { .it_value = { ns / NS_PER_S, ns % NS_PER_S / NS_PER_US } };

	setitimer(ITIMER_REAL, &timer, NULL);
}

static void catch_alarm(void)
{
	const struct sigaction action = { .sa_handler = expire, .sa_flags = SA_RESTART };
	sigset_t alarm;

	sigaction(SIGALRM, &action, NULL);
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigprocmask(SIG_UNBLOCK, &alarm, NULL); /* A mask is inherited. */
}

int pause_begin(const struct running_tenant *tenants, size_t count, int64_t limit_ns,
		struct error *error)
{
	const int64_t deadline_ns = monotonic_ns() + limit_ns - RESUME_NS;

	paused = tenants;
	paused_count = count;
	expired = false;
	if (!count)
		return 0;
	catch_alarm();
	ring_after(limit_ns - RESUME_NS);
	for (size_t i = 0; i < count && !expired; i++) {
		const int err = control_pause(tenants[i].control, deadline_ns);

		if (err == -ETIMEDOUT)
			expired = true;
		else if (err)
			return fail(error, err, "cannot pause %s: %s; check that it still runs",
				    tenants[i].tenant.name, strerror(-err));
	}
	return 0;
}

bool pause_has_expired(void)
{
	return expired;
}

int pause_end(struct error *error)
{
	int err = 0;

	for (size_t i = 0; i < paused_count; i++) {
		const int failed = control_resume(paused[i].control);

		if (failed && failed != -ENOENT)
			err = fail(error, failed,
				   "cannot resume %s: %s; write 0 to %s/cgroup.freeze",
				   paused[i].tenant.name, strerror(-failed), paused[i].folder);
	}
	ring_after(0);
	return err;
}
