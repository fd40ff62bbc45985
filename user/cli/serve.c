#include <malloc.h>
#include <math.h>
#include <sys/param.h>

#include "user/base/clock.h"
#include "user/base/interrupt.h"
#include "user/cli/commands.h"
#include "user/cli/live_options.h"
#include "user/cli/model_options.h"
#include "user/monitor/sampler.h"
#include "user/service/endpoint.h"

#define DEFAULT_ADDRESS "127.0.0.1:9763"
#define RECALLED_INTERVALS 3600
#define LARGE_BLOCK_BYTES (64 * 1024)

struct serve_flags {
	const char *address, *path;
	int64_t interval_ns, keep_ns, expire_ns;
	bool vcpus;
	struct live_options live;
	struct baseline_sources baseline;
	struct model_options prediction;
};

struct service {
	struct endpoint *endpoint;
	struct monitor *monitor;
	struct baselines *baselines;
	struct exported_tenants *exported;
	struct trace_writer *trace;
	struct prometheus_view view;
};

static int resume_trace(struct service *service, const struct serve_flags *flags,
			struct error *error)
{
	const int64_t past_ns =
		MIN(flags->interval_ns, INT64_MAX / RECALLED_INTERVALS) * RECALLED_INTERVALS;
	struct trace_reader *past = NULL;
	int err = trace_continue(flags->path, service->exported->header, flags->keep_ns,
				 &service->trace, error);

	if (!err)
		err = trace_open(flags->path, &past, error);
	if (!err)
		err = exported_tenants_recall(service->exported, past, past_ns, error);
	trace_close(past);
	service->view.tracing = TRACING_ON;
	return err;
}

static int start(struct service *service, const struct serve_flags *flags, struct error *error)
{
	const struct trace_header *header;
	int err = endpoint_open(flags->address, &service->endpoint, error);

	if (!err)
		err = live_options_open(&flags->live, &service->monitor, error);
	if (err)
		return err;
	header = monitor_header(service->monitor);
	err = model_options_load(&flags->prediction, &flags->baseline, header, NULL,
				 &service->baselines, error);
	if (err)
		return err;
	service->exported = exported_tenants_new(header, service->baselines, flags->expire_ns);
	service->view = (struct prometheus_view){ service->exported, flags->vcpus, TRACING_OFF };
	if (flags->path)
		err = resume_trace(service, flags, error);
	return err ? err : endpoint_start(service->endpoint, &service->view, error);
}

/* A full disk is when metrics are wanted most, so it ends only the trace. */
static void publish(struct service *service, const struct interval *interval, struct error *error)
{
	const bool trace_failed = service->view.tracing == TRACING_ON &&
				  trace_append(service->trace, interval, error);

	endpoint_pause(service->endpoint);
	exported_tenants_add(service->exported, interval);
	if (trace_failed)
		service->view.tracing = TRACING_FAILED;
	endpoint_resume(service->endpoint);
	if (!trace_failed)
		return;
	error_to_warning(error);
	note_warning(error, "the trace ends here, until a restart; metrics are still served");
}

static int serve(struct service *service, int64_t interval_ns, struct error *error)
{
	struct sampler sampler = sampler_start(service->monitor, interval_ns, INT64_MAX);
	struct interval *interval;
	int result;

	note(error, "Serving %s; Ctrl-C stops.", endpoint_url(service->endpoint));
	while ((result = sampler_next(&sampler, &interval, error)) == 1)
		publish(service, interval, error);
	return !result && service->view.tracing == TRACING_FAILED ? -EIO : result;
}

static int stop(struct service *service, int err, struct error *error)
{
	const int finish_err = trace_finish(service->trace, error);

	endpoint_close(service->endpoint);
	exported_tenants_free(service->exported);
	baselines_free(service->baselines);
	monitor_close(service->monitor);
	return err ? err : finish_err;
}

int cmd_serve(int argc, char **argv, struct error *error)
{
	struct serve_flags flags = { .address = DEFAULT_ADDRESS,
				     .interval_ns = NS_PER_S,
				     .expire_ns = 120 * NS_PER_S,
				     .prediction.error_max = NAN };
	const struct option_spec options[] = {
		{ "listen", 0, "ADDRESS:PORT", "Where to listen (default: " DEFAULT_ADDRESS ")",
		  .text = &flags.address },
		{ "output", 'o', "TRACE", "Also keep a rolling trace, or continue this one",
		  .is_output = true, .text = &flags.path },
		{ "keep", 0, "DURATION", "How much past it holds (default: as before, or 48h)",
		  .duration_ns = &flags.keep_ns },
		{ "interval", 'i', "DURATION", "The length of an interval (default: 1s)",
		  .duration_ns = &flags.interval_ns, .min = NS_PER_MS },
		{ "expire", 0, "DURATION", "Drop a tenant that has not run so long (default: 2m)",
		  .duration_ns = &flags.expire_ns },
		{ "vcpus", 0, NULL, "Add series for each vCPU of a VM", .flag = &flags.vcpus },
		BASELINE_OPTIONS(flags.baseline),
		MODEL_OPTIONS(flags.prediction),
		LIVE_OPTIONS(flags.live),
		{ 0 },
	};
	const struct usage usage = {
		.synopsis = "[OPTION]...",
		.about = "Measure this host's tenants, and serve the results to Prometheus.",
		.example = "sudo cotenant serve -o /var/lib/cotenant/host.trace --keep 48h",
		.options = options,
	};
	struct service service = { 0 };
	int err;

	options_parse(&usage, argc, argv);
	if (flags.keep_ns && !flags.path)
		return fail(error, -EINVAL, "--keep is for a trace; name one with -o");
	/* Otherwise glibc moves large blocks into the heap, which each page then fragments. */
	mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK_BYTES);
	interrupt_catch();
	err = start(&service, &flags, error);
	if (!err)
		err = serve(&service, flags.interval_ns, error);
	return stop(&service, err, error);
}
