#include "user/protect/levers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/clock.h"
#include "user/base/file.h"
#include "user/base/memory.h"
#include "user/base/text.h"

#define USE_TICKS 10 /* A bursty suspect's use is the most in so many intervals. */

/* The least that either version of cgroups takes. */
#define WEIGHT_MIN 2
#define QUOTA_MIN_US 1000
#define RATE_MIN 2

static void find_device(const struct sample *sample, struct use *use)
{
	const struct device_io *busiest = NULL;
	char *number;

	for (size_t i = 0; sample && i < sample->device_count; i++)
		if (!busiest || sample->devices[i].requests > busiest->requests)
			busiest = &sample->devices[i];
	number = busiest ? file_text("/sys/block/%s/dev", busiest->name) : NULL;
	if (number)
		snprintf(use->device, sizeof(use->device), "%s", text_trim(number, "\n"));
	free(number);
}

struct use use_of(const struct history *history, const struct timeline *suspect,
		  const struct timeline *victim)
{
	const struct point *const now = timeline_at(suspect, history->ticks - 1);
	struct use use = {
		.others_cpus = fdim(cpu_load_within(&history->load, now->places), now->activity),
		.read_bytes = suspect->recent[COUNT_READ_BYTES] * NS_PER_S,
		.written_bytes = suspect->recent[COUNT_WRITTEN_BYTES] * NS_PER_S,
		.requests = suspect->recent[COUNT_IO_REQUESTS] * NS_PER_S,
	};
	double costs = 0;

	for (size_t ago = 1; ago <= USE_TICKS && ago <= history->ticks; ago++) {
		const size_t tick = history->ticks - ago;
		const struct point *const harmed = timeline_at(victim, tick);

		use.cpus = fmax(use.cpus, timeline_at(suspect, tick)->activity);
		use.victim_waits = fmax(use.victim_waits, harmed->shares[COUNT_NEIGHBOUR_WAIT_NS]);
		if (harmed->cost > 0) {
			use.victim_log_cost += log(harmed->cost);
			costs++;
		}
	}
	use.victim_log_cost /= costs;
	find_device(suspect->sample, &use);
	return use;
}

/* An idle class gets only what others leave. The victim can take no more than it has waited. */
static double lowest_idle(const struct use *use, double floor)
{
	return use->cpus - use->victim_waits >= floor * use->cpus ? 0 : NAN;
}

static char *spell_idle(const char *old, const struct use *use, double position)
{
	(void)use;
	(void)position;
	return strcmp(old, "0") ? NULL : xstrdup("1");
}

/* If all want more, a suspect with u CPUs beside others with r gets (u + r) p u / (p u + r) at
 * position p. Beside one equal, a floor of a tenth is reached at p = 1/19. */
static double lowest_weight(const struct use *use, double floor)
{
	const double others = fmax(use->others_cpus, use->victim_waits);

	return floor * others / (use->cpus * (1 - floor) + others);
}

static char *spell_weight(const char *old, const struct use *use, double position)
{
	const double weight = strtod(old, NULL), lower = fmax(ceil(weight * position), WEIGHT_MIN);

	(void)use;
	return lower < weight ? xasprintf("%.0f", lower) : NULL;
}

/* A quota binds even on an idle host, so it also leaves the floor's share of one whole CPU. */
static double lowest_quota(const struct use *use, double floor)
{
	return floor * fmax(use->cpus, 1) / use->cpus;
}

/* "max 100000" or "20000 100000"; in version 1, "-1" or "20000". */
static char *spell_quota(const char *old, const struct use *use, double position)
{
	const char *const period = strchrnul(old, ' ');
	const double before = strtod(old, NULL);
	const double quota = fmax(
		ceil(position * use->cpus * (*period ? strtod(period, NULL) : use->v1_period_us)),
		QUOTA_MIN_US);

	return before <= 0 || quota < before ? xasprintf("%.0f%s", quota, period) : NULL;
}

static double lowest_io(const struct use *use, double floor)
{
	return *use->device && use->read_bytes + use->written_bytes > 0 ? floor : NAN;
}

/* Each direction gets the whole allowance, so that a writer can still read, and the reverse. */
static char *spell_io(const char *old, const struct use *use, double position)
{
	static const char *const keys[] = { " rbps=", " wbps=", " riops=", " wiops=" };
	const double rates[] = { use->read_bytes + use->written_bytes, use->requests };
	char *text;
	size_t size;
	FILE *const stream = xmemstream(&text, &size);

	fputs(use->device, stream);
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		const char *const at = strstr(old, keys[i]);
		const double before = at ? strtod(at + strlen(keys[i]), NULL) : 0;
		const double rate = fmax(ceil(position * rates[i / 2]), RATE_MIN);

		fprintf(stream, "%s%.0f", keys[i], before > 0 ? fmin(before, rate) : rate);
	}
	fclose(stream);
	if (strcmp(text, old) != 0)
		return text;
	free(text);
	return NULL;
}

/* clang-format off */
const struct lever levers[LEVER_KINDS] = {
	[LEVER_IDLE] = { "idle", 1 << HARM_WAIT, "cpu", "cpu.idle", "cpu.idle",
			 true, lowest_idle, spell_idle },
	[LEVER_WEIGHT] = { "weight", 1 << HARM_WAIT, "cpu", "cpu.weight", "cpu.shares",
			   true, lowest_weight, spell_weight },
	[LEVER_QUOTA] = { "quota", 1 << HARM_WAIT | 1 << HARM_DEGRADATION, "cpu", "cpu.max", "cpu.cfs_quota_us",
			  false, lowest_quota, spell_quota },
	[LEVER_IO] = { "io", 1 << HARM_IO, "io", "io.max", NULL,
		       false, lowest_io, spell_io },
};
/* clang-format on */

const char *lever_mount(const struct lever *lever, const struct cgroup_mounts *mounts)
{
	char *const controllers = file_text("%s/cgroup.controllers", mounts->v2);
	const char *mount = lever->v1_file ? mounts->v1_cpu : NULL;

	for (char *rest = controllers, *word; (word = strsep(&rest, " \n"));)
		if (!strcmp(word, lever->controller))
			mount = mounts->v2;
	free(controllers);
	return mount;
}

bool levers_share_controller(const struct lever *a, const struct lever *b)
{
	return !strcmp(a->controller, b->controller);
}
