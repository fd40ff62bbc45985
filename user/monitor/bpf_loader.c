#include "user/monitor/bpf_loader.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <hwloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* Declared outside a system header, the analyzer knows that it may free the skeleton. */
void bpf_object__destroy_skeleton(struct bpf_object_skeleton *s); /* NOLINT(*-redundant-*) */
#include <bpf/monitor.skel.h>

#include "user/base/clock.h"
#include "user/base/file.h"
#include "user/base/memory.h"

#define TIMER_POSITION EVENTS_MAX /* In the map of counters, which only keeps it alive. */
#define DEVICE_USERS_AT_ONCE 256
#define RING_BYTES (4 << 20)

struct kernel {
	struct monitor_bpf *programs;
	struct ring_buffer *ring;
	struct kernel_listener listener;
	const struct counters *counters;
	int cpu_count;   /* Possible CPUs: some may be offline. */
	uint32_t *plugs; /* By CPU: how often it had gone or come when its events were opened. */
	hwloc_bitmap_t tickless; /* The CPUs in nohz_full mode. */
	uint64_t lost_ns, lost_requests;
	bool has_all_requests;
};

static int on_message(void *context, void *message, size_t size)
{
	const struct kernel_listener *const listener = context;
	const struct slots_message *const sums = message;
	const struct holdings_message *const held = message;

	(void)size;
	if (sums->kind == MESSAGE_SLOTS)
		for (uint32_t i = 0; i < sums->count; i++)
			listener->on_slot(listener->context, sums->cpu, &sums->slots[i]);
	else if (held->kind == MESSAGE_HOLDINGS)
		for (uint32_t i = 0; i < held->count; i++)
			listener->on_holding(listener->context, &held->holdings[i]);
	else
		listener->on_cgroup(listener->context, message);
	return 0;
}

/* A CPU in nohz_full mode gets its tick from another CPU, once a second. */
static int64_t longest_tick_ns(const struct kernel *kernel)
{
	struct timespec tick;

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	return hwloc_bitmap_iszero(kernel->tickless) ? tick.tv_nsec : NS_PER_S;
}

static void find_tickless_cpus(struct kernel *kernel)
{
	char *const list = file_text("/sys/devices/system/cpu/nohz_full");

	kernel->tickless = hwloc_bitmap_alloc();
	if (list)
		hwloc_bitmap_list_sscanf(kernel->tickless, strsep(&(char *){ list }, "\n"));
	free(list);
}

/* Such a CPU gets no event, no timer and no interrupt. */
static bool is_left_alone(const struct kernel *kernel, int cpu)
{
	return !kernel->counters->options.isolated_cpus &&
	       hwloc_bitmap_isset(kernel->tickless, cpu);
}

/* Pinned events and software ones count all the time, and instructions do when cycles do. A
 * software event after a hardware one must not take over its times. */
static uint32_t timed_events(const struct counters *counters)
{
	uint32_t timed = 0;

	for (size_t i = 0; !counters->pinned && i < counters->count; i++)
		if ((timed || event_is_hardware(&counters->events[i])) &&
		    counters->kinds[i] != COUNT_INSTRUCTIONS)
			timed |= 1u << i;
	return timed;
}

/* A kernel can be built without block devices. */
static void choose_request_programs(const struct monitor_bpf *programs)
{
	const bool wanted = libbpf_find_vmlinux_btf_id("block_getrq", BPF_TRACE_RAW_TP) > 0;

	bpf_program__set_autoload(programs->progs.on_request, wanted);
	bpf_program__set_autoload(programs->progs.on_back_merge, wanted);
	bpf_program__set_autoload(programs->progs.on_front_merge, wanted);
}

/* A kernel may lack the function, or refuse programs that trace functions. An empty one tells. */
static bool can_trace_function(const char *name)
{
	const struct bpf_insn empty[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
					  { .code = BPF_JMP | BPF_EXIT } };
	const int id = libbpf_find_vmlinux_btf_id(name, BPF_TRACE_FENTRY);
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = BPF_TRACE_FENTRY,
		    .attach_btf_id = id);
	const int program = id > 0 ? bpf_prog_load(BPF_PROG_TYPE_TRACING, NULL, "GPL", empty,
						   COUNT_OF(empty), &options)
				   : -1;

	if (program >= 0)
		close(program);
	return program >= 0;
}

static void choose_queue_program(const struct monitor_bpf *programs)
{
	bpf_program__set_autoload(programs->progs.on_queue_change,
				  can_trace_function("sched_move_task"));
	bpf_program__set_autoattach(programs->progs.on_queue_change, false);
}

/* Even then it may be unable to attach it. Without it, a move only counts from a moment later. */
static void try_attach_queue_program(struct monitor_bpf *programs)
{
	if (bpf_program__autoload(programs->progs.on_queue_change))
		programs->links.on_queue_change =
			bpf_program__attach(programs->progs.on_queue_change);
}

static int try_load(struct kernel *kernel, const struct counters *counters)
{
	struct monitor_bpf *const programs = monitor_bpf__open();
	int err;

	if (!programs)
		return last_error();
	programs->rodata->event_count = counters->count;
	programs->rodata->plain_event_count = counters_plain_count(counters);
	programs->rodata->timed_events = timed_events(counters);
	programs->rodata->cpu_count = kernel->cpu_count;
	programs->rodata->ring_wake_bytes = RING_BYTES / 4;
	programs->rodata->max_lag_ns = longest_tick_ns(kernel);
	bpf_program__set_autoload(programs->progs.end_isolated_interval,
				  !counters->options.isolated_cpus &&
					  !hwloc_bitmap_iszero(kernel->tickless));
	choose_request_programs(programs);
	choose_queue_program(programs);
	bpf_map__set_max_entries(programs->maps.cpus, kernel->cpu_count);
	bpf_map__set_max_entries(programs->maps.counters, (TIMER_POSITION + 1) * kernel->cpu_count);
	bpf_map__set_max_entries(programs->maps.ring, RING_BYTES);
	err = monitor_bpf__load(programs);
	if (!err) {
		try_attach_queue_program(programs);
		err = monitor_bpf__attach(programs);
	}
	if (err)
		monitor_bpf__destroy(programs);
	else
		kernel->programs = programs;
	return err;
}

/* Without descriptors, libbpf concludes that the kernel lacks features, and fails obscurely. */
static bool make_room_for_descriptors(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur >= DESCRIPTORS_NEEDED)
		return true;
	limit.rlim_cur = DESCRIPTORS_NEEDED;
	return !setrlimit(RLIMIT_NOFILE, &limit);
}

/* Some kernels refuse bpf_perf_event_read_value() though a probe says they have it: try. */
static int load_quietly(struct kernel *kernel, struct counters *counters)
{
	libbpf_print_fn_t print_log;
	int err;

	find_tickless_cpus(kernel);
	kernel->cpu_count = libbpf_num_possible_cpus();
	if (kernel->cpu_count < 0)
		return kernel->cpu_count;
	if (!make_room_for_descriptors())
		return -EMFILE;
	print_log = libbpf_set_print(NULL);
	err = try_load(kernel, counters);
	if ((err == -EINVAL || err == -EACCES) && counters->count) {
		counters->pinned = true;
		err = try_load(kernel, counters);
	}
	libbpf_set_print(print_log);
	return err;
}

static int out_of_descriptors(struct error *error)
{
	return fail(error, -EMFILE,
		    "watching needs %d file descriptors; raise the hard limit with ulimit -n, or "
		    "LimitNOFILE= in a service",
		    DESCRIPTORS_NEEDED);
}

/* Says why loading failed. Only where there is no simpler explanation, it tries again with
 * libbpf's log shown, and returns 0 if that works. */
static int explain_or_retry(struct kernel *kernel, const struct counters *counters, int err,
			    struct error *error)
{
	if (kernel->cpu_count < 0)
		return fail(error, err, "cannot list the CPUs; mount /sys");
	if (err == -EPERM)
		return fail(error, err,
			    "no privilege to load BPF programs; run this with sudo, or with "
			    "CAP_BPF and CAP_PERFMON");
	if (err == -EMFILE)
		return out_of_descriptors(error);
	if (access("/sys/kernel/btf/vmlinux", R_OK))
		return fail(error, err,
			    "this kernel has no BTF; boot one with CONFIG_DEBUG_INFO_BTF=y");
	if (try_load(kernel, counters))
		return fail(error, err, "the kernel refused the BPF programs; its log is above");
	return 0;
}

int kernel_probe(bool *pins_events)
{
	struct counters counters = { .count = EVENTS_MAX, .has_guest_pair = true };
	struct kernel kernel = { 0 };
	const int err = load_quietly(&kernel, &counters);

	*pins_events = !err && counters.pinned;
	monitor_bpf__destroy(kernel.programs);
	hwloc_bitmap_free(kernel.tickless);
	return err;
}

/* Attached by ioctl, because a link would take a descriptor for each CPU. */
static int open_timer(const struct kernel *kernel, int cpu)
{
	const int program = bpf_program__fd(kernel->programs->progs.on_timer);
	int fd = counters_open_timer(cpu);

	if (fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_BPF, program)) {
		const int err = last_error();

		close(fd);
		fd = err;
	}
	return fd;
}

/* The map holds an event's file until the map's own descriptor is closed, so the event needs none.
 * An event that did not open leaves a hole: it fails to read, which the programs report. */
static void hand_over(const struct kernel *kernel, size_t position, int cpu, int fd)
{
	const int map = bpf_map__fd(kernel->programs->maps.counters);
	const uint32_t key = position * kernel->cpu_count + cpu;

	bpf_map_delete_elem(map, &key);
	if (fd < 0)
		return;
	bpf_map_update_elem(map, &key, &fd, BPF_ANY);
	close(fd);
}

static int equip(const struct kernel *kernel, int cpu, struct error *error)
{
	const int timer = open_timer(kernel, cpu);
	bool exhausted = timer == -EMFILE;
	int fds[EVENTS_MAX];

	hand_over(kernel, TIMER_POSITION, cpu, timer);
	counters_open(kernel->counters, cpu, fds);
	for (size_t i = 0; i < kernel->counters->count; i++) {
		exhausted |= fds[i] == -EMFILE;
		hand_over(kernel, i, cpu, fds[i]);
	}
	return exhausted ? out_of_descriptors(error) : 0;
}

int kernel_load(struct counters *counters, const struct kernel_listener *listener,
		struct kernel **out, struct error *error)
{
	struct kernel *const kernel = xcalloc(1, sizeof(*kernel));
	int err = load_quietly(kernel, counters);

	if (err)
		err = explain_or_retry(kernel, counters, err, error);
	kernel->listener = *listener;
	kernel->counters = counters;
	if (!err) {
		kernel->plugs = xcalloc(kernel->cpu_count, sizeof(*kernel->plugs));
		kernel->ring = ring_buffer__new(bpf_map__fd(kernel->programs->maps.ring),
						on_message, &kernel->listener, NULL);
		if (!kernel->ring && errno == EMFILE)
			err = out_of_descriptors(error);
		else if (!kernel->ring)
			err = fail(error, last_error(), "cannot map the BPF ring buffer: %m");
	}
	for (int cpu = 0; !err && cpu < kernel->cpu_count; cpu++)
		if (!is_left_alone(kernel, cpu))
			err = equip(kernel, cpu, error);
	if (err)
		kernel_unload(kernel);
	else
		*out = kernel;
	return err;
}

void kernel_unload(struct kernel *kernel)
{
	if (!kernel)
		return;
	ring_buffer__free(kernel->ring);
	monitor_bpf__destroy(kernel->programs);
	hwloc_bitmap_free(kernel->tickless);
	free(kernel->plugs);
	free(kernel);
}

size_t kernel_cpu_count(const struct kernel *kernel)
{
	return kernel->cpu_count;
}

struct kernel_knowledge kernel_knows(const struct kernel *kernel)
{
	const struct monitor_bpf__bss *const found = kernel->programs->bss;

	return (struct kernel_knowledge){ found->has_wait, found->has_holders, found->has_io_bytes,
					  kernel->has_all_requests };
}

void kernel_drain(struct kernel *kernel)
{
	ring_buffer__consume(kernel->ring);
}

int kernel_fd(const struct kernel *kernel)
{
	return ring_buffer__epoll_fd(kernel->ring);
}

/* Brings kernel->plugs[cpu] up to date. */
static int collect(struct kernel *kernel, int cpu, struct error *error)
{
	const uint64_t plugs = kernel->plugs[cpu];
	LIBBPF_OPTS(bpf_test_run_opts, run, .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu,
		    .ctx_in = &plugs, .ctx_size_in = sizeof(plugs));
	int err;

	kernel_drain(kernel); /* Makes room: all CPUs together may send more than fits. */
	err = bpf_prog_test_run_opts(bpf_program__fd(kernel->programs->progs.end_interval), &run);
	if (err == -ENXIO) /* It is offline, and sent its sums as it went. */
		return 0;
	if (err)
		return fail(error, err, "cannot read the sums of CPU %d: %s", cpu, strerror(-err));
	kernel->plugs[cpu] = run.retval;
	return 0;
}

/* From whichever CPU this runs on. It tries again while that one is in the middle of a switch. */
static int collect_from_afar(struct kernel *kernel, int cpu, struct error *error)
{
	const int program = bpf_program__fd(kernel->programs->progs.end_isolated_interval);
	const uint64_t number = cpu;
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &number, .ctx_size_in = sizeof(number));
	int err;

	kernel_drain(kernel);
	do
		err = bpf_prog_test_run_opts(program, &run);
	while (!err && run.retval);
	return err ? fail(error, err, "cannot read the sums of CPU %d: %s", cpu, strerror(-err))
		   : 0;
}

/* Going offline freezes a CPU's events for good, without any error. */
static int end_interval_on(struct kernel *kernel, int cpu, struct error *error)
{
	for (;;) {
		const uint32_t plugs = kernel->plugs[cpu];
		int err = collect(kernel, cpu, error);

		if (err || plugs == kernel->plugs[cpu])
			return err;
		err = equip(kernel, cpu, error);
		if (err)
			return err;
	}
}

static void collect_requests(struct kernel *kernel)
{
	const int map = bpf_map__fd(kernel->programs->maps.device_users);
	const uint64_t lost =
		__atomic_load_n(&kernel->programs->bss->lost_requests, __ATOMIC_RELAXED);
	struct device_user users[DEVICE_USERS_AT_ONCE];
	struct device_sums sums[DEVICE_USERS_AT_ONCE];
	uint32_t position = 0;
	int err = 0;

	while (!err) {
		uint32_t count = DEVICE_USERS_AT_ONCE;

		err = bpf_map_lookup_and_delete_batch(map, &position, &position, users, sums,
						      &count, NULL);
		for (uint32_t i = 0; (!err || err == -ENOENT) && i < count; i++)
			kernel->listener.on_io(kernel->listener.context, &users[i], &sums[i]);
	}
	kernel->has_all_requests = err == -ENOENT && lost == kernel->lost_requests &&
				   bpf_program__autoload(kernel->programs->progs.on_request);
	kernel->lost_requests = lost;
}

int kernel_end_interval(struct kernel *kernel, int64_t *lost_ns, struct error *error)
{
	uint64_t lost_so_far_ns;

	for (int cpu = 0; cpu < kernel->cpu_count; cpu++) {
		const int err = is_left_alone(kernel, cpu) ? collect_from_afar(kernel, cpu, error)
							   : end_interval_on(kernel, cpu, error);

		if (err)
			return err;
	}
	kernel_drain(kernel);
	collect_requests(kernel);
	lost_so_far_ns = __atomic_load_n(&kernel->programs->bss->lost_ns, __ATOMIC_RELAXED);
	*lost_ns = lost_so_far_ns - kernel->lost_ns;
	kernel->lost_ns = lost_so_far_ns;
	return 0;
}
