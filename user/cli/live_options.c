#include "user/cli/live_options.h"

int live_options_check(const struct live_options *flags, const struct trace_options *selection,
		       bool live, struct error *error)
{
	if (live && (selection->from || selection->to))
		return fail(error, -EINVAL, "--from and --to need a trace; live, use --duration");
	if (!live && flags->given)
		return fail(error, -EINVAL,
			    "a trace is already measured; choose a part of it with "
			    "--tenant, --from and --to");
	return 0;
}

int live_options_open(const struct live_options *flags, struct monitor **out, struct error *error)
{
	struct monitor_options options = flags->monitor;
	int err;

	options.watched_only |= flags->cgroups.count > 0;
	options.counters.events = flags->events.items;
	options.counters.event_count = flags->events.count;
	*out = NULL;
	err = monitor_open(&options, out, error);
	for (size_t i = 0; !err && i < flags->cgroups.count; i++)
		err = monitor_watch(*out, flags->cgroups.items[i], NULL, NULL, error);
	return err;
}
