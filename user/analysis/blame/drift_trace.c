#include <math.h>

#include "user/analysis/blame/drift.h"
#include "user/analysis/blame/observer.h"
#include "user/base/memory.h"

static void list_drifters(const struct observer *observer, const struct trace_reader *reader,
			  const char *glob, struct drifter **out, size_t *count)
{
	size_t known, named;
	const struct tenant_state *const states = observer_states(observer, &known);
	const struct tenant *tenant = trace_tenants(reader, &named);

	for (const struct tenant_state *s = states; s < states + known; s++) {
		while (tenant->id < s->tenant->id)
			tenant++;
		if (fabs(s->now.drift) > 0 && tenant_matches(tenant, glob))
			*APPEND(*out, *count) = (struct drifter){ tenant, s->now.drift };
	}
}

int drift_trace(struct trace_reader *reader, struct span span, const struct baselines *baselines,
		const char *glob, struct drifter **out, size_t *count, struct error *error)
{
	struct observer *const observer = observer_new(trace_header(reader), baselines);
	const struct interval *interval;
	int result = trace_seek(reader, span, error);

	*out = NULL;
	*count = 0;
	while (result >= 0 && (result = trace_next(reader, &interval, error)) == 1)
		observer_add(observer, interval);
	if (!result)
		list_drifters(observer, reader, glob, out, count);
	observer_free(observer);
	return result;
}
