/* day TRACE SECONDS: writes the trace of an imagined host, with 48 CPUs and 200 tenants that all
 * run in every second. Tenant 1 is busy for five minutes in every hour, and then slows tenant 2. */
#include <math.h>
#include <stdlib.h>

#include "models/random.h"
#include "user/base/clock.h"
#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/cli/messages.h"
#include "user/trace/trace.h"

static struct error error;

#define TENANTS 200
#define VMS 20 /* The first tenants. */
#define VCPUS 2
#define CPUS 48
#define CYCLES_PER_NS 2.6
#define START_S INT64_C(1750000000)

enum {
	AGGRESSOR,
	VICTIM
};

struct workload {
	struct tenant tenant;
	double cpus, cpi, slice_ns; /* Its usual load, CPI and time between switches. */
	struct vcpu vcpus[VCPUS];
};

static struct ct_random stream;

/* As likely in each decade as in any other. */
static double between(double low, double high)
{
	return low * pow(high / low, ct_random_unit(&stream));
}

static struct workload new_workload(uint32_t index)
{
	const bool vm = index < VMS;
	char *const name = xasprintf("%s-%u", vm ? "vm" : "app", index + 1);
	const double cpus = vm ? between(0.2, 1.2) : between(0.005, 0.8);
	const double cpi = between(0.5, 2.5), slice_ns = between(5e4, 3e6);

	return (struct workload){
		.tenant = { .id = index + 1,
			    .name = name,
			    .kind = xstrdup(vm ? "vm" : "container"),
			    .cgroup = xasprintf("/machine.slice/%s.scope", name) },
		.cpus = cpus,
		.cpi = cpi,
		.slice_ns = slice_ns,
	};
}

static void split_among_vcpus(struct sample *sample, struct vcpu vcpus[VCPUS])
{
	const int64_t *const counts = sample->counts;

	for (uint32_t i = 0; i < VCPUS; i++)
		vcpus[i] =
			(struct vcpu){ i, counts[COUNT_CPU_NS] / VCPUS,
				       counts[COUNT_WAIT_NS] / VCPUS, counts[COUNT_CYCLES] / VCPUS,
				       counts[COUNT_INSTRUCTIONS] / VCPUS };
	sample->vcpus = vcpus;
	sample->vcpu_count = VCPUS;
}

/* A tenth of the tenants are throttled, and a third wait for disks. None is pinned. */
static struct sample draw_sample(struct workload *workload, bool contended)
{
	const uint32_t index = workload->tenant.id - 1;
	const double load = index == AGGRESSOR ? (contended ? 1.7 : 0.02) : workload->cpus;
	const double slowdown = index == VICTIM && contended ? 1.5 : 1;
	const double cpu_ns = load * between(0.85, 1.15) * NS_PER_S;
	const double throttled_ns = index % 10 == 9 ? cpu_ns * between(0.01, 0.2) : 0;
	struct sample sample = { .tenant = &workload->tenant, .counted = 1 };
	int64_t *const counts = sample.counts;

	counts[COUNT_CPU_NS] = llround(cpu_ns);
	counts[COUNT_WAIT_NS] = llround(cpu_ns * between(0.005, 0.05) + throttled_ns);
	counts[COUNT_SWITCHES] = llround(1 + cpu_ns / workload->slice_ns);
	counts[COUNT_PREEMPTIONS] = counts[COUNT_SWITCHES] / 5;
	counts[COUNT_THROTTLED_NS] = llround(throttled_ns);
	counts[COUNT_IO_PRESSURE_NS] = index % 3 ? 0 : llround(between(1e5, 5e7));
	counts[COUNT_WORK] = UNKNOWN;
	counts[COUNT_CYCLES] = llround(cpu_ns * CYCLES_PER_NS);
	counts[COUNT_INSTRUCTIONS] =
		llround(cpu_ns * CYCLES_PER_NS / (workload->cpi * slowdown * between(0.96, 1.04)));
	for (int64_t i = 0; i < counts[COUNT_SWITCHES] && i < CPUS / 2; i++)
		sample.places |= UINT64_C(1) << ct_random_below(&stream, CPUS);
	if (index < VMS)
		split_among_vcpus(&sample, workload->vcpus);
	return sample;
}

static int write_intervals(struct trace_writer *writer, int64_t seconds)
{
	static struct workload workloads[TENANTS];
	static struct sample samples[TENANTS];
	struct interval interval = { .duration_ns = NS_PER_S,
				     .samples = samples,
				     .sample_count = TENANTS };
	int err = 0;

	for (uint32_t i = 0; i < TENANTS; i++)
		workloads[i] = new_workload(i);
	for (int64_t second = 0; !err && second < seconds; second++) {
		interval.start_ns = (START_S + second) * NS_PER_S;
		for (size_t i = 0; i < TENANTS; i++)
			samples[i] = draw_sample(&workloads[i], second / 300 % 12 == 6);
		err = trace_append(writer, &interval, &error);
	}
	return err;
}

static int run(int argc, char **argv)
{
	struct cpu_place cpus[CPUS];
	const struct trace_header header = { .metric = METRIC_CPI,
					     .cpus = cpus,
					     .cpu_count = CPUS };
	struct trace_writer *writer = NULL;
	int err;

	if (argc != 3)
		return fail(&error, -EINVAL, "usage: day TRACE SECONDS");
	for (int cpu = 0; cpu < CPUS; cpu++)
		cpus[cpu] = (struct cpu_place){ cpu, cpu / (CPUS / 2) };
	err = trace_create(argv[1], &header, true, &writer, &error);
	if (!err)
		err = write_intervals(writer, strtoll(argv[2], NULL, 10));
	return trace_finish(writer, &error) ?: err;
}

int main(int argc, char **argv)
{
	error = error_for_stderr();
	return exit_status(run(argc, argv), &error);
}
