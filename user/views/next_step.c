#include "user/views/next_step.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/run/words.h"

#define SET_PROPERTY "sudo systemctl set-property --runtime"

/* Writes the text as one word of a shell, and frees it. */
static void put_word(FILE *stream, char *text)
{
	char *const word = words_line((char *[]){ text, NULL });

	fprintf(stream, " %s", word);
	free(word);
	free(text);
}

/* The system's unit that a cgroup is, or NULL. Only slices lie above one; what lies below a service
 * is that service's own, as a user's units are. systemd marks a name that it escaped with '_'. */
static const char *unit_of(const char *cgroup)
{
	const char *const last = cgroup ? strrchr(cgroup, '/') : NULL;

	if (!last ||
	    fnmatch("*(/+([!/]).slice)/[!_/-]*([!/]).@(slice|service|scope)", cgroup, FNM_EXTMATCH))
		return NULL;
	return last + 1;
}

/* One setting, as systemd takes it and as the limit's file does. It frees both. */
static void put_setting(FILE *stream, const struct limit *limit, char *property, char *content)
{
	const char *const unit = unit_of(limit->cgroup);
	const bool is_v1 = !strcmp(limit->file, "cpu.cfs_quota_us");

	if (ftell(stream))
		fputs(" && ", stream);
	if (unit) {
		fputs(SET_PROPERTY, stream);
		put_word(stream, xstrdup(unit));
		put_word(stream, property);
		free(content);
		return;
	}
	fputs("echo", stream);
	put_word(stream, content);
	fputs(" | sudo tee", stream);
	put_word(stream, xasprintf("/sys/fs/cgroup%s%s/%s", is_v1 ? "/cpu" : "", limit->cgroup,
				   limit->file));
	free(property);
}

/* "8:0 rbps=max wbps=1000000 riops=max wiops=max", and after a comma the next device. */
static void double_io_limit(FILE *stream, const struct limit *limit)
{
	static const struct {
		const char *key, *property;
	} rates[] = { { " rbps=", "IOReadBandwidthMax" },
		      { " wbps=", "IOWriteBandwidthMax" },
		      { " riops=", "IOReadIOPSMax" },
		      { " wiops=", "IOWriteIOPSMax" } };
	char *const devices = xstrdup(limit->value);

	for (char *rest = devices, *device; (device = strsep(&rest, ","));)
		for (size_t i = 0; i < COUNT_OF(rates); i++) {
			const char *const at = strstr(device, rates[i].key);
			const double rate = at ? 2 * strtod(at + strlen(rates[i].key), NULL) : 0;
			const int length = (int)strcspn(device, " ");

			if (rate > 0)
				put_setting(stream, limit,
					    xasprintf("%s=/dev/block/%.*s %.0f", rates[i].property,
						      length, device, rate),
					    xasprintf("%.*s%s%.0f", length, device, rates[i].key,
						      rate));
		}
	free(devices);
}

static const char *double_limit(FILE *stream, const struct limit *limit)
{
	char *period;
	const double amount = 2 * strtod(limit->value, &period);

	if (!strcmp(limit->file, "io.max"))
		double_io_limit(stream, limit);
	else /* A quota written alone keeps its period. */
		put_setting(stream, limit,
			    *period ? xasprintf("CPUQuota=%.0f%%",
						ceil(100 * amount / strtod(period, NULL)))
				    : xasprintf("Memory%s=%.0f",
						strcmp(limit->file, "memory.high") ? "Max" : "High",
						amount),
			    xasprintf("%.0f", amount));
	return "double the limit";
}

/* With a glob that matches its name alone. */
static void put_tenant(FILE *stream, const char *option, const struct tenant *tenant)
{
	char *const glob = xcalloc(2 * strlen(tenant->name) + 1, 1);
	char *end = glob;

	for (const char *c = tenant->name; *c; *end++ = *c++)
		if (strchr("*?[\\", *c))
			*end++ = '\\';
	fputs(option, stream);
	put_word(stream, glob);
}

static void put_top_of(FILE *stream, const struct tenant *tenant)
{
	put_tenant(stream, "sudo cotenant top --tenant", tenant);
}

/* No limit relieves a lack of memory, and the root cgroup takes none. */
static const char *restrain_culprit(FILE *stream, const struct blame *blame)
{
	const struct tenant *const culprit = &blame->sum.suspects->tenant;

	if (blame->sum.harm == HARM_MEMORY || (culprit->cgroup && !strcmp(culprit->cgroup, "/"))) {
		put_top_of(stream, culprit);
		return "see whether the culprit is still at it, then limit or move it";
	}
	put_tenant(stream, "sudo cotenant protect --tenant", &blame->victim);
	put_tenant(stream, " --may-limit", culprit);
	return "limit the culprit while that measurably helps";
}

static const char *look_further(FILE *stream, const struct blame *blame)
{
	const enum harm harm = blame->sum.harm;

	if (blame->verdict == VERDICT_OWN_LIMIT || harm == HARM_QUEUEING) {
		put_top_of(stream, &blame->victim);
		return "press Enter there for its limits, and for who holds its CPUs";
	}
	if (harm == HARM_DEGRADATION) {
		fputs("sudo cotenant blame -d 5m", stream);
		return "watch the whole host for longer";
	}
	fprintf(stream, "sudo cotenant top --sort %s",
		harm == HARM_WAIT ? "cpu"
		: harm == HARM_IO ? "disk"
				  : "ram");
	return "see who uses most on the whole host";
}

struct next_step blame_next_step(const struct blame *blame)
{
	struct next_step step = { 0 };
	size_t size;
	FILE *stream;

	if (blame->verdict == VERDICT_UNHARMED)
		return step;
	stream = xmemstream(&step.command, &size);
	if (blame->verdict == VERDICT_NEIGHBOUR)
		step.purpose = restrain_culprit(stream, blame);
	else if (blame->verdict == VERDICT_OWN_LIMIT && blame->sum.limit.file)
		step.purpose = double_limit(stream, &blame->sum.limit);
	else
		step.purpose = look_further(stream, blame);
	fclose(stream);
	return step;
}
