#include "user/service/exported_actions.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/clock.h"
#include "user/base/memory.h"
#include "user/service/exposition.h"

#define UNMET_MAX 50 /* So that victims who come and go do not pile up. */

/* Both are known by their labels, whose brace is still open. */
struct exported_limit {
	char *labels;
	double on_trial;
	struct measurement gain; /* Of the latest trial that kept it. */
};

struct unmet_target {
	char *labels;
	int64_t time_ns;
};

static char *labels_of(const struct action *action, bool with_limit)
{
	char *text;
	size_t size;
	FILE *const stream = xmemstream(&text, &size);

	fputs("{victim=", stream);
	print_label_value(stream, action->victim->name);
	print_label(stream, "suspect", with_limit ? action->suspect->name : NULL);
	print_label(stream, "harm", harm_specs[action->harm].name);
	print_label(stream, "lever", with_limit ? action->lever : NULL);
	print_label(stream, "cgroup", with_limit ? action->suspect->cgroup : NULL);
	fclose(stream);
	return text;
}

static struct exported_limit *find_or_add_limit(struct exported_actions *exported,
						const struct action *action)
{
	char *const labels = labels_of(action, true);
	struct exported_limit *limit;

	for (size_t i = 0; i < exported->limit_count; i++)
		if (!strcmp(exported->limits[i].labels, labels)) {
			free(labels);
			return &exported->limits[i];
		}
	limit = APPEND(exported->limits, exported->limit_count);
	*limit = (struct exported_limit){ .labels = labels, .gain = { NAN, NAN, NAN } };
	return limit;
}

static void follow_limit(struct exported_actions *exported, const struct action *action)
{
	struct exported_limit *const limit = find_or_add_limit(exported, action);

	limit->on_trial = action->kind == ACTION_TRY;
	if (action->kind == ACTION_KEEP)
		limit->gain = action->gain;
	if (action->kind == ACTION_CLEAR || action->kind == ACTION_LIFT) {
		free(limit->labels);
		*limit = exported->limits[--exported->limit_count];
	}
}

static void add_unmet(struct exported_actions *exported, const struct action *action)
{
	char *const labels = labels_of(action, false);
	size_t kept = 0;

	for (size_t i = 0; i < exported->unmet_count; i++)
		if (!strcmp(exported->unmet[i].labels, labels) ||
		    exported->unmet_count - i >= UNMET_MAX)
			free(exported->unmet[i].labels);
		else
			exported->unmet[kept++] = exported->unmet[i];
	exported->unmet_count = kept;
	*APPEND(exported->unmet, exported->unmet_count) =
		(struct unmet_target){ labels, action->time_ns };
}

void exported_actions_add(struct exported_actions *exported, const struct action *action)
{
	const enum action_kind kind = action->kind;

	exported->counts[kind]++;
	if (kind == ACTION_TRY || kind == ACTION_KEEP || kind == ACTION_CLEAR ||
	    kind == ACTION_LIFT)
		follow_limit(exported, action);
	else if (kind == ACTION_UNMET)
		add_unmet(exported, action);
}

void exported_actions_release(struct exported_actions *exported)
{
	for (size_t i = 0; i < exported->limit_count; i++)
		free(exported->limits[i].labels);
	for (size_t i = 0; i < exported->unmet_count; i++)
		free(exported->unmet[i].labels);
	free(exported->limits);
	free(exported->unmet);
}

static const struct limit_gauge {
	struct metric_family family;
	size_t offset;
} limit_gauges[] = {
	{ { "protect_limit_on_trial", "For each limit in force, whether it is on trial." },
	  offsetof(struct exported_limit, on_trial) },
	{ { "protect_gain_ratio", "How much longer the victim's work takes without a limit." },
	  offsetof(struct exported_limit, gain.value) },
	{ { "protect_gain_low_ratio", "The lower end of the gain's 95% interval." },
	  offsetof(struct exported_limit, gain.low) },
	{ { "protect_gain_high_ratio", "The upper end of the gain's 95% interval." },
	  offsetof(struct exported_limit, gain.high) },
};

static void print_limits(const struct exported_actions *exported, const struct limit_gauge *gauge,
			 FILE *stream)
{
	print_family(stream, gauge->family);
	for (size_t i = 0; i < exported->limit_count; i++) {
		const struct exported_limit *const limit = &exported->limits[i];
		const double value = *(const double *)((const char *)limit + gauge->offset);

		if (isfinite(value))
			fprintf(stream, "cotenant_%s%s} %.6g\n", gauge->family.name, limit->labels,
				value);
	}
}

void exported_actions_print(const void *exported_actions, FILE *stream)
{
	static const struct metric_family actions = { "protect_actions_total",
						      "Actions, by kind." };
	static const struct metric_family unmet = {
		"protect_unmet_time_seconds", "When a target was last found unmet, since 1970."
	};
	const struct exported_actions *const exported = exported_actions;

	print_family(stream, actions);
	for (enum action_kind kind = 0; kind < ACTION_KINDS; kind++)
		fprintf(stream, "cotenant_%s{action=\"%s\"} %" PRIu64 "\n", actions.name,
			action_name(kind), exported->counts[kind]);
	for (size_t i = 0; i < COUNT_OF(limit_gauges); i++)
		print_limits(exported, &limit_gauges[i], stream);
	print_family(stream, unmet);
	for (size_t i = 0; i < exported->unmet_count; i++)
		fprintf(stream, "cotenant_%s%s} %.3f\n", unmet.name, exported->unmet[i].labels,
			seconds_of(exported->unmet[i].time_ns));
}
