#include "user/protect/protect.h"

#include <math.h>
#include <stdlib.h>

#include "user/analysis/blame/judge.h"
#include "user/base/memory.h"
#include "user/protect/attempts.h"

#define RECENT_WEIGHT 0.1 /* Of the latest interval, in a level and in the suspects' signals. */
#define OVER_TICKS 5      /* For which a level must pass its target before anything is tried. */
#define UNMET_TICKS 25    /* And before it is said that nothing can be. */
#define SHARE_MIN 0.1     /* Of a harm, for a suspect to be worth a trial. */

/* Watching cannot clear a neighbour that uses so many CPUs for so long without a rest. */
#define STEADY_CPUS 0.2
#define STEADY_TICKS 10

/* One harm of one protected tenant. */
struct watched_harm {
	struct symptom now;
	double level, signal; /* Of late. */
	struct recent_suspect {
		uint32_t id;
		double signal;
	} suspects[SUSPECTS_MAX]; /* The greatest first. */
	unsigned ticks, over_for;
	bool told_unmet;
};

struct protected_tenant {
	uint32_t id;
	double quiet_request_seconds;
	struct watched_harm harms[RELIEVABLE_HARMS];
};

struct held_restraint {
	struct restraint restraint;
	struct attempt_key key;
};

struct protector {
	const struct protect_options *options;
	struct judge *judge;
	struct protection protection;
	bool has_lever[LEVER_KINDS];
	struct protected_tenant *tenants;
	size_t tenant_count;
	struct held_restraint *held;
	size_t held_count;
	struct attempts attempts;
};

int protector_open(const struct protect_options *options, const struct trace_header *header,
		   const struct baselines *baselines, const struct cgroup_mounts *mounts,
		   struct guardian *guardian, struct protector **out, struct error *error)
{
	struct protector *const protector = *out = xcalloc(1, sizeof(*protector));
	const bool *const has_lever = protector->has_lever;

	protector->options = options;
	protector->judge = judge_new(header, baselines, JUDGE_PRESENT);
	protector->protection = (struct protection){ judge_history(protector->judge),
						     mounts,
						     guardian,
						     options->floor,
						     { options->seed },
						     options->report,
						     options->context };
	for (enum lever_kind kind = 0; kind < LEVER_KINDS; kind++)
		protector->has_lever[kind] = lever_mount(&levers[kind], mounts);
	if (!has_lever[LEVER_QUOTA] && !has_lever[LEVER_IO])
		return fail(error, -ENOTSUP,
			    "nothing can be limited, as %s has neither the cpu nor the io "
			    "controller; boot with systemd.unified_cgroup_hierarchy=1",
			    mounts->v2);
	if (!has_lever[LEVER_QUOTA])
		note_warning(error, "no weights or CPU quotas: this host has no cpu controller");
	if (!has_lever[LEVER_IO])
		note_warning(error, "no I/O limits: cgroup v2 has no io controller here");
	if (!header->metric)
		note_warning(error,
			     "no degradation is seen without a PMU, unless tenants count their "
			     "work; see %s",
			     setting_name(error, SETTING_WORK_FILE));
	return 0;
}

void protector_close(struct protector *protector, struct error *error)
{
	if (!protector)
		return;
	for (size_t i = 0; i < protector->held_count; i++) {
		struct restraint *const restraint = &protector->held[i].restraint;
		const struct action action = restraint_action(restraint, &protector->protection,
							      ACTION_LIFT, "protect ends");

		protector->options->report(&action, protector->options->context);
		restraint_close(restraint, error);
	}
	free(protector->attempts.items);
	free(protector->held);
	free(protector->tenants);
	judge_free(protector->judge);
	free(protector);
}

static bool matches_any(const struct tenant *tenant, const char *const *globs, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (tenant_matches(tenant, globs[i]))
			return true;
	return false;
}

static bool is_protected(const struct protect_options *options, const struct tenant *tenant)
{
	return matches_any(tenant, options->tenants, options->tenant_count);
}

static bool may_limit(const struct protect_options *options, const struct tenant *tenant)
{
	return matches_any(tenant, options->may_limit, options->may_limit_count) &&
	       !is_protected(options, tenant);
}

static double target_of(const struct protect_options *options, enum harm harm)
{
	if (harm == HARM_IO)
		return IO_LEVEL_MAX;
	return harm == HARM_WAIT ? options->max_wait : options->max_degradation;
}

static struct protected_tenant *find_protected(const struct protector *protector, uint32_t id)
{
	for (size_t i = 0; i < protector->tenant_count; i++)
		if (protector->tenants[i].id == id)
			return &protector->tenants[i];
	return NULL;
}

static void add_suspect(struct watched_harm *watched, struct recent_suspect suspect)
{
	struct recent_suspect *const suspects = watched->suspects;
	size_t at = 0;

	while (at < SUSPECTS_MAX - 1 && suspects[at].id != suspect.id)
		at++;
	if (suspects[at].id == suspect.id)
		suspect.signal += suspects[at].signal;
	else if (suspects[at].signal >= suspect.signal)
		return;
	for (; at && suspects[at - 1].signal < suspect.signal; at--)
		suspects[at] = suspects[at - 1];
	suspects[at] = suspect;
}

static void add_symptom(struct watched_harm *watched, double target)
{
	const struct loss *const loss = &watched->now.loss;

	watched->ticks += watched->ticks < 1 / RECENT_WEIGHT;
	watched->level += 1.0 / watched->ticks * (fmax(watched->now.level, 0) - watched->level);
	watched->signal = (1 - RECENT_WEIGHT) * watched->signal + loss->signal;
	for (size_t i = 0; i < SUSPECTS_MAX; i++)
		watched->suspects[i].signal *= 1 - RECENT_WEIGHT;
	for (size_t i = 0; i < loss->part_count; i++)
		add_suspect(watched, (struct recent_suspect){ loss->parts[i].neighbour->tenant.id,
							      loss->parts[i].signal });
	watched->over_for = watched->level > target ? watched->over_for + 1 : 0;
	watched->told_unmet &= watched->level > target / 4;
}

static void watch(const struct protector *protector, struct protected_tenant *tenant,
		  const struct timeline *timeline)
{
	const struct history *const history = protector->protection.history;
	const struct victim victim = { history,
				       timeline,
				       history->ticks - 1,
				       timeline_at(timeline, history->ticks - 1),
				       judge_degradation(timeline),
				       &tenant->quiet_request_seconds };

	for (size_t i = 0; i < RELIEVABLE_HARMS; i++) {
		tenant->harms[i].now = (struct symptom){ .level = NAN, .log_cost = NAN };
		if (timeline->sample)
			relievable_harms[i].read(&victim, &tenant->harms[i].now);
		add_symptom(&tenant->harms[i],
			    target_of(protector->options, relievable_harms[i].harm));
	}
}

static void watch_all(struct protector *protector)
{
	const struct history *const history = protector->protection.history;

	for (size_t i = protector->tenant_count; i--;)
		if (!history_timeline(history, protector->tenants[i].id))
			protector->tenants[i] = protector->tenants[--protector->tenant_count];
	for (size_t i = 0; i < history->count; i++) {
		const struct timeline *const timeline = history->timelines[i];
		struct protected_tenant *tenant = find_protected(protector, timeline->tenant.id);

		if (!tenant && is_protected(protector->options, &timeline->tenant)) {
			tenant = APPEND(protector->tenants, protector->tenant_count);
			tenant->id = timeline->tenant.id;
		}
		if (tenant)
			watch(protector, tenant, timeline);
	}
}

static bool has_trial(const struct protector *protector)
{
	for (size_t i = 0; i < protector->held_count; i++)
		if (protector->held[i].restraint.is_on_trial)
			return true;
	return false;
}

static void end_restraint(struct protector *protector, struct held_restraint *held,
			  enum ending ending, struct error *error)
{
	attempts_add(&protector->attempts, held->key, held->restraint.suspect.id, ending,
		     protector->protection.history->ticks);
	restraint_close(&held->restraint, error);
	*held = protector->held[--protector->held_count];
}

static void step_restraints(struct protector *protector, struct error *error)
{
	static const struct symptom unknown = { .level = NAN, .log_cost = NAN };

	for (size_t i = protector->held_count; i--;) {
		struct restraint *const restraint = &protector->held[i].restraint;
		const struct protected_tenant *const victim =
			find_protected(protector, restraint->victim.id);
		const enum ending ending = restraint_step(
			restraint, &protector->protection,
			victim ? &victim->harms[restraint->harm - relievable_harms].now : &unknown,
			!has_trial(protector), error);

		if (ending)
			end_restraint(protector, &protector->held[i], ending, error);
	}
}

/* A harm of a victim, and one who may cause it. */
struct suspicion {
	const struct relievable_harm *harm;
	const struct timeline *victim, *suspect;
	double level, share;
};

/* Two limits on one controller would each take their floor from what the other had left. */
static bool is_restrained(const struct protector *protector, const struct timeline *suspect,
			  const struct lever *lever)
{
	for (size_t i = 0; i < protector->held_count; i++) {
		const struct restraint *const restraint = &protector->held[i].restraint;

		if (restraint->suspect.id == suspect->tenant.id &&
		    (restraint->lever == &levers[LEVER_IO]) == (lever == &levers[LEVER_IO]))
			return true;
	}
	return false;
}

/* Returns whether a trial has started. */
static bool try_levers(struct protector *protector, const struct suspicion *suspicion,
		       struct error *error)
{
	const struct timeline *const suspect = suspicion->suspect;
	const enum harm harm = suspicion->harm->harm;

	if (!suspect || !suspect->sample || !may_limit(protector->options, &suspect->tenant))
		return false;
	for (const struct lever *lever = levers; lever < levers + LEVER_KINDS; lever++) {
		const struct attempt_key key = { suspicion->victim->as_neighbour->key,
						 suspect->as_neighbour->key, harm, lever };
		struct held_restraint *held;
		enum ending ending;

		if (!(lever->harms & 1U << harm) || !protector->has_lever[lever - levers] ||
		    is_restrained(protector, suspect, lever) ||
		    !attempts_allow(&protector->attempts, key, suspect->tenant.id,
				    protector->protection.history->ticks))
			continue;
		held = APPEND(protector->held, protector->held_count);
		held->key = key;
		held->restraint = (struct restraint){ .harm = suspicion->harm,
						      .lever = lever,
						      .target = target_of(protector->options, harm),
						      .share = suspicion->share,
						      .level = suspicion->level,
						      .patience = attempts_patience(
							      &protector->attempts, key) };
		ending = restraint_start(&held->restraint, &protector->protection,
					 suspicion->victim, suspect, error);
		if (!ending)
			return true;
		end_restraint(protector, held, ending, error);
	}
	return false;
}

static bool never_rests(const struct history *history, const struct timeline *neighbour,
			uint64_t near)
{
	for (size_t ago = 1; ago <= STEADY_TICKS; ago++) {
		const struct point *const point = timeline_at(neighbour, history->ticks - ago);

		if (point->activity < STEADY_CPUS || !(point->places & near))
			return false;
	}
	return true;
}

static bool try_the_steady(struct protector *protector, struct suspicion suspicion,
			   struct error *error)
{
	const struct history *const history = protector->protection.history;
	const uint64_t near = caches_reach(
		&history->caches, timeline_at(suspicion.victim, history->ticks - 1)->places);

	suspicion.level = suspicion.share = NAN;
	for (size_t i = 0; history->ticks >= STEADY_TICKS && i < history->count; i++) {
		suspicion.suspect = history->timelines[i];
		if (never_rests(history, suspicion.suspect, near) &&
		    try_levers(protector, &suspicion, error))
			return true;
	}
	return false;
}

/* A limit that is held says so itself. */
static void tell_if_unmet(const struct protector *protector, struct watched_harm *watched,
			  const struct suspicion *suspicion)
{
	const struct history *const history = protector->protection.history;
	const struct moment now = history_moment(history, history->ticks - 1);
	const struct timeline *const first = history_timeline(history, watched->suspects[0].id);
	const struct action action = {
		.kind = ACTION_UNMET,
		.time_ns = now.start_ns + now.duration_ns,
		.victim = &suspicion->victim->tenant,
		.suspect = first ? &first->tenant : NULL,
		.harm = suspicion->harm->harm,
		.level = watched->level,
		.target = target_of(protector->options, suspicion->harm->harm),
		.share = first ? watched->suspects[0].signal / watched->signal : NAN,
		.gain = { NAN, NAN, NAN },
		.reason = !first ? "no neighbour explains it"
			  : may_limit(protector->options, &first->tenant)
				  ? "no limit on it is left to try"
				  : "it may not be limited",
	};

	for (size_t i = 0; first && i < protector->held_count; i++)
		if (protector->held[i].restraint.suspect.id == first->tenant.id &&
		    protector->held[i].restraint.victim.id == action.victim->id)
			return;
	if (watched->over_for < UNMET_TICKS || watched->told_unmet ||
	    (!protector->protection.guardian && first &&
	     may_limit(protector->options, &first->tenant)))
		return;
	watched->told_unmet = true;
	protector->options->report(&action, protector->options->context);
}

static bool try_suspects(struct protector *protector, struct watched_harm *watched,
			 struct suspicion suspicion, struct error *error)
{
	if (watched->over_for < OVER_TICKS)
		return false;
	for (size_t i = 0; i < SUSPECTS_MAX; i++) {
		suspicion.suspect =
			history_timeline(protector->protection.history, watched->suspects[i].id);
		suspicion.share = watched->suspects[i].signal / watched->signal;
		if (suspicion.share >= SHARE_MIN && try_levers(protector, &suspicion, error))
			return true;
	}
	tell_if_unmet(protector, watched, &suspicion);
	return false;
}

/* Every harm that is seen comes before any that only a trial could show. */
static void start_next_trial(struct protector *protector, struct error *error)
{
	for (int is_guess = 0; is_guess <= 1; is_guess++)
		for (size_t i = 0; i < RELIEVABLE_HARMS * protector->tenant_count; i++) {
			struct protected_tenant *const tenant =
				&protector->tenants[i % protector->tenant_count];
			const size_t harm = i / protector->tenant_count;
			struct watched_harm *const watched = &tenant->harms[harm];
			const struct suspicion suspicion = { .harm = &relievable_harms[harm],
							     .victim = history_timeline(
								     protector->protection.history,
								     tenant->id),
							     .level = watched->level };

			if (is_guess ? suspicion.harm->is_inferred && !isnan(watched->now.level) &&
					       try_the_steady(protector, suspicion, error)
				     : try_suspects(protector, watched, suspicion, error))
				return;
		}
}

void protector_add(struct protector *protector, const struct interval *interval,
		   struct error *error)
{
	judge_add(protector->judge, interval);
	watch_all(protector);
	step_restraints(protector, error);
	if (!has_trial(protector))
		start_next_trial(protector, error);
}
