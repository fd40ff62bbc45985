#include "user/analysis/blame/judge.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>

#include "user/analysis/blame/episodes.h"
#include "user/base/compare.h"
#include "user/base/memory.h"

/* Ended episodes of one victim and harm. For JUDGE_ALL, a budget is shared out among the victims.
 */
#define EPISODES_KEPT 16
#define EPISODES_BUDGET 40000

/* On one tenant. */
struct evidence {
	struct tenant tenant;
	size_t intervals;
	enum baseline_kind baseline;     /* The last that it had. */
	struct degradation *degradation; /* NULL while the history does not know the tenant. */
	double quiet_request_seconds;
	struct episodes *episodes[HARM_KINDS]; /* NULL until an interval is bad. */
	struct episode
		effects; /* All intervals with a proven effect, however small; no suspects. */
};

struct judge {
	struct history history;
	struct loads loads;
	const struct baselines *baselines;
	enum judge_scope scope;
	void *by_id;        /* A tsearch() tree of all the evidence. */
	size_t harms_found; /* Of struct episodes. */
};

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(((const struct evidence *)a)->tenant.id,
		       ((const struct evidence *)b)->tenant.id);
}

static void evidence_free(void *item)
{
	struct evidence *const evidence = item;

	for (enum harm harm = 0; harm < HARM_KINDS; harm++) {
		if (evidence->episodes[harm])
			episodes_release(evidence->episodes[harm]);
		free(evidence->episodes[harm]);
	}
	degradation_free(evidence->degradation);
	tenant_release(&evidence->tenant);
	free(evidence);
}

struct judge *judge_new(const struct trace_header *header, const struct baselines *baselines,
			enum judge_scope scope)
{
	struct judge *const judge = xcalloc(1, sizeof(*judge));

	history_init(&judge->history, header);
	judge->baselines = baselines;
	judge->scope = scope;
	return judge;
}

void judge_free(struct judge *judge)
{
	if (!judge)
		return;
	tdestroy(judge->by_id, evidence_free);
	loads_release(&judge->loads);
	history_release(&judge->history);
	free(judge);
}

const struct history *judge_history(const struct judge *judge)
{
	return &judge->history;
}

const struct degradation *judge_degradation(const struct timeline *timeline)
{
	return timeline->evidence->degradation;
}

static size_t episodes_kept(const struct judge *judge)
{
	return EPISODES_KEPT +
	       (judge->scope == JUDGE_ALL ? EPISODES_BUDGET / (judge->harms_found + 1) : 0);
}

static void add_effects(struct episode *effects, const struct victim *victim, struct loss loss)
{
	struct episode interval;

	loss.lost = loss_by_degradation(&loss, victim->point);
	loss.part_count = 0;
	interval = episode_of(HARM_DEGRADATION, victim, &loss);
	episode_add(effects, &interval);
}

/* Returns whether the interval was bad, and then sets *out. */
static bool judge_interval(const struct judge *judge, const struct timeline *timeline,
			   enum harm harm, size_t tick, struct episode *effects,
			   struct episode *out)
{
	const struct victim victim = { &judge->history,
				       timeline,
				       tick,
				       timeline_at(timeline, tick),
				       timeline->evidence->degradation,
				       &timeline->evidence->quiet_request_seconds };
	struct loss loss;

	if (!victim.point->places)
		return false;
	loss = harm_loss(harm, &victim);
	if (loss.degradation.value > 0 && loss.proof == PROOF_TIMING)
		add_effects(effects, &victim, loss);
	if (loss.lost > 0)
		*out = episode_of(harm, &victim, &loss);
	return loss.lost > 0;
}

static void judge_due_intervals(struct judge *judge, const struct timeline *timeline)
{
	const size_t latest = judge->history.ticks - 1;

	for (enum harm harm = 0; harm < HARM_KINDS; harm++) {
		struct episodes **const episodes = &timeline->evidence->episodes[harm];
		const size_t delay = harm_specs[harm].delay;
		struct episode interval;

		if (latest < delay || !judge_interval(judge, timeline, harm, latest - delay,
						      &timeline->evidence->effects, &interval))
			continue;
		if (!*episodes) {
			*episodes = xcalloc(1, sizeof(**episodes));
			judge->harms_found++;
		}
		episodes_add(*episodes, &interval, episodes_kept(judge));
		episode_release(&interval);
	}
}

/* Finds or makes the evidence on a tenant that has a sample, and follows its name. */
static void take_up(struct judge *judge, struct timeline *timeline)
{
	struct evidence *evidence = timeline->evidence;

	if (!evidence) {
		struct evidence *const fresh = xcalloc(1, sizeof(*fresh));

		fresh->tenant.id = timeline->tenant.id;
		evidence = timeline->evidence = xtsearch(fresh, &judge->by_id, compare_ids);
		if (evidence != fresh)
			free(fresh);
	}
	if (!evidence->degradation || evidence->tenant.revision != timeline->tenant.revision) {
		tenant_release(&evidence->tenant);
		evidence->tenant = tenant_copy(&timeline->tenant);
		degradation_free(evidence->degradation);
		evidence->degradation =
			degradation_new(baselines_find(judge->baselines, &timeline->tenant));
	}
	evidence->intervals++;
}

/* By now all of its intervals have been judged. */
static void set_aside(struct judge *judge, struct timeline *timeline)
{
	struct evidence *const evidence = timeline->evidence;

	timeline->evidence = NULL;
	degradation_free(evidence->degradation);
	evidence->degradation = NULL;
	if (judge->scope == JUDGE_PRESENT) {
		tdelete(evidence, &judge->by_id, compare_ids);
		evidence_free(evidence);
	}
}

void judge_add(struct judge *judge, const struct interval *interval)
{
	struct history *const history = &judge->history;

	for (size_t i = 0; i < history->count; i++)
		if (timeline_expires(history, history->timelines[i]) &&
		    !interval_sample(interval, history->timelines[i]->tenant.id))
			set_aside(judge, history->timelines[i]);
	history_add(history, interval);
	loads_add(&judge->loads, history);
	for (size_t i = 0; i < history->count; i++) {
		struct timeline *const timeline = history->timelines[i];

		if (timeline->sample) {
			take_up(judge, timeline);
			degradation_learn(timeline->evidence->degradation, history, timeline,
					  &judge->loads);
			timeline->evidence->baseline =
				degradation_baseline(timeline->evidence->degradation).kind;
		}
		judge_due_intervals(judge, timeline);
	}
}

/* A copy of one harm's episodes, with the intervals that are not due yet. Those also add
 * to the effects. */
static struct episodes episodes_so_far(const struct judge *judge, const struct evidence *evidence,
				       enum harm harm, struct episode *effects)
{
	const struct timeline *const timeline =
		history_timeline(&judge->history, evidence->tenant.id);
	const size_t ticks = judge->history.ticks, delay = harm_specs[harm].delay;
	struct episodes episodes = { 0 };
	struct episode interval;

	if (evidence->episodes[harm])
		episodes = episodes_copy(evidence->episodes[harm]);
	for (size_t tick = ticks > delay ? ticks - delay : 0; timeline && tick < ticks; tick++)
		if (judge_interval(judge, timeline, harm, tick, effects, &interval)) {
			episodes_add(&episodes, &interval, episodes_kept(judge));
			episode_release(&interval);
		}
	return episodes;
}

static int compare_starts(const void *left, const void *right)
{
	const struct episode *const a = left, *const b = right;

	return COMPARE(a->from_ns, b->from_ns) ?: COMPARE(a->harm, b->harm);
}

static struct blame blame_of(const struct judge *judge, const struct evidence *evidence,
			     enum judge_scope scope)
{
	const struct moment latest = history_moment(&judge->history, judge->history.ticks - 1);
	struct blame blame = { .victim = tenant_copy(&evidence->tenant),
			       .degradation = { NAN, NAN, NAN },
			       .baseline = evidence->baseline,
			       .intervals = evidence->intervals };
	struct episode effects = evidence->effects;

	for (enum harm harm = 0; harm < HARM_KINDS; harm++) {
		struct episodes episodes = episodes_so_far(judge, evidence, harm, &effects);
		const bool goes_on = episodes_go_on(&episodes, latest);
		const bool matters = episodes_end(&episodes);

		if (scope == JUDGE_ALL)
			blame_weigh(&blame, &episodes.total);
		else if (goes_on && matters)
			blame_weigh(&blame, &episodes.ended[episodes.ended_count - 1]);
		while (episodes.ended_count)
			*APPEND(blame.episodes, blame.episode_count) =
				episodes.ended[--episodes.ended_count];
		blame.episodes_omitted += episodes.omitted;
		episodes_release(&episodes);
	}
	if (scope == JUDGE_ALL && isnan(blame.degradation.value))
		blame.degradation = episode_size(&effects);
	if (blame.episode_count)
		qsort(blame.episodes, blame.episode_count, sizeof(*blame.episodes), compare_starts);
	return blame;
}

struct blame judge_present(const struct judge *judge, const struct timeline *timeline)
{
	return blame_of(judge, timeline->evidence, JUDGE_PRESENT);
}

struct verdict_list {
	const struct judge *judge;
	const char *glob;
	struct blame *blames;
	size_t count;
};

static void list_verdict(const void *node, VISIT visit, void *context)
{
	const struct evidence *const evidence = *(const struct evidence *const *)node;
	struct verdict_list *const list = context;

	if ((visit == postorder || visit == leaf) && tenant_matches(&evidence->tenant, list->glob))
		*APPEND(list->blames, list->count) = blame_of(list->judge, evidence, JUDGE_ALL);
}

struct blame *judge_all(const struct judge *judge, const char *glob, size_t *count)
{
	struct verdict_list list = { .judge = judge, .glob = glob };

	twalk_r(judge->by_id, list_verdict, &list);
	blames_sort(list.blames, list.count);
	*count = list.count;
	return list.blames;
}

int judge_trace(struct trace_reader *reader, struct span span, const struct baselines *baselines,
		const char *glob, struct blame **out, size_t *count, struct error *error)
{
	struct judge *const judge = judge_new(trace_header(reader), baselines, JUDGE_ALL);
	const struct interval *interval;
	int result = trace_seek(reader, span, error);

	*count = 0;
	while (result >= 0 && (result = trace_next(reader, &interval, error)) == 1)
		judge_add(judge, interval);
	*out = result ? NULL : judge_all(judge, glob, count);
	judge_free(judge);
	return result;
}
