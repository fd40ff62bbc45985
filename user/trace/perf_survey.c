#include "user/trace/perf_survey.h"

#include <ctype.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/host/identity.h"
#include "user/trace/perf.h"

#define EVENTS_MAX 1000
#define TENANTS_MAX 100000
#define SERIES_MAX 2000000

/* The file is another host's, or another day's: only a cgroup's path may name it. */
#define NO_HOST "/dev/null"

/* Each index is a tree of these. Those of events and tenants leave the other texts empty. */
struct node {
	const char *event, *cgroup, *place;
	struct perf_series series;
	char texts[];
};

static int compare_nodes(const void *left, const void *right)
{
	const struct node *const a = left, *const b = right;

	return strcmp(a->place, b->place) ?: perf_event_compare(a->event, b->event) ?: strcmp(a->cgroup, b->cgroup);
}

static struct perf_series *find(void *const *index, const struct node *key)
{
	struct node *const *const found = tfind(key, index, compare_nodes);

	return found ? &(*found)->series : NULL;
}

static struct perf_series *insert(void **index, const struct node *key)
{
	const size_t size = strlen(key->event) + strlen(key->cgroup) + strlen(key->place) + 3;
	struct node *const node = xcalloc(1, sizeof(*node) + size);
	char *const cgroup = stpcpy(node->texts, key->event) + 1;
	char *const place = stpcpy(cgroup, key->cgroup) + 1;

	stpcpy(place, key->place);
	*node = (struct node){ node->texts, cgroup, place, key->series };
	xtsearch(node, index, compare_nodes);
	return &node->series;
}

static size_t event_position(struct perf_survey *survey, const char *name)
{
	const struct node key = { name, "", "", { .event = survey->event_count } };
	const struct perf_series *const known = find(&survey->event_index, &key);

	if (known)
		return known->event;
	APPEND(survey->events, survey->event_count)->name = xstrdup(name);
	return insert(&survey->event_index, &key)->event;
}

/* A tenant's own cgroup has the name that record gives it, and any other its path. */
static void name_after_cgroup(struct tenant *tenant, const char *cgroup)
{
	struct identity identity;

	tenant->cgroup = xasprintf("/%s", cgroup + strspn(cgroup, "/"));
	if (tenant_path_length(tenant->cgroup) < strlen(tenant->cgroup)) {
		tenant->name = xstrdup(tenant->cgroup);
		tenant->kind = xstrdup("other");
		return;
	}
	identity = identity_of_cgroup(NO_HOST, tenant->cgroup);
	tenant->name = xstrdup(identity.name);
	tenant->kind = xstrdup(identity.kind);
	tenant->uuid = xstrdup(identity.uuid);
	tenant->namespace = xstrdup(identity.namespace);
	identity_release(&identity);
}

static size_t tenant_position(struct perf_survey *survey, const char *cgroup)
{
	const struct node key = { "", cgroup, "", { .tenant = survey->tenant_count } };
	const struct perf_series *const known = find(&survey->tenant_index, &key);
	struct tenant *tenant;

	if (known)
		return known->tenant;
	tenant = APPEND(survey->tenants, survey->tenant_count);
	tenant->id = survey->tenant_count;
	if (*cgroup) {
		name_after_cgroup(tenant, cgroup);
	} else {
		tenant->name = xstrdup(PERF_DEFAULT_TENANT);
		tenant->kind = xstrdup("other");
	}
	return insert(&survey->tenant_index, &key)->tenant;
}

static struct node key_of(const struct perf_row *row)
{
	return (struct node){ .event = row->event,
			      .cgroup = row->cgroup ?: "",
			      .place = row->place };
}

struct perf_series *perf_survey_series(const struct perf_survey *survey, const struct perf_row *row)
{
	const struct node key = key_of(row);

	return find(&survey->series_index, &key);
}

/* Whether it is of perf's own clocks, such as duration_time, and so of no series. */
static bool is_of_tool(const struct perf_row *row)
{
	const size_t length = strcspn(row->event, ":");

	return length > strlen("_time") && (!strncasecmp(row->event, "duration_time", length) ||
					    !strncasecmp(row->event, "user_time", length) ||
					    !strncasecmp(row->event, "system_time", length));
}

static void add_row(struct perf_survey *survey, const struct perf_row *row, size_t line)
{
	struct perf_series *series = perf_survey_series(survey, row);

	if (!series) {
		struct node key = key_of(row);

		key.series.event = event_position(survey, key.event);
		key.series.tenant = tenant_position(survey, key.cgroup);
		series = insert(&survey->series_index, &key);
		survey->series_count++;
	}
	if (!survey->events[series->event].rows++)
		survey->events[series->event].line = line;
	survey->rows++;
	if (++series->rows > survey->most_rows)
		survey->most_rows = series->rows;
	if (row->state == PERF_COUNTED) {
		survey->counted = survey->events[series->event].counted = true;
		survey->events[series->event].fractional |= !row->whole;
	}
}

/* A thread is NAME-ID. */
static bool is_thread(const char *place)
{
	const char *const dash = strrchr(place, '-');

	return dash && isdigit((unsigned char)dash[1]);
}

/* Where a row stands in its run. */
struct progress {
	size_t headers;
	int64_t first_ns, latest_ns;
};

static bool is_past_first_interval(struct progress *run, const struct perf_file *file,
				   const struct perf_row *row)
{
	if (file->headers != run->headers || row->time_ns < run->latest_ns)
		*run = (struct progress){ file->headers, .first_ns = row->time_ns };
	run->latest_ns = row->time_ns;
	return row->time_ns > run->first_ns;
}

static int refuse_newcomer(const struct lines *lines, const struct perf_row *row)
{
	return fail_at(lines, lines->number,
		       "the first interval has no row of '%.80s'%s%.200s%s%s, though perf repeats "
		       "its rows; correct the spelling here or there, or remove that interval",
		       row->event, row->cgroup ? " in " : "", row->cgroup ?: "",
		       *row->place ? " on " : "", row->place);
}

/* Those with a slash may be of a PMU that exists only once. */
static void say_lone_events(const struct lines *lines, const struct perf_survey *survey)
{
	const struct perf_event *commonest = survey->events;

	for (size_t i = 0; i < survey->event_count; i++)
		if (survey->events[i].rows > commonest->rows)
			commonest = &survey->events[i];
	for (size_t i = 0; i < survey->event_count && commonest->rows > 1; i++)
		if (survey->events[i].rows == 1 && !strchr(survey->events[i].name, '/'))
			say("cotenant: %s:%zu: only this row has '%.80s', and %zu have '%.80s'; "
			    "check its spelling",
			    lines->name, survey->events[i].line, survey->events[i].name,
			    commonest->rows, commonest->name);
}

int perf_survey_take(struct perf_file *file, struct perf_survey *survey)
{
	struct progress run = { .latest_ns = INT64_MAX };
	struct perf_row row;
	int result;

	*survey = (struct perf_survey){ 0 };
	while ((result = perf_file_next(file, &row)) == 1) {
		const bool late = is_past_first_interval(&run, file, &row);

		if (is_of_tool(&row))
			continue;
		if (late && !perf_survey_series(survey, &row)) {
			/* Half a name, as "cyc", ends a file that was cut short. */
			if (feof(file->lines.stream))
				continue;
			if (!is_thread(row.place)) /* Only the rows of threads come and go. */
				return refuse_newcomer(&file->lines, &row);
		}
		add_row(survey, &row, file->lines.number);
		if (survey->event_count > EVENTS_MAX || survey->tenant_count > TENANTS_MAX ||
		    survey->series_count > SERIES_MAX)
			return fail_at(&file->lines, file->lines.number,
				       "past the limit of %d events, %d cgroups or %d counters; "
				       "count fewer",
				       EVENTS_MAX, TENANTS_MAX, SERIES_MAX);
	}
	if (!result)
		say_lone_events(&file->lines, survey);
	return result;
}

void perf_survey_release(struct perf_survey *survey)
{
	for (size_t i = 0; i < survey->event_count; i++)
		free(survey->events[i].name);
	for (size_t i = 0; i < survey->tenant_count; i++)
		tenant_release(&survey->tenants[i]);
	free(survey->events);
	free(survey->tenants);
	tdestroy(survey->series_index, free);
	tdestroy(survey->event_index, free);
	tdestroy(survey->tenant_index, free);
}
