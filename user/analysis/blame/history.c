#include "user/analysis/blame/history.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/checksum.h"
#include "user/base/clock.h"
#include "user/base/compare.h"
#include "user/base/memory.h"

/* Only to weigh neighbours where a trace has no CPU time. No such guess is ever shown. */
#define CYCLES_PER_NS 2.5

const struct point point_idle = { .cost = NAN, .predicted = NAN, .error = NAN, .drift = NAN };

void history_init(struct history *history, const struct trace_header *header)
{
	*history = (struct history){ .metric = header->metric,
				     .placed = header->cpu_count,
				     .caches = caches_of(header) };
}

static int compare_key(const void *key, const void *item)
{
	return COMPARE(*(const uint64_t *)key, (*(struct neighbour *const *)item)->key);
}

static size_t neighbour_position(const struct history *history, uint64_t key)
{
	return lower_bound(&key, history->neighbours, history->neighbour_count,
			   sizeof(struct neighbour *), compare_key);
}

const struct neighbour *history_neighbour(const struct history *history, uint64_t key)
{
	const size_t at = neighbour_position(history, key);

	return at < history->neighbour_count && history->neighbours[at]->key == key
		       ? history->neighbours[at]
		       : NULL;
}

static int compare_id(const void *id, const void *item)
{
	return COMPARE(*(const uint32_t *)id, (*(struct timeline *const *)item)->tenant.id);
}

struct timeline *history_timeline(const struct history *history, uint32_t id)
{
	const size_t at = lower_bound(&id, history->timelines, history->count,
				      sizeof(struct timeline *), compare_id);

	return at < history->count && history->timelines[at]->tenant.id == id
		       ? history->timelines[at]
		       : NULL;
}

static void take_name(struct history *history, struct timeline *timeline,
		      const struct tenant *tenant)
{
	const uint64_t key = checksum_bytes(0, tenant->name, strlen(tenant->name));
	const size_t at = neighbour_position(history, key);

	if (!history_neighbour(history, key))
		*INSERT(history->neighbours, history->neighbour_count, at) =
			xcalloc(1, sizeof(struct neighbour));
	if (timeline->as_neighbour)
		timeline->as_neighbour->users--;
	timeline->as_neighbour = history->neighbours[at];
	timeline->as_neighbour->key = key;
	timeline->as_neighbour->users++;
	tenant_release(&timeline->as_neighbour->tenant);
	timeline->as_neighbour->tenant = tenant_copy(tenant);
	tenant_release(&timeline->tenant);
	timeline->tenant = tenant_copy(tenant);
}

static void timeline_free(struct timeline *timeline)
{
	timeline->as_neighbour->users--;
	tenant_release(&timeline->tenant);
	free(timeline->points);
	free(timeline);
}

static void drop_unused_neighbours(struct history *history)
{
	size_t kept = 0;

	for (size_t i = 0; i < history->neighbour_count; i++) {
		struct neighbour *const neighbour = history->neighbours[i];

		if (neighbour->users) {
			history->neighbours[kept++] = neighbour;
		} else {
			tenant_release(&neighbour->tenant);
			free(neighbour);
		}
	}
	history->neighbour_count = kept;
}

void history_release(struct history *history)
{
	for (size_t i = 0; i < history->count; i++)
		timeline_free(history->timelines[i]);
	drop_unused_neighbours(history);
	free(history->timelines);
	free(history->neighbours);
}

static double share(int64_t count, int64_t duration_ns)
{
	return count == UNKNOWN || duration_ns <= 0 ? NAN : (double)count / (double)duration_ns;
}

double sample_activity(const struct sample *sample, int64_t duration_ns)
{
	const double cpus = share(sample->counts[COUNT_CPU_NS], duration_ns);

	if (!isnan(cpus))
		return cpus;
	return fmax(share(sample->counts[COUNT_CYCLES], duration_ns) / CYCLES_PER_NS, 0);
}

/* The ring grows as it is needed, since most of the tenants of a busy host are gone at once. */
static struct point *push(struct timeline *timeline)
{
	const size_t slot = (timeline->end++ - timeline->born) % HISTORY_WINDOW;

	if (slot == timeline->point_count)
		return APPEND(timeline->points, timeline->point_count);
	return &timeline->points[slot];
}

static void add_activity(struct neighbour *neighbour, size_t tick, const struct point *point)
{
	if (neighbour->end + HISTORY_WINDOW < tick)
		neighbour->end = tick - HISTORY_WINDOW;
	for (; neighbour->end <= tick; neighbour->end++) {
		neighbour->activity[neighbour->end % HISTORY_WINDOW] = 0;
		neighbour->places[neighbour->end % HISTORY_WINDOW] = 0;
	}
	neighbour->activity[tick % HISTORY_WINDOW] += point->activity;
	neighbour->places[tick % HISTORY_WINDOW] |= point->places;
}

static void add_point(struct history *history, struct timeline *timeline, int64_t duration_ns)
{
	const struct sample *const sample = timeline->sample;
	const uint64_t places = sample->places & ((UINT64_C(1) << PLACES_MAX) - 1);
	struct point *point;

	while (timeline->end < history->ticks)
		*push(timeline) = point_idle;
	point = push(timeline);
	*point = point_idle;
	point->places = places ? places : 1;
	point->cost = history->metric ? sample_cost(sample, history->metric) : NAN;
	point->activity = (float)sample_activity(sample, duration_ns);
	point->wait_p99 = (float)sample_wait_quantile(sample, 0.99);
	for (enum count kind = 0; kind < COUNT_EVENT; kind++)
		point->shares[kind] =
			(float)share(sample->counts[kind], count_is_level(kind) ? 1 : duration_ns);
	add_activity(timeline->as_neighbour, history->ticks, point);
	cpu_load_add(&history->load, point->places, point->activity);
}

static void smooth(struct timeline *timeline, size_t tick, float weight)
{
	const struct point *const point = timeline_at(timeline, tick);

	for (enum count kind = 0; kind < COUNT_EVENT; kind++) {
		const float now = point->shares[kind];
		float *const recent = &timeline->recent[kind];

		if (isnan(now) || (count_is_level(kind) && !point->places))
			continue;
		*recent += (count_is_level(kind) || tick == timeline->born ? 1 : weight) *
			   (now - *recent);
	}
}

/* Gives each timeline its sample. It makes the new ones, and forgets those long idle. */
static void match_samples(struct history *history, const struct interval *interval)
{
	struct timeline **const matched = xreallocarray(
		NULL, history->count + interval->sample_count, sizeof(struct timeline *));
	size_t count = 0, old = 0;

	for (size_t i = 0; i <= interval->sample_count; i++) {
		const struct sample *const sample =
			i < interval->sample_count ? &interval->samples[i] : NULL;
		struct timeline *timeline;

		while (old < history->count &&
		       (!sample || history->timelines[old]->tenant.id < sample->tenant->id)) {
			timeline = history->timelines[old++];
			timeline->sample = NULL;
			if (timeline_expires(history, timeline))
				timeline_free(timeline);
			else
				matched[count++] = timeline;
		}
		if (!sample)
			break;
		if (old < history->count &&
		    history->timelines[old]->tenant.id == sample->tenant->id) {
			timeline = history->timelines[old++];
		} else {
			timeline = xcalloc(1, sizeof(*timeline));
			timeline->born = timeline->end = history->ticks;
		}
		if (!timeline->as_neighbour ||
		    timeline->tenant.revision != sample->tenant->revision)
			take_name(history, timeline, sample->tenant);
		timeline->sample = sample;
		matched[count++] = timeline;
	}
	free(history->timelines);
	history->timelines = matched;
	history->count = count;
}

void history_add(struct history *history, const struct interval *interval)
{
	const size_t tick = history->ticks;

	match_samples(history, interval);
	drop_unused_neighbours(history);
	history->moments[tick % HISTORY_WINDOW] =
		(struct moment){ interval->start_ns, interval->duration_ns };
	history->load = (struct cpu_load){ 0 };
	for (size_t i = 0; i < history->count; i++) {
		if (history->timelines[i]->sample)
			add_point(history, history->timelines[i], interval->duration_ns);
		smooth(history->timelines[i], tick,
		       (float)fmin(seconds_of(interval->duration_ns), 0.5));
	}
	for (size_t i = 0; i < history->count; i++) {
		struct point *const point =
			(struct point *)timeline_at(history->timelines[i], tick);

		if (point->places)
			point->neighbours = (float)fdim(
				cpu_load_within(&history->load,
						caches_reach(&history->caches, point->places)),
				point->activity);
	}
	history->ticks++;
}
