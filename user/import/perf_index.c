#include "user/import/perf_index.h"

#include <ctype.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/base/typo.h"
#include "user/host/identity.h"
#include "user/import/perf.h"

#define EVENTS_MAX 1000
#define TENANTS_MAX 100000
#define SERIES_MAX 2000000
#define TYPO_EDITS_MAX 2

/* The file is another host's, or another day's: only a cgroup's path may name it. */
#define NO_HOST "/dev/null"

/* The trees hold these. Those of events and tenants leave the other texts empty. */
struct index_node {
	const char *event, *cgroup, *place;
	struct perf_series series;
	char texts[];
};

static int compare_nodes(const void *left, const void *right)
{
	const struct index_node *const a = left, *const b = right;

	return strcmp(a->place, b->place) ?: perf_event_compare(a->event, b->event) ?: strcmp(a->cgroup, b->cgroup);
}

static struct perf_series *find(void *const *tree, const struct index_node *key)
{
	struct index_node *const *const found = tfind(key, tree, compare_nodes);

	return found ? &(*found)->series : NULL;
}

static struct perf_series *insert(void **tree, const struct index_node *key)
{
	const size_t size = strlen(key->event) + strlen(key->cgroup) + strlen(key->place) + 3;
	struct index_node *const node = xcalloc(1, sizeof(*node) + size);
	char *const cgroup = stpcpy(node->texts, key->event) + 1;
	char *const place = stpcpy(cgroup, key->cgroup) + 1;

	stpcpy(place, key->place);
	*node = (struct index_node){ node->texts, cgroup, place, key->series };
	xtsearch(node, tree, compare_nodes);
	return &node->series;
}

static size_t event_position(struct perf_index *index, const char *name)
{
	const struct index_node key = { name, "", "", { .event = index->event_count } };
	const struct perf_series *const known = find(&index->event_tree, &key);

	if (known)
		return known->event;
	*APPEND(index->events, index->event_count) =
		(struct perf_event){ .name = xstrdup(name),
				     .of_guest = perf_event_is_of_guest(name) };
	return insert(&index->event_tree, &key)->event;
}

/* Where a cgroup's rows are summed: at its own path, unless it and its siblings are one tenant. */
static size_t summed_length(const char *path)
{
	const size_t length = tenant_path_length(path);

	return strchr(path + length, '/') ? strlen(path) : length;
}

/* A tenant's own cgroup has the name that record gives it, and any other its path. */
static void name_after_cgroup(struct tenant *tenant, const char *path)
{
	struct identity identity;

	tenant->cgroup = xasprintf("%.*s", (int)summed_length(path), path);
	if (tenant_path_length(path) < strlen(tenant->cgroup)) {
		tenant->name = xstrdup(tenant->cgroup);
		tenant->kind = xstrdup("other");
		return;
	}
	identity = identity_of_cgroup(NO_HOST, path);
	tenant->name = xstrdup(identity.name);
	tenant->kind = xstrdup(identity.kind);
	tenant->uuid = xstrdup(identity.uuid);
	tenant->namespace = xstrdup(identity.namespace);
	identity_release(&identity);
}

/* path is NULL for rows without a cgroup. */
static void add_tenant(struct perf_index *index, const char *path)
{
	struct tenant *const tenant = APPEND(index->tenants, index->tenant_count);

	tenant->id = index->tenant_count;
	index->runs_guest = xreallocarray(index->runs_guest, tenant->id, sizeof(bool));
	index->runs_guest[tenant->id - 1] = false;
	if (path) {
		name_after_cgroup(tenant, path);
	} else {
		tenant->name = xstrdup(PERF_DEFAULT_TENANT);
		tenant->kind = xstrdup("other");
	}
}

static size_t tenant_position(struct perf_index *index, const char *cgroup)
{
	char *const path = xasprintf("/%s", cgroup + strspn(cgroup, "/"));
	char *const summed = xstrdup(cgroup);
	const struct index_node key = { "", summed, "", { .tenant = index->tenant_count } };
	const struct perf_series *known;

	summed[strlen(cgroup) - strlen(path + summed_length(path))] = '\0';
	known = find(&index->tenant_tree, &key);
	if (!known) {
		add_tenant(index, *cgroup ? path : NULL);
		known = insert(&index->tenant_tree, &key);
	}
	free(summed);
	free(path);
	return known->tenant;
}

static struct index_node key_of(const struct perf_row *row)
{
	return (struct index_node){ .event = row->event,
				    .cgroup = row->cgroup ?: "",
				    .place = row->place };
}

struct perf_series *perf_index_series(const struct perf_index *index, const struct perf_row *row)
{
	const struct index_node key = key_of(row);

	return find(&index->series_tree, &key);
}

/* A thread is NAME-ID. */
static bool is_thread(const char *place)
{
	const char *const dash = strrchr(place, '-');

	return dash && isdigit((unsigned char)dash[1]);
}

/* A cgroup is counted on each CPU apart. */
static size_t task_number(struct perf_index *index, const struct perf_row *row)
{
	const struct index_node key = { "", "", row->place, { .task = index->task_count + 1 } };
	const struct perf_series *const known = find(&index->task_tree, &key);

	if (row->cgroup || (*row->place && !is_thread(row->place)))
		return 0;
	if (known)
		return known->task;
	index->task_count++;
	return insert(&index->task_tree, &key)->task;
}

static void add_row(struct perf_index *index, const struct perf_row *row)
{
	struct perf_series *series = perf_index_series(index, row);

	if (!series) {
		struct index_node key = key_of(row);

		key.series.event = event_position(index, key.event);
		key.series.tenant = tenant_position(index, key.cgroup);
		key.series.task = task_number(index, row);
		series = insert(&index->series_tree, &key);
		index->series_count++;
	}
	index->events[series->event].rows++;
	index->rows++;
	if (++series->rows > index->most_rows)
		index->most_rows = series->rows;
	if (row->state == PERF_COUNTED) {
		index->counted = index->events[series->event].counted = true;
		index->events[series->event].fractional |= !row->whole;
	}
	if (row->count > 0 && index->events[series->event].of_guest) {
		index->guest_count += !index->runs_guest[series->tenant];
		index->runs_guest[series->tenant] = true;
	}
}

/* Where a row stands in its run. */
struct run_position {
	size_t headers;
	int64_t first_ns, latest_ns;
};

static bool is_past_first_interval(struct run_position *run, const struct perf_file *file,
				   const struct perf_row *row)
{
	if (file->headers != run->headers || row->time_ns < run->latest_ns)
		*run = (struct run_position){ file->headers, .first_ns = row->time_ns };
	run->latest_ns = row->time_ns;
	return row->time_ns > run->first_ns;
}

static int refuse_newcomer(const struct lines *lines, const struct perf_row *row)
{
	return fail_here(
		lines,
		"the first interval has no row of '%.80s'%s%.200s%s%s, though perf repeats its "
		"rows; correct the spelling here or there, or remove that interval",
		row->event, row->cgroup ? " in " : "", row->cgroup ?: "", *row->place ? " on " : "",
		row->place);
}

/* Whether the row, the only one of its event, stands where one of the other event is missing. perf
 * counts an event on every CPU, but cgroups and runs may each have their own. */
static bool replaces(const struct perf_index *index, const struct perf_row *row,
		     const struct perf_event *other, size_t full_rows)
{
	struct perf_row missing = *row;
	struct typo typo = { .word = row->event };

	missing.event = other->name;
	if (*row->place && !is_thread(row->place))
		return other->rows + 1 >= full_rows && !perf_index_series(index, &missing);
	typo_consider(&typo, other->name);
	return typo.meant && typo.edits <= TYPO_EDITS_MAX &&
	       perf_event_count(row->event) == COUNT_EVENT &&
	       perf_event_count(other->name) != COUNT_EVENT &&
	       (other->rows > 1 || !perf_index_series(index, &missing));
}

static int check_lone_row(const struct lines *lines, const struct perf_index *index,
			  const struct perf_row *row, const struct perf_event *commonest)
{
	for (size_t i = 0; i < index->event_count; i++)
		if (!strchr(index->events[i].name, '/') &&
		    replaces(index, row, &index->events[i], commonest->rows))
			return fail_here(lines,
					 "only this row has '%.80s', where others have '%.80s'; "
					 "correct its spelling",
					 row->event, index->events[i].name);
	note_warning(lines->error,
		     "%s:%zu: only this row has '%.80s', and %zu have '%.80s'; check its spelling",
		     lines->name, lines->number, row->event, commonest->rows, commonest->name);
	return 0;
}

/* An event with a slash may be of a PMU that exists only once. */
static int check_lone_events(struct perf_file *file, const struct perf_index *index)
{
	const struct perf_event *commonest = index->events;
	struct perf_row row;
	size_t lone = 0;
	int result = 0;

	for (size_t i = 0; i < index->event_count; i++) {
		lone += index->events[i].rows == 1;
		if (index->events[i].rows > commonest->rows)
			commonest = &index->events[i];
	}
	perf_file_rewind(file);
	while (lone && commonest->rows > 1 && (result = perf_file_next(file, &row)) == 1) {
		const struct perf_series *const series = perf_index_series(index, &row);

		if (!series || index->events[series->event].rows > 1)
			continue;
		lone--;
		if (strchr(row.event, '/'))
			result = 0;
		else if ((result = check_lone_row(&file->lines, index, &row, commonest)))
			break;
	}
	return result;
}

int perf_index_build(struct perf_file *file, struct perf_index *index)
{
	struct run_position run = { .latest_ns = INT64_MAX };
	struct perf_row row;
	int result;

	*index = (struct perf_index){ 0 };
	while ((result = perf_file_next(file, &row)) == 1) {
		const bool late = is_past_first_interval(&run, file, &row);

		if (!perf_index_series(index, &row) && perf_event_is_of_tool(row.event))
			continue;
		if (late && !perf_index_series(index, &row)) {
			/* Half a name, as "cyc", ends a file that was cut short. */
			if (feof(file->lines.stream))
				continue;
			if (!is_thread(row.place)) /* Only the rows of threads come and go. */
				return refuse_newcomer(&file->lines, &row);
		}
		add_row(index, &row);
		if (index->event_count > EVENTS_MAX || index->tenant_count > TENANTS_MAX ||
		    index->series_count > SERIES_MAX)
			return fail_here(&file->lines,
					 "past the limit of %d events, %d cgroups or %d counters; "
					 "count fewer",
					 EVENTS_MAX, TENANTS_MAX, SERIES_MAX);
	}
	return result ?: check_lone_events(file, index);
}

void perf_index_release(struct perf_index *index)
{
	for (size_t i = 0; i < index->event_count; i++)
		free(index->events[i].name);
	for (size_t i = 0; i < index->tenant_count; i++)
		tenant_release(&index->tenants[i]);
	free(index->events);
	free(index->tenants);
	free(index->runs_guest);
	tdestroy(index->task_tree, free);
	tdestroy(index->series_tree, free);
	tdestroy(index->event_tree, free);
	tdestroy(index->tenant_tree, free);
}
