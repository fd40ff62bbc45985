/* profile --stale: from a trace's drifting tenants to new profiles. */
#include <stdlib.h>

#include "user/analysis/blame/drift.h"
#include "user/base/error.h"
#include "user/cli/baseline_options.h"
#include "user/cli/tenant_options.h"
#include "user/views/text/experiment_result.h"

struct renewal {
	const struct experiment_flags *experiment;
	struct trace_reader *reader;
	struct topology topology;
	struct store *store;
	struct drifter *drifters;
	struct stale_list list;
};

static int find_drifters(struct renewal *renewal, const char *trace,
			 const struct trace_options *reading, struct error *error)
{
	const struct baseline_sources baseline = { .store = renewal->experiment->common.store };
	const char *here = renewal->topology.host_type;
	struct baselines *baselines = NULL;
	const struct trace_header *header;
	struct span span;
	int err = trace_options_open(reading, trace, &renewal->reader, &span, error);

	if (err)
		return err;
	header = trace_header(renewal->reader);
	if (!header->metric)
		return fail(error, -EINVAL,
			    "%s has no CPI, by which a change would show; profile tenants by name",
			    trace);
	if (!trace_header_fits_host_type(header, here))
		return fail(error, -EINVAL,
			    "%s is from \"%s\", not \"%s\"; run this where it was recorded", trace,
			    header->host_type, here);
	err = baseline_sources_load(&baseline, header, renewal->reader, &baselines, error);
	if (!err)
		err = drift_trace(renewal->reader, span, baselines, reading->tenant,
				  &renewal->drifters, &renewal->list.drifter_count, error);
	baselines_free(baselines);
	return err;
}

static int renew(struct renewal *renewal, const struct tenant_flags *flags, struct error *error)
{
	const struct tenant_experiment_options options = tenant_options(renewal->experiment, flags);
	const enum format format = renewal->experiment->format;
	struct stale_list *const list = &renewal->list;
	int err = 0;

	list->drifters = renewal->drifters;
	list->host_type = renewal->topology.host_type;
	list->sharing = options.common.layout.sharing;
	if (list->drifter_count)
		err = store_open(options.common.store, DATABASE_READ, &renewal->store, error);
	if (!err && list->drifter_count)
		err = stale_find(list, renewal->store, error);
	if (!err)
		err = tenant_options_check(flags, list->count > 1 ? 2 : 1, error);
	if (err)
		return err;
	if (!list->count)
		note(error, "no profile is stale");
	err = stale_renew(list, &options, error);
	if (list->count ? !flags->precautions.dry_run : format != FORMAT_TEXT)
		print_stale(list, format);
	return err;
}

int profile_stale(const struct experiment_flags *experiment, const struct tenant_flags *flags,
		  const char *trace, const struct trace_options *span, struct error *error)
{
	const struct trace_options reading = { .tenant = flags->names.items[0],
					       .from = span->from,
					       .to = span->to };
	struct renewal renewal = { .experiment = experiment };
	int err = precautions_permit(&flags->precautions, error);

	if (!err)
		err = topology_load(&renewal.topology, error);
	if (!err)
		err = find_drifters(&renewal, trace, &reading, error);
	if (!err)
		err = renew(&renewal, flags, error);
	stale_release(&renewal.list);
	free(renewal.drifters);
	store_close(renewal.store);
	trace_close(renewal.reader);
	topology_free(&renewal.topology);
	return err;
}
