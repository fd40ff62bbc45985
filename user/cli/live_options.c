#include "user/cli/live_options.h"

#include <string.h>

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

static int check_work(const struct live_options *flags, struct error *error)
{
	const struct work_source *const work = &flags->monitor.work;

	if (work->file && work->command)
		return fail(error, -EINVAL, "give either --work-file or --work-command");
	if ((flags->cgroups.count != 1 || flags->monitor.leaves) &&
	    (work->file ? !strstr(work->file, "{}") : work->command && !strchr(work->command, '$')))
		return fail(error, -EINVAL,
			    "each tenant needs its own count of work; put {} in the file's path or "
			    "$1 in the command, or measure one --cgroup");
	return 0;
}

int live_options_open(const struct live_options *flags, struct monitor **out, struct error *error)
{
	struct monitor_options options = flags->monitor;
	int err = check_work(flags, error);

	options.watched_only |= flags->cgroups.count > 0;
	options.counters.events = flags->events.items;
	options.counters.event_count = flags->events.count;
	*out = NULL;
	if (!err)
		err = monitor_open(&options, out, error);
	for (size_t i = 0; !err && i < flags->cgroups.count; i++)
		err = monitor_watch(*out, flags->cgroups.items[i], NULL, NULL, error);
	return err;
}
