#include "user/monitor/sampler.h"

#include <sys/param.h>

#include "user/base/clock.h"
#include "user/base/interrupt.h"

/* On a grid, so that lateness neither adds up nor causes a burst of intervals. */
static void schedule(struct sampler *sampler, int64_t elapsed_ns)
{
	const int64_t next_ns = (elapsed_ns / sampler->interval_ns + 1) * sampler->interval_ns;

	sampler->due_ns = sampler->start_ns + MIN(next_ns, sampler->duration_ns);
	sampler->ended = elapsed_ns >= sampler->duration_ns;
}

struct sampler sampler_start(struct monitor *monitor, int64_t interval_ns, int64_t duration_ns)
{
	struct sampler sampler = { monitor, interval_ns, duration_ns, .start_ns = monotonic_ns() };

	schedule(&sampler, 0);
	return sampler;
}

static int end_interval(struct sampler *sampler, struct interval **out, struct error *error)
{
	int err;

	schedule(sampler, monotonic_ns() - sampler->start_ns);
	err = monitor_read(sampler->monitor, out, error);
	if (err)
		return err;
	monitor_count_work(sampler->monitor, sampler->due_ns, error);
	return 1;
}

int sampler_poll(struct sampler *sampler, int fd, struct interval **out, struct error *error)
{
	const int err = monitor_wait_for(sampler->monitor, fd, sampler->due_ns, error);

	return err || monotonic_ns() < sampler->due_ns ? err : end_interval(sampler, out, error);
}

int sampler_next(struct sampler *sampler, struct interval **out, struct error *error)
{
	int result;

	if (sampler->ended || interrupted())
		return 0;
	result = sampler_poll(sampler, -1, out, error);
	return result == -EINTR ? end_interval(sampler, out, error) : result;
}
