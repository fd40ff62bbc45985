#include "user/service/exported_tenants.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>

#include "user/base/compare.h"
#include "user/base/interrupt.h"
#include "user/base/memory.h"
#include "user/base/text.h"

struct census *census_new(const struct legend *legend, const struct baselines *baselines,
			  int64_t expire_ns)
{
	struct census *const census = xcalloc(1, sizeof(*census));

	census->legend = legend;
	census->observer = observer_new(legend, baselines);
	census->expire_ns = expire_ns;
	return census;
}

static void member_free(void *pointer)
{
	struct member *const member = pointer;

	tenant_release(&member->tenant);
	free(member->vcpus);
	free(member);
}

void census_free(struct census *census)
{
	if (!census)
		return;
	observer_free(census->observer);
	tdestroy(census->by_names, member_free);
	free(census->members);
	free(census);
}

/* Of tenants, or of members, which start with one. To Prometheus, an empty label is none. */
static int compare_names(const void *left, const void *right)
{
	const struct tenant *const a = left, *const b = right;
	int order = compare_texts(a->name, b->name);

	order = order ? order : compare_texts(a->cgroup, b->cgroup);
	order = order ? order : compare_texts(a->uuid, b->uuid);
	order = order ? order : compare_texts(a->namespace, b->namespace);
	return order ? order : compare_texts(a->kind, b->kind);
}

static char *inert_copy(const char *text)
{
	return text ? text_inert(text) : NULL;
}

static struct member *member_new(const struct tenant *tenant)
{
	struct member *const member = xcalloc(1, sizeof(*member));

	member->tenant = (struct tenant){ .name = inert_copy(tenant->name),
					  .kind = inert_copy(tenant->kind),
					  .cgroup = inert_copy(tenant->cgroup),
					  .uuid = inert_copy(tenant->uuid),
					  .namespace = inert_copy(tenant->namespace) };
	for (size_t i = 0; i < COUNT_KINDS; i++)
		member->counts[i] = UNKNOWN;
	member->compared_ns = member->baseline_ns = UNKNOWN;
	return member;
}

static struct member *find_member(const struct census *census, const struct tenant *names)
{
	struct member *const *const found = tfind(names, &census->by_names, compare_names);

	return found ? *found : NULL;
}

static struct member *member_of(struct census *census, const struct tenant *tenant)
{
	static const struct tenant others = { .name = CENSUS_OTHERS, .kind = "other" };
	struct member *known = find_member(census, tenant), *member;

	if (known)
		return known;
	member = member_new(tenant);
	known = find_member(census, &member->tenant); /* Its names may have been escaped. */
	if (!known && census->member_count >= CENSUS_MEMBERS_MAX) {
		member_free(member);
		member = member_new(&others);
		known = find_member(census, &others);
	}
	if (known) {
		member_free(member);
		return known;
	}
	member->tenant.id = ++census->last_id;
	xtsearch(member, &census->by_names, compare_names);
	return *APPEND(census->members, census->member_count) = member;
}

/* Unlike count_sum(), this passes over what is unknown: one gap must not end a counter. */
static void accumulate(int64_t *total, int64_t count)
{
	if (count != UNKNOWN)
		*total = *total == UNKNOWN ? count : count_sum(*total, count);
}

static void count_vcpus(struct member *member, const struct sample *sample)
{
	size_t at = 0;

	for (size_t i = 0; i < sample->vcpu_count; i++) {
		const struct vcpu *const vcpu = &sample->vcpus[i];

		while (at < member->vcpu_count && member->vcpus[at].number < vcpu->number)
			at++;
		if (at < member->vcpu_count && member->vcpus[at].number == vcpu->number) {
			accumulate(&member->vcpus[at].cpu_ns, vcpu->cpu_ns);
			accumulate(&member->vcpus[at].wait_ns, vcpu->wait_ns);
			accumulate(&member->vcpus[at].cycles, vcpu->cycles);
			accumulate(&member->vcpus[at].instructions, vcpu->instructions);
		} else {
			*INSERT(member->vcpus, member->vcpu_count, at) = *vcpu;
		}
	}
}

static void count(struct member *member, const struct sample *sample, int64_t now_ns)
{
	for (size_t i = 0; i < COUNT_KINDS; i++)
		accumulate(&member->counts[i], sample->counts[i]);
	count_vcpus(member, sample);
	member->present = true;
	member->last_ns = now_ns;
}

/* Sorts the samples and sums those of one member. Returns how many are left. */
static size_t merge_twins(struct sample *samples, size_t count)
{
	size_t kept = 0;

	samples_sort(samples, count);
	for (size_t i = 0; i < count; i++)
		if (kept && samples[kept - 1].tenant == samples[i].tenant)
			sample_add(&samples[kept - 1], &samples[i]);
		else
			samples[kept++] = samples[i];
	return kept;
}

static void count_degradation(struct member *member)
{
	const struct standing *const standing = member->standing;
	int64_t cpu_ns;

	if (!standing || !standing->sample || !(standing->now.degradation > -1))
		return;
	cpu_ns = standing->sample->counts[COUNT_CPU_NS];
	if (cpu_ns == UNKNOWN)
		return;
	accumulate(&member->compared_ns, cpu_ns);
	accumulate(&member->baseline_ns, llround((double)cpu_ns / (1 + standing->now.degradation)));
}

/* An expired member stays while the observer knows it, so that it may return to its baseline. */
static void review_members(struct census *census)
{
	size_t standing_count, at = 0, kept = 0;
	const struct standing *const standings =
		observer_standings(census->observer, &standing_count);

	for (size_t i = 0; i < census->member_count; i++) {
		struct member *const member = census->members[i];
		const uint32_t id = member->tenant.id;

		while (at < standing_count && standings[at].tenant->id < id)
			at++;
		member->standing = at < standing_count && standings[at].tenant->id == id
					   ? &standings[at]
					   : NULL;
		member->present &= census->watched_ns - member->last_ns < census->expire_ns;
		if (member->present || member->standing) {
			census->members[kept++] = member;
		} else {
			tdelete(member, &census->by_names, compare_names);
			member_free(member);
		}
	}
	census->member_count = kept;
}

static void observe(struct census *census, const struct interval *interval, bool live)
{
	struct interval renamed = *interval;

	renamed.samples = xcalloc(interval->sample_count, sizeof(*renamed.samples));
	for (size_t i = 0; i < interval->sample_count; i++) {
		struct member *const member = member_of(census, interval->samples[i].tenant);

		if (live)
			count(member, &interval->samples[i], census->watched_ns);
		renamed.samples[i] = interval->samples[i];
		renamed.samples[i].tenant = &member->tenant;
	}
	renamed.sample_count = merge_twins(renamed.samples, interval->sample_count);
	observer_add(census->observer, &renamed);
	free(renamed.samples);
	review_members(census);
	census->end_ns = interval->start_ns + interval->duration_ns;
}

int census_recall(struct census *census, struct trace_reader *trace, int64_t past_ns)
{
	const struct span recent = { trace_span(trace).to_ns - past_ns, INT64_MAX };
	const struct interval *interval;
	int result = trace_seek(trace, recent);

	if (result)
		return result;
	while (!interrupted() && (result = trace_next(trace, &interval)) == 1)
		observe(census, interval, false);
	return result < 0 ? result : 0;
}

void census_add(struct census *census, const struct interval *interval)
{
	if (census->end_ns && interval->start_ns - census->end_ns > census->expire_ns)
		census->stale_intervals = OBSERVER_WINDOW;
	if (census->stale_intervals)
		census->stale_intervals--;
	census->intervals++;
	census->watched_ns += interval->duration_ns;
	census->lost_ns += interval->lost_ns;
	observe(census, interval, true);
	for (size_t i = 0; i < census->member_count; i++)
		count_degradation(census->members[i]);
}
