#include "user/service/exported_tenants.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>

#include "user/base/compare.h"
#include "user/base/interrupt.h"
#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/service/twins.h"

struct exported_tenants *exported_tenants_new(const struct trace_header *header,
					      const struct baselines *baselines, int64_t expire_ns)
{
	struct exported_tenants *const exported = xcalloc(1, sizeof(*exported));

	exported->header = header;
	exported->observer = observer_new(header, baselines);
	exported->expire_ns = expire_ns;
	exported->stolen_ns = UNKNOWN;
	return exported;
}

static void member_free(void *pointer)
{
	struct exported_tenant *const member = pointer;

	tenant_release(&member->tenant);
	free(member->vcpus);
	free(member->devices);
	free(member);
}

void exported_tenants_free(struct exported_tenants *exported)
{
	if (!exported)
		return;
	observer_free(exported->observer);
	tdestroy(exported->by_names, member_free);
	free(exported->members);
	free(exported);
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

static struct exported_tenant *member_new(const struct tenant *tenant)
{
	struct exported_tenant *const member = xcalloc(1, sizeof(*member));

	member->tenant = (struct tenant){ .name = inert_copy(tenant->name),
					  .kind = inert_copy(tenant->kind),
					  .cgroup = inert_copy(tenant->cgroup),
					  .uuid = inert_copy(tenant->uuid),
					  .namespace = inert_copy(tenant->namespace) };
	for (size_t i = 0; i < COUNT_KINDS; i++)
		member->counts[i] = UNKNOWN;
	member->compared_ns = member->baseline_ns = member->waits_ns = UNKNOWN;
	return member;
}

static struct exported_tenant *find_member(const struct exported_tenants *exported,
					   const struct tenant *names)
{
	struct exported_tenant *const *const found =
		tfind(names, &exported->by_names, compare_names);

	return found ? *found : NULL;
}

static struct exported_tenant *member_of(struct exported_tenants *exported,
					 const struct tenant *tenant)
{
	static const struct tenant others = { .name = EXPORTED_OTHERS, .kind = "other" };
	struct exported_tenant *known = find_member(exported, tenant), *member;

	if (known)
		return known;
	member = member_new(tenant);
	known = find_member(exported, &member->tenant); /* Its names may have been escaped. */
	if (!known && exported->member_count >= EXPORTED_TENANTS_MAX) {
		member_free(member);
		member = member_new(&others);
		known = find_member(exported, &others);
	}
	if (known) {
		member_free(member);
		return known;
	}
	member->tenant.id = ++exported->last_id;
	xtsearch(member, &exported->by_names, compare_names);
	return *APPEND(exported->members, exported->member_count) = member;
}

static void count_vcpus(struct exported_tenant *member, const struct sample *sample)
{
	size_t at = 0;

	for (size_t i = 0; i < sample->vcpu_count; i++) {
		const struct vcpu *const vcpu = &sample->vcpus[i];

		while (at < member->vcpu_count && member->vcpus[at].number < vcpu->number)
			at++;
		if (at < member->vcpu_count && member->vcpus[at].number == vcpu->number) {
			count_accumulate(&member->vcpus[at].cpu_ns, vcpu->cpu_ns);
			count_accumulate(&member->vcpus[at].wait_ns, vcpu->wait_ns);
			count_accumulate(&member->vcpus[at].cycles, vcpu->cycles);
			count_accumulate(&member->vcpus[at].instructions, vcpu->instructions);
		} else {
			*INSERT(member->vcpus, member->vcpu_count, at) = *vcpu;
		}
	}
}

static void count(struct exported_tenant *member, const struct sample *sample, int64_t now_ns)
{
	const bool has_twin = member->present && member->last_ns == now_ns;

	for (size_t i = 0; i < COUNT_KINDS; i++)
		if (count_is_level(i) && !has_twin)
			member->counts[i] = sample->counts[i];
		else
			count_accumulate(&member->counts[i], sample->counts[i]);
	for (size_t i = 0; i < WAIT_BUCKETS; i++)
		member->waits[i] += sample->waits[i];
	if (sample->counts[COUNT_LONGEST_WAIT_NS] != UNKNOWN)
		count_accumulate(&member->waits_ns, sample->counts[COUNT_WAIT_NS]);
	count_vcpus(member, sample);
	devices_accumulate(&member->devices, &member->device_count, sample);
	member->present = true;
	member->last_ns = now_ns;
}

static void count_degradation(struct exported_tenant *member)
{
	const struct tenant_state *const state = member->state;
	int64_t cpu_ns;

	if (!state || !state->sample || !(state->now.degradation > -1))
		return;
	cpu_ns = state->sample->counts[COUNT_CPU_NS];
	if (cpu_ns == UNKNOWN)
		return;
	count_accumulate(&member->compared_ns, cpu_ns);
	count_accumulate(&member->baseline_ns,
			 llround((double)cpu_ns / (1 + state->now.degradation)));
}

/* An expired member stays while the observer knows it, so that it may return to its baseline. */
static void review_members(struct exported_tenants *exported)
{
	size_t state_count, at = 0, kept = 0;
	const struct tenant_state *const states = observer_states(exported->observer, &state_count);

	for (size_t i = 0; i < exported->member_count; i++) {
		struct exported_tenant *const member = exported->members[i];
		const uint32_t id = member->tenant.id;

		while (at < state_count && states[at].tenant->id < id)
			at++;
		member->state =
			at < state_count && states[at].tenant->id == id ? &states[at] : NULL;
		member->present &= exported->watched_ns - member->last_ns < exported->expire_ns;
		if (member->present || member->state) {
			exported->members[kept++] = member;
		} else {
			tdelete(member, &exported->by_names, compare_names);
			member_free(member);
		}
	}
	exported->member_count = kept;
}

/* The renamed samples are still in the interval's order. */
static void rename_holders(struct sample *sample, const struct interval *interval,
			   const struct sample *renamed)
{
	for (size_t i = 0; i < sample->holder_count; i++) {
		const struct sample *const holder =
			interval_sample(interval, sample->holders[i].tenant_id);

		sample->holders[i].tenant_id =
			holder ? renamed[holder - interval->samples].tenant->id : 0;
	}
}

static void observe(struct exported_tenants *exported, const struct interval *interval, bool live)
{
	struct interval renamed = *interval;

	renamed.samples = xcalloc(interval->sample_count, sizeof(*renamed.samples));
	for (size_t i = 0; i < interval->sample_count; i++) {
		struct exported_tenant *const member =
			member_of(exported, interval->samples[i].tenant);

		if (live)
			count(member, &interval->samples[i], exported->watched_ns);
		renamed.samples[i] = interval->samples[i];
		renamed.samples[i].tenant = &member->tenant;
	}
	for (size_t i = 0; i < interval->sample_count; i++)
		rename_holders(&renamed.samples[i], interval, renamed.samples);
	observer_add_with_twins(exported->observer, renamed);
	free(renamed.samples);
	review_members(exported);
	exported->latest = (struct moment){ interval->start_ns, interval->duration_ns };
}

int exported_tenants_recall(struct exported_tenants *exported, struct trace_reader *trace,
			    int64_t past_ns, struct error *error)
{
	const struct span recent = { trace_span(trace).to_ns - past_ns, INT64_MAX };
	const struct interval *interval;
	int result = trace_seek(trace, recent, error);

	if (result)
		return result;
	while (!interrupted() && (result = trace_next(trace, &interval, error)) == 1)
		observe(exported, interval, false);
	return result < 0 ? result : 0;
}

void exported_tenants_add(struct exported_tenants *exported, const struct interval *interval)
{
	exported->intervals++;
	exported->watched_ns += interval->duration_ns;
	exported->lost_ns += interval->lost_ns;
	count_accumulate(&exported->stolen_ns, interval->stolen_ns);
	observe(exported, interval, true);
	for (size_t i = 0; i < exported->member_count; i++)
		count_degradation(exported->members[i]);
}
