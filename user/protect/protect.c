#include "user/protect/protect.h"

#include <math.h>
#include <stdlib.h>

#include "user/analysis/blame/judge.h"
#include "user/base/memory.h"
#include "user/protect/attempts.h"
#include "user/protect/watch.h"

#define OVER_TICKS 5       /* For which a level must pass its target before anything is tried. */
#define UNMET_TICKS 25     /* And before it is said that nothing can be. */
#define UNMATCHED_TICKS 15 /* After which a glob that matches nobody is taken for a slip. */
#define SHARE_MIN 0.1      /* Of a harm, for a suspect to be worth a trial. */

/* Watching cannot clear a neighbour that uses so many CPUs for so long without a rest. */
#define STEADY_CPUS 0.2
#define STEADY_TICKS 10

struct protector {
	const struct protect_options *options;
	struct judge *judge;
	struct protection protection;
	bool has_lever[LEVER_KINDS];
	struct protected_tenant *tenants;
	size_t tenant_count;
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
	protector->protection = (struct protection){ .history = judge_history(protector->judge),
						     .mounts = mounts,
						     .guardian = guardian,
						     .floor = options->floor,
						     .max_degradation = options->max_degradation,
						     .random = { options->seed },
						     .report = options->report,
						     .context = options->context };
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
	for (size_t i = 0; i < protector->protection.count; i++) {
		struct restraint *const restraint = &protector->protection.restraints[i];

		restraint_report(restraint, &protector->protection, ACTION_LIFT, "protect ends");
		restraint_close(restraint, error);
	}
	free(protector->attempts.items);
	free(protector->protection.restraints);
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
			for (size_t j = 0; j < RELIEVABLE_HARMS; j++)
				tenant->harms[j].target =
					target_of(protector->options, relievable_harms[j].harm);
		}
		if (tenant)
			watch_add(tenant, history, timeline);
	}
}

static bool has_trial(const struct protector *protector)
{
	for (size_t i = 0; i < protector->protection.count; i++)
		if (protector->protection.restraints[i].is_on_trial)
			return true;
	return false;
}

static struct attempt_key key_of(const struct restraint *restraint)
{
	return (struct attempt_key){ restraint->victim_key, restraint->suspect_key,
				     restraint->harm->harm, restraint->lever };
}

static void end_restraint(struct protector *protector, struct restraint *restraint,
			  enum ending ending, struct error *error)
{
	struct protection *const protection = &protector->protection;

	if (ending != ENDING_NOT_BEGUN)
		attempts_add(&protector->attempts, key_of(restraint), restraint->suspect.id, ending,
			     protection->history->ticks);
	restraint_close(restraint, error);
	*restraint = protection->restraints[--protection->count];
}

static void step_restraints(struct protector *protector, struct error *error)
{
	static const struct symptom unknown = { .level = NAN, .log_cost = NAN };

	for (size_t i = protector->protection.count; i--;) {
		struct restraint *const restraint = &protector->protection.restraints[i];
		struct protected_tenant *const victim =
			find_protected(protector, restraint->victim.id);
		const size_t harm = restraint->harm - relievable_harms;
		const bool was_on_trial = restraint->is_on_trial;
		const enum ending ending = restraint_step(
			restraint, &protector->protection,
			victim ? &victim->harms[harm].now : &unknown, has_trial(protector), error);

		if (ending)
			end_restraint(protector, restraint, ending, error);
		else if (victim && was_on_trial && !restraint->is_on_trial)
			watch_anew(&victim->harms[harm]);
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
	for (size_t i = 0; i < protector->protection.count; i++) {
		const struct restraint *const restraint = &protector->protection.restraints[i];

		if (restraint->suspect.id == suspect->tenant.id &&
		    levers_share_controller(restraint->lever, lever))
			return true;
	}
	return false;
}

/* Returns whether a trial has started. */
static bool try_levers(struct protector *protector, const struct suspicion *suspicion,
		       struct error *error)
{
	struct protection *const protection = &protector->protection;
	const struct timeline *const suspect = suspicion->suspect;
	const enum harm harm = suspicion->harm->harm;

	if (!suspect || !suspect->sample || !may_limit(protector->options, &suspect->tenant))
		return false;
	for (const struct lever *lever = levers; lever < levers + LEVER_KINDS; lever++) {
		struct restraint next = { .harm = suspicion->harm,
					  .lever = lever,
					  .victim_key = suspicion->victim->as_neighbour->key,
					  .suspect_key = suspect->as_neighbour->key,
					  .target = target_of(protector->options, harm),
					  .share = suspicion->share,
					  .level = suspicion->level };
		struct restraint *restraint;
		enum ending ending;

		if (!(lever->harms & 1U << harm) || !protector->has_lever[lever - levers] ||
		    is_restrained(protector, suspect, lever) ||
		    !attempts_allow(&protector->attempts, key_of(&next), suspect->tenant.id,
				    protection->history->ticks))
			continue;
		next.patience = attempts_patience(&protector->attempts, key_of(&next));
		restraint = APPEND(protection->restraints, protection->count);
		*restraint = next;
		ending = restraint_start(restraint, protection, suspicion->victim, suspect, error);
		if (!ending)
			return true;
		end_restraint(protector, restraint, ending, error);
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
		.target = watched->target,
		.share = first ? watched->suspects[0].signal / watched->signal : NAN,
		.gain = { NAN, NAN, NAN },
		.reason = !first ? "no neighbour explains it"
			  : may_limit(protector->options, &first->tenant)
				  ? "no limit on it is left to try"
				  : "it may not be limited",
	};

	for (size_t i = 0; first && i < protector->protection.count; i++)
		if (protector->protection.restraints[i].suspect.id == first->tenant.id &&
		    protector->protection.restraints[i].victim.id == action.victim->id)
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

static void warn_of_unmatched(const struct history *history, const char *const *globs, size_t count,
			      const char *outcome, struct error *error)
{
	for (size_t i = 0; i < count; i++) {
		size_t at = 0;

		while (at < history->count &&
		       !tenant_matches(&history->timelines[at]->tenant, globs[i]))
			at++;
		if (at == history->count)
			note_warning(error,
				     "no tenant that has run so far matches '%s', so it %s; "
				     "`cotenant top` shows the names",
				     globs[i], outcome);
	}
}

void protector_add(struct protector *protector, const struct interval *interval,
		   struct error *error)
{
	const struct protect_options *const options = protector->options;
	const struct history *const history = protector->protection.history;

	judge_add(protector->judge, interval);
	if (history->ticks == UNMATCHED_TICKS) {
		warn_of_unmatched(history, options->tenants, options->tenant_count,
				  "protects nobody", error);
		warn_of_unmatched(history, options->may_limit, options->may_limit_count,
				  "lets nobody be limited", error);
	}
	watch_all(protector);
	step_restraints(protector, error);
	if (!has_trial(protector))
		start_next_trial(protector, error);
}
