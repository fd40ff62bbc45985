#include "user/views/verdict_text.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/memory.h"

/* Losses are summed over tasks, and from here on no longer read as a share of the time. */
#define SEVERAL_TASKS 1.05

char *episode_cause_text(const struct episode *episode)
{
	const size_t culprits = episode_culprits(episode);
	char *text;
	size_t size;
	FILE *const stream = xmemstream(&text, &size);

	for (size_t i = 0; i < culprits; i++) {
		fprintf(stream, "%s%s", i ? ", " : "", episode->suspects[i].tenant.name);
		if (culprits > 1)
			fprintf(stream, " %.0f%%",
				100 * episode_share(episode, &episode->suspects[i]));
	}
	if (!culprits)
		fputs(episode_verdict(episode) == VERDICT_OWN_LIMIT ? "(own limit)" : "(unclear)",
		      stream);
	fclose(stream);
	return text;
}

static void put_size(FILE *stream, const struct episode *sum)
{
	static const char *const states[HARM_KINDS] = {
		[HARM_WAIT] = "waiting for a CPU",     [HARM_THROTTLING] = "throttled",
		[HARM_QUEUEING] = "waiting for a CPU", [HARM_IO] = "stalled on I/O",
		[HARM_MEMORY] = "stalled on memory",
	};
	const double size = episode_size(sum).value;

	if (sum->harm == HARM_DEGRADATION)
		fprintf(stream, "degraded by %.0f%%", 100 * size);
	else if (size < SEVERAL_TASKS)
		fprintf(stream, "%s %.0f%% of the time", states[sum->harm], 100 * fmin(size, 1));
	else
		fprintf(stream, "%.1f tasks %s", size, states[sum->harm]);
}

char *blame_headline(const struct blame *blame)
{
	char *const cause = episode_cause_text(&blame->sum);
	char *text;
	size_t size;
	FILE *const stream = xmemstream(&text, &size);

	fputs(blame->victim.name, stream);
	if (blame->verdict == VERDICT_UNHARMED)
		fputs(" is not slowed", stream);
	else if (blame->verdict == VERDICT_OWN_LIMIT)
		fputs(" is held back by its own limit: ", stream);
	else if (blame->verdict == VERDICT_UNCLEAR)
		fputs(" is slowed, with no clear culprit: ", stream);
	else
		fprintf(stream, " is slowed by %s: ", cause);
	if (blame->verdict != VERDICT_UNHARMED)
		put_size(stream, &blame->sum);
	fclose(stream);
	free(cause);
	return text;
}

static void put_measured(FILE *stream, const struct blame *blame)
{
	const struct episode *const sum = &blame->sum;
	const struct measurement size = episode_size(sum);

	fprintf(stream, "In %zu of %zu intervals ", sum->intervals, blame->intervals);
	if (sum->harm == HARM_DEGRADATION) {
		fprintf(stream, "its work cost %.0f%% more", 100 * size.value);
		if (round(100 * size.low) < round(100 * size.high))
			fprintf(stream, " (%.0f%% to %.0f%%)", 100 * size.low, 100 * size.high);
	} else {
		fprintf(stream, "it %s for %.2f s",
			sum->harm == HARM_IO || sum->harm == HARM_MEMORY ? "stalled" : "waited",
			sum->lost_seconds);
		if (sum->longest_seconds >= 1e-3)
			fprintf(stream, ", up to %.0f ms at once,", 1e3 * sum->longest_seconds);
		if (!isnan(sum->cpu_seconds))
			fprintf(stream, " and ran for %.2f s", sum->cpu_seconds);
	}
	fputs(". ", stream);
}

static const char *what_culprits_did(const struct episode *sum)
{
	if (sum->harm == HARM_IO)
		return "kept its disk busy meanwhile";
	if (sum->harm == HARM_MEMORY)
		return "took memory meanwhile";
	if (sum->proof == PROOF_HOLDERS)
		return "held the CPU meanwhile";
	if (sum->harm == HARM_WAIT)
		return "ran most on its CPUs; the trace does not record who held them";
	return sum->proof == PROOF_TIMING ? "started and stopped as that cost rose and fell"
					  : "ran most under its cache, and never rested";
}

static double suspects_share(const struct episode *sum)
{
	double share = 0;

	for (size_t i = 0; i < sum->suspect_count; i++)
		share += episode_share(sum, &sum->suspects[i]);
	return share;
}

#define UNWATCHED "; --cgroup hides all other tenants"

static const char *what_is_missing(const struct episode *sum)
{
	if (sum->harm == HARM_QUEUEING)
		return "No neighbour had the CPU: its own threads queue, or a hypervisor took it";
	if (sum->harm == HARM_WAIT && sum->proof != PROOF_HOLDERS)
		return "The trace does not record who held the CPU, and no neighbour stands out";
	if (sum->suspect_count == SUSPECTS_MAX || suspects_share(sum) > 0.5)
		return "Many neighbours each take a little, so the host is too full";
	if (sum->harm == HARM_WAIT)
		return "Tasks that were not watched held the CPU" UNWATCHED;
	if (sum->harm == HARM_IO)
		return "It reached no limit, and no watched neighbour kept its disk busy" UNWATCHED;
	if (sum->harm == HARM_MEMORY)
		return "It reached no limit, and no watched neighbour took memory" UNWATCHED;
	return "No watched neighbour explains that, so its own work may have changed" UNWATCHED;
}

char *blame_text(const struct blame *blame)
{
	const struct episode *const sum = &blame->sum;
	char *text;
	size_t size;
	FILE *stream;

	if (blame->verdict == VERDICT_UNHARMED)
		return xasprintf("No slowdown was seen in %zu interval%s.", blame->intervals,
				 blame->intervals == 1 ? "" : "s");
	stream = xmemstream(&text, &size);
	put_measured(stream, blame);
	if (blame->verdict == VERDICT_NEIGHBOUR)
		fprintf(stream, "%s %s.",
			episode_culprits(sum) > 1 ? "The culprits" : blame_culprit(blame)->name,
			what_culprits_did(sum));
	else if (blame->verdict == VERDICT_UNCLEAR)
		fprintf(stream, "%s.", what_is_missing(sum));
	else if (sum->limit.file)
		fprintf(stream, "The limit is %s = %s, in the cgroup %s.", sum->limit.file,
			sum->limit.value, sum->limit.cgroup);
	else
		fputs("The trace does not record which cgroup sets the limit.", stream);
	fclose(stream);
	return text;
}
