#include "user/views/verdict_text.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/memory.h"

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

char *blame_headline(const struct blame *blame)
{
	const char *const name = blame->victim.name;
	char *culprits, *text;

	if (blame->verdict == VERDICT_UNHARMED)
		return xasprintf("%s is not slowed", name);
	if (blame->verdict == VERDICT_OWN_LIMIT)
		return xasprintf("%s is held back by its own limit", name);
	if (blame->verdict == VERDICT_UNCLEAR)
		return xasprintf("%s is slowed, with no clear culprit", name);
	culprits = episode_cause_text(&blame->sum);
	text = xasprintf("%s is slowed by %s", name, culprits);
	free(culprits);
	return text;
}

static void put_harm(FILE *stream, const struct blame *blame)
{
	const struct episode *const sum = &blame->sum;
	const struct measurement size = episode_size(sum);

	if (sum->harm == HARM_DEGRADATION) {
		fprintf(stream, "degraded by %.0f%%", 100 * size.value);
		if (!isnan(size.low))
			fprintf(stream, " (%.0f to %.0f)", 100 * size.low, 100 * size.high);
	} else if (sum->harm == HARM_THROTTLING) {
		fprintf(stream, "throttled for %.0f%% of the time",
			100 * sum->throttled_seconds / sum->seconds);
	} else if (sum->harm == HARM_IO || sum->harm == HARM_MEMORY) {
		fprintf(stream, "stalled on %s for %.0f%% of the time",
			sum->harm == HARM_IO ? "I/O" : "memory", 100 * size.value);
	} else {
		fprintf(stream, "waited %.3g s for a CPU and ran for %.3g s", sum->lost_seconds,
			sum->cpu_seconds);
		if (sum->longest_seconds)
			fprintf(stream, ", up to %.0f ms at once,", 1e3 * sum->longest_seconds);
	}
	fprintf(stream, " in %zu of %zu intervals", sum->intervals, blame->intervals);
}

static const char *what_culprit_did(const struct episode *sum)
{
	if (sum->harm == HARM_IO)
		return "kept its disk busy";
	if (sum->harm == HARM_MEMORY)
		return "took the memory";
	if (sum->proof == PROOF_HOLDERS)
		return "held the CPU meanwhile";
	if (sum->harm == HARM_WAIT)
		return "was the busiest on its CPUs";
	return sum->proof == PROOF_TIMING ? "raises its cost whenever it runs"
					  : "was the busiest under its cache, and never rested";
}

static const char *what_is_missing(const struct episode *sum)
{
	if (sum->harm == HARM_QUEUEING)
		return "no neighbour had the CPU: its own threads queue, or a hypervisor took it";
	if (sum->suspect_count)
		return "many neighbours each take a little, so the host is too full";
	if (sum->harm == HARM_IO)
		return "no neighbour that was watched kept its disk busy, and no limit is reached";
	if (sum->harm == HARM_MEMORY)
		return "no neighbour that was watched took memory, and no limit is reached";
	return "no neighbour that was watched explains it";
}

char *blame_text(const struct blame *blame)
{
	const struct episode *const sum = &blame->sum;
	char *text;
	size_t size;
	FILE *stream;

	if (blame->verdict == VERDICT_UNHARMED)
		return xasprintf("no slowdown seen in %zu interval%s", blame->intervals,
				 blame->intervals == 1 ? "" : "s");
	stream = xmemstream(&text, &size);
	put_harm(stream, blame);
	if (blame->verdict == VERDICT_NEIGHBOUR)
		fprintf(stream, "; %s %s", blame_culprit(blame)->name, what_culprit_did(sum));
	else if (blame->verdict == VERDICT_UNCLEAR)
		fprintf(stream, "; %s", what_is_missing(sum));
	else if (sum->limit.file)
		fprintf(stream, "; %s sets %s to %s", sum->limit.cgroup, sum->limit.file,
			sum->limit.value);
	else
		fputs("; which cgroup sets the CPU quota was not recorded", stream);
	fclose(stream);
	return text;
}
