#include "user/monitor/live_work.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "user/base/clock.h"
#include "user/base/compare.h"
#include "user/base/memory.h"
#include "user/monitor/work_readers.h"
#include "user/monitor/work_share.h"

#define BUSY_SHARE 0.001            /* Of a CPU. Below it, a command costs more than its tenant. */
#define IDLE_INTERVALS 10           /* Reads go on for so long, to catch a next burst whole. */
#define FORGET_NS (600 * NS_PER_S)  /* An idle tenant may be gone. */
#define COMMANDS_MAX 32             /* An interval, for tenants with a count; as many for others. */
#define LEAD_MIN_NS (2 * NS_PER_MS) /* For a thread to wake. */
#define RETRY_MIN_NS NS_PER_S
#define RETRY_MAX_NS (60 * NS_PER_S)
#define PATIENCE_NS (2 * NS_PER_S) /* Before the warning, which also waits for two reads. */
#define PATIENCE_INTERVALS 3

struct counted_tenant {
	uint32_t id;
	char *name;
	struct work_share share;
	struct work_reading reading;
	bool has_count;   /* Its last read succeeded. */
	bool has_reading; /* In this interval. */
	bool asked;       /* And not yet answered. */
	int64_t busy_ns;  /* When it last ran for more than a moment. */
	int64_t lead_ns;  /* How long before an interval's end its read begins. */
	int64_t turn_ns;  /* It is not asked before then, and the earliest is asked first. */
	int64_t retry_ns; /* The pause after its last failure. */
};

struct live_work {
	/* By has_count, so that reads which hang hold up no tenant that has a count. */
	struct work_readers *readers[2];
	size_t asked_max;
	struct counted_tenant *tenants; /* By rising id. */
	size_t tenant_count;
	int64_t opened_ns;
	uint64_t intervals;
	bool settled;  /* A count was found, or the warning given. */
	char *failure; /* The latest until then. */
};

int live_work_open(const struct work_source *source, struct live_work **out, struct error *error)
{
	struct live_work *const work = xcalloc(1, sizeof(*work));
	int err = 0;

	work->asked_max = source->command ? COMMANDS_MAX : SIZE_MAX;
	work->opened_ns = monotonic_ns();
	*out = work;
	for (size_t i = 0; !err && i < COUNT_OF(work->readers); i++)
		err = work_readers_start(source, &work->readers[i], error);
	return err;
}

void live_work_close(struct live_work *work)
{
	if (!work)
		return;
	for (size_t i = 0; i < COUNT_OF(work->readers); i++)
		work_readers_stop(work->readers[i]);
	for (size_t i = 0; i < work->tenant_count; i++)
		free(work->tenants[i].name);
	free(work->tenants);
	free(work->failure);
	free(work);
}

static int compare_id(const void *id, const void *counted)
{
	return COMPARE(*(const uint32_t *)id, ((const struct counted_tenant *)counted)->id);
}

static size_t position_of(const struct live_work *work, uint32_t id)
{
	return lower_bound(&id, work->tenants, work->tenant_count, sizeof(*work->tenants),
			   compare_id);
}

static void note_busy(struct live_work *work, const struct tenant *tenant, int64_t end_ns)
{
	const size_t at = position_of(work, tenant->id);
	struct counted_tenant *counted;

	if (at == work->tenant_count || work->tenants[at].id != tenant->id)
		INSERT(work->tenants, work->tenant_count, at)->id = tenant->id;
	counted = &work->tenants[at];
	if (!counted->name || strcmp(counted->name, tenant->name) != 0) { /* Another count. */
		free(counted->name);
		*counted = (struct counted_tenant){ tenant->id, xstrdup(tenant->name),
						    .asked = counted->asked };
	}
	counted->busy_ns = end_ns;
}

static void take_answer(struct live_work *work, const struct work_request *answer, int64_t end_ns)
{
	struct counted_tenant *const counted = &work->tenants[position_of(work, answer->tenant_id)];

	counted->asked = false;
	if (strcmp(counted->name, answer->name) != 0)
		return;
	if (answer->err == -ENODATA && counted->has_count) /* It is being rewritten. */
		return;
	if (answer->err) {
		counted->retry_ns =
			counted->has_count
				? 0
				: MIN(MAX(2 * counted->retry_ns, RETRY_MIN_NS), RETRY_MAX_NS);
		counted->turn_ns = end_ns + counted->retry_ns;
		counted->has_count = false;
		if (!work->settled) {
			free(work->failure);
			work->failure = xstrdup(answer->failure);
		}
		return;
	}
	/* A quarter more than it took, with any wait for a thread. The lead shrinks slowly, as a
	 * read that is early is better than one that is late. */
	counted->lead_ns = MAX((answer->reading.read_ns - answer->start_ns) * 5 / 4 + LEAD_MIN_NS,
			       counted->lead_ns * 7 / 8);
	counted->reading = answer->reading;
	counted->has_count = counted->has_reading = work->settled = true;
}

static void share_out(struct counted_tenant *counted, struct interval *interval, int64_t end_ns)
{
	struct sample *const sample = interval_sample(interval, counted->id);
	const int64_t units = work_share_next(&counted->share, end_ns - interval->duration_ns,
					      end_ns, sample ? sample->counts[COUNT_CPU_NS] : 0,
					      counted->has_reading ? &counted->reading : NULL);

	counted->has_reading = false;
	if (sample)
		sample->counts[COUNT_WORK] = units;
}

static void forget_idle(struct live_work *work, int64_t end_ns)
{
	size_t kept = 0;

	for (size_t i = 0; i < work->tenant_count; i++) {
		if (work->tenants[i].asked || end_ns - work->tenants[i].busy_ns < FORGET_NS)
			work->tenants[kept++] = work->tenants[i];
		else
			free(work->tenants[i].name);
	}
	work->tenant_count = kept;
}

static int compare_turns(const void *a, const void *b)
{
	return COMPARE((*(struct counted_tenant *const *)a)->turn_ns,
		       (*(struct counted_tenant *const *)b)->turn_ns);
}

static void ask(struct live_work *work, int64_t end_ns, int64_t next_ns)
{
	struct counted_tenant **const due =
		xcalloc(work->tenant_count, sizeof(struct counted_tenant *));
	size_t due_count = 0, asked[2] = { 0 };

	for (size_t i = 0; i < work->tenant_count; i++) {
		struct counted_tenant *const counted = &work->tenants[i];

		if (counted->asked)
			asked[counted->has_count]++;
		else if (counted->turn_ns <= end_ns &&
			 (end_ns - counted->busy_ns) / IDLE_INTERVALS <= next_ns - end_ns)
			due[due_count++] = counted;
	}
	qsort(due, due_count, sizeof(struct counted_tenant *), compare_turns);
	for (size_t i = 0; i < due_count; i++) {
		struct counted_tenant *const counted = due[i];

		if (asked[counted->has_count]++ >= work->asked_max)
			continue;
		/* Without a count, how long a read takes is not known. */
		work_readers_ask(work->readers[counted->has_count], counted->id, counted->name,
				 counted->has_count ? MAX(next_ns - counted->lead_ns, end_ns)
						    : end_ns);
		counted->asked = true;
		counted->turn_ns = end_ns;
	}
	free(due);
}

static void warn_if_none(struct live_work *work, int64_t end_ns, const struct error *error)
{
	if (work->settled || ++work->intervals < PATIENCE_INTERVALS ||
	    end_ns - work->opened_ns < PATIENCE_NS)
		return;
	work->settled = true;
	note_warning(error, "no tenant has a count of work so far, so none has a cost%s%s",
		     work->failure ? ": " : "", work->failure ? work->failure : "");
}

void live_work_fill(struct live_work *work, struct interval *interval, int64_t end_ns,
		    int64_t next_ns, const struct error *error)
{
	struct work_request answer;

	for (size_t i = 0; i < interval->sample_count; i++)
		if ((double)interval->samples[i].counts[COUNT_CPU_NS] >=
		    BUSY_SHARE * (double)interval->duration_ns)
			note_busy(work, interval->samples[i].tenant, end_ns);
	for (size_t i = 0; i < COUNT_OF(work->readers); i++) {
		while (work_readers_take(work->readers[i], &answer)) {
			take_answer(work, &answer, end_ns);
			work_request_release(&answer);
		}
	}
	for (size_t i = 0; i < work->tenant_count; i++)
		share_out(&work->tenants[i], interval, end_ns);
	forget_idle(work, end_ns);
	if (next_ns > end_ns)
		ask(work, end_ns, next_ns);
	warn_if_none(work, end_ns, error);
}
