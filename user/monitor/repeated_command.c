#include "user/monitor/repeated_command.h"

#include <stdlib.h>

#include "user/base/clock.h"
#include "user/base/memory.h"
#include "user/run/child.h"

#define DRAIN_EVERY_NS (100 * NS_PER_MS)

struct runs {
	struct child_spec spec;
	struct sandbox *sandbox;
	struct subgroup *subgroup;
	struct monitor *monitor;
	uint32_t tenant_id;
	int64_t work;
};

int runs_open(const char *name, char *const *command, struct runs **out, struct error *error)
{
	struct runs *const runs = xcalloc(1, sizeof(*runs));
	const int err = sandbox_open(&runs->sandbox, error);

	runs->spec = (struct child_spec){ .name = name, .command = command };
	*out = runs;
	return err ? err : sandbox_add(runs->sandbox, name, &runs->subgroup, error);
}

void runs_close(struct runs *runs)
{
	if (!runs)
		return;
	sandbox_close(runs->sandbox);
	free(runs);
}

int runs_watch(struct runs *runs, struct monitor *monitor, struct error *error)
{
	runs->monitor = monitor;
	return monitor_watch(monitor, subgroup_path(runs->subgroup), runs->spec.name,
			     &runs->tenant_id, error);
}

int runs_once(struct runs *runs, struct error *error)
{
	struct child *run = NULL;
	int result = child_start(runs->subgroup, &runs->spec, &run, error);

	while (!result) {
		result = child_wait(&run, 1, monotonic_ns() + DRAIN_EVERY_NS, error);
		if (!result) /* The ring must not overflow during a long run. */
			result = monitor_wait(runs->monitor, monotonic_ns() + NS_PER_MS, error);
	}
	child_stop(run, error);
	if (result < 0)
		return result;
	runs->work++;
	return 0;
}

int runs_read(struct runs *runs, struct interval **out, struct error *error)
{
	const int err = monitor_read(runs->monitor, out, error);
	struct sample *const sample = err ? NULL : interval_sample(*out, runs->tenant_id);

	if (sample) /* Otherwise the runs' CPU time was lost, and their work goes with it. */
		sample->counts[COUNT_WORK] = runs->work;
	runs->work = 0;
	return err;
}
