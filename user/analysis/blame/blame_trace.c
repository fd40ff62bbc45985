/* A trace may be too long, and have too many tenants, to keep sums for every pair. So a first pass
 * lets each window nominate suspects, and a second weighs only those over the whole span. */
#include <math.h>
#include <stdlib.h>

#include "user/analysis/blame/evidence.h"
#include "user/base/compare.h"
#include "user/base/memory.h"

#define NOMINEES_MAX 10

struct nominee {
	size_t file;
	double votes;
};

/* On one of the trace's tenants. */
struct file {
	bool wanted;
	struct nominee *nominees;
	struct suspect_evidence *evidence; /* On each nominee. */
	size_t nominee_count;
	struct victim_evidence *sums; /* NULL until it has run. */
	/* What the first pass learned in the end, about the timeline born at that tick. */
	double scale;
	size_t born;
	const struct point *now; /* NULL unless it ran in this interval. */
};

struct candidates {
	const struct tenant *tenants;
	struct file *files; /* One for each. */
	size_t count;
};

static int compare_id(const void *key, const void *element)
{
	const struct tenant *const a = key, *const b = element;

	return COMPARE(a->id, b->id);
}

static struct file *file_of(const struct candidates *candidates, const struct tenant *tenant)
{
	const struct tenant *const found = bsearch(tenant, candidates->tenants, candidates->count,
						   sizeof(*tenant), compare_id);

	return &candidates->files[found - candidates->tenants];
}

static void nominate(struct file *victim, struct nominee nominee)
{
	struct nominee *weakest = victim->nominees;

	for (size_t i = 0; i < victim->nominee_count; i++) {
		if (victim->nominees[i].file == nominee.file) {
			victim->nominees[i].votes += nominee.votes;
			return;
		}
		if (victim->nominees[i].votes < weakest->votes)
			weakest = &victim->nominees[i];
	}
	if (victim->nominee_count < NOMINEES_MAX)
		*APPEND(victim->nominees, victim->nominee_count) = nominee;
	else if (weakest->votes < nominee.votes)
		*weakest = nominee;
}

static void hear_window(const struct candidates *candidates, const struct observer *observer)
{
	size_t count;
	const struct tenant_state *const states = observer_states(observer, &count);

	for (size_t i = 0; i < count; i++) {
		struct file *const file = file_of(candidates, states[i].tenant);
		const struct timeline *const timeline = state_timeline(&states[i]);
		struct blame blame;

		if (!file->wanted)
			continue;
		file->scale = timeline_scale(timeline);
		file->born = timeline->born;
		blame = observer_blame(observer, &states[i]);
		for (size_t j = 0; j < blame.suspect_count; j++) {
			const struct suspect *const suspect = &blame.suspects[j];

			nominate(file, (struct nominee){ file_of(candidates, suspect->tenant) -
								 candidates->files,
							 pow(suspect->score, 3) * blame.lost });
		}
	}
}

static void hear_victim(const struct candidates *candidates, struct file *file,
			const struct timeline *timeline)
{
	const double scale = timeline->born == file->born ? file->scale : timeline_scale(timeline);
	const struct losses losses = losses_of(file->now, scale);

	if (!file->sums) {
		file->sums = xcalloc(1, sizeof(*file->sums));
		file->evidence = xcalloc(file->nominee_count, sizeof(*file->evidence));
	}
	if (!isnan(scale))
		file->sums->baseline =
			timeline->given.kind ? timeline->given.kind : BASELINE_LEARNED;
	victim_evidence_add(file->sums, file->now, &losses);
	for (size_t i = 0; i < file->nominee_count; i++) {
		const struct point *const suspect = candidates->files[file->nominees[i].file].now;

		if (suspect)
			suspect_evidence_add(&file->evidence[i], suspect, file->now, &losses);
	}
}

static void hear_interval(const struct candidates *candidates, const struct observer *observer,
			  const struct interval *interval, size_t tick)
{
	size_t count;
	const struct tenant_state *const states = observer_states(observer, &count);
	struct file **const files = xcalloc(count, sizeof(struct file *));
	const struct sample *sample = interval->samples; /* In the order of the states. */

	for (size_t i = 0; i < count; i++) {
		if (states[i].sample) {
			files[i] = &candidates->files[sample++->tenant - candidates->tenants];
			files[i]->now = timeline_at(state_timeline(&states[i]), tick);
		}
	}
	for (size_t i = 0; i < count; i++)
		if (files[i] && files[i]->wanted)
			hear_victim(candidates, files[i], state_timeline(&states[i]));
	for (size_t i = 0; i < count; i++)
		if (files[i])
			files[i]->now = NULL;
	free(files);
}

static int read_span(const struct candidates *candidates, struct trace_reader *reader,
		     struct span span, const struct baselines *baselines, bool nominating,
		     struct error *error)
{
	struct observer *const observer = observer_new(trace_header(reader), baselines);
	const struct interval *interval;
	int result = trace_seek(reader, span, error);

	for (size_t tick = 0; result >= 0 && (result = trace_next(reader, &interval, error)) == 1;
	     tick++) {
		observer_add(observer, interval);
		if (!nominating)
			hear_interval(candidates, observer, interval, tick);
		else if ((tick + 1) % (OBSERVER_WINDOW * 3 / 4) == 0) /* Windows overlap. */
			hear_window(candidates, observer);
	}
	if (nominating)
		hear_window(candidates, observer);
	observer_free(observer);
	return result;
}

static struct blame close_file(const struct candidates *candidates, struct file *file, bool placed)
{
	for (size_t i = 0; i < file->nominee_count; i++) {
		file->evidence[i].tenant = &candidates->tenants[file->nominees[i].file];
		file->evidence[i].shared_cpu &= placed;
	}
	return victim_evidence_verdict(file->sums, &candidates->tenants[file - candidates->files],
				       file->evidence, file->nominee_count);
}

int blame_trace(struct trace_reader *reader, struct span span, const struct baselines *baselines,
		const char *glob, struct blame **out, size_t *count, struct error *error)
{
	struct candidates candidates = { 0 };
	int err;

	candidates.tenants = trace_tenants(reader, &candidates.count);
	candidates.files = xcalloc(candidates.count, sizeof(*candidates.files));
	for (size_t i = 0; i < candidates.count; i++)
		candidates.files[i].wanted = tenant_matches(&candidates.tenants[i], glob);
	err = read_span(&candidates, reader, span, baselines, true, error);
	if (!err)
		err = read_span(&candidates, reader, span, baselines, false, error);
	*out = NULL;
	*count = 0;
	for (size_t i = 0; i < candidates.count; i++) {
		struct file *const file = &candidates.files[i];

		if (!err && file->sums)
			*APPEND(*out, *count) =
				close_file(&candidates, file, trace_header(reader)->cpu_count);
		free(file->sums);
		free(file->evidence);
		free(file->nominees);
	}
	free(candidates.files);
	blames_sort(*out, *count);
	return err;
}
