#include "user/monitor/pmu.h"

#include <glob.h>
#include <hwloc.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "user/base/file.h"
#include "user/base/memory.h"
#include "user/host/cpu_set.h"

#define TRIES 3
#define TOLERANCE 0.05

/* Only the PMU of a core has a file "cpus"; the others have "cpumask". */
static glob_t core_pmus(const char *root)
{
	char *const pattern = xasprintf("%s/sys/bus/event_source/devices/*/cpus", root);
	glob_t found = { 0 };

	glob(pattern, 0, NULL, &found);
	free(pattern);
	return found;
}

size_t pmu_core_kinds(const char *root)
{
	glob_t pmus = core_pmus(root);
	const size_t kinds = pmus.gl_pathc;

	globfree(&pmus);
	return kinds ? kinds : 1;
}

static bool lists_cpu(const char *path, int cpu)
{
	char *const list = file_text("%s", path);
	hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
	bool listed = false;

	if (list && cpus) {
		list[strcspn(list, "\n")] = '\0';
		listed = !hwloc_bitmap_list_sscanf(cpus, list) && hwloc_bitmap_isset(cpus, cpu);
	}
	hwloc_bitmap_free(cpus);
	free(list);
	return listed;
}

uint32_t pmu_of_cpu(const char *root, int cpu)
{
	glob_t pmus = core_pmus(root);
	char *text = NULL;
	uint32_t type;

	for (size_t i = 0; pmus.gl_pathc > 1 && i < pmus.gl_pathc && !text; i++) {
		const char *const path = pmus.gl_pathv[i];

		if (lists_cpu(path, cpu))
			text = file_text("%.*stype", (int)(strlen(path) - strlen("cpus")), path);
	}
	type = text ? strtoul(text, NULL, 10) : 0;
	free(text);
	globfree(&pmus);
	return type;
}

bool pmu_has_guest_mode(const char *root)
{
	char *const path = xasprintf("%s/sys/class/misc/kvm", root);
	const bool found = access(path, F_OK) == 0;

	free(path);
	return found;
}

bool pmu_is_mediated(const char *root)
{
	static const char *const modules[] = { "kvm_intel", "kvm_amd" };
	bool mediated = false;

	for (size_t i = 0; i < COUNT_OF(modules); i++) {
		char *const value = file_text("%s/sys/module/%s/parameters/enable_mediated_pmu",
					      root, modules[i]);

		mediated |= value && *value == 'Y';
		free(value);
	}
	return mediated;
}

void pmu_select(struct perf_event_attr *attr, const struct event *event, uint32_t pmu)
{
	attr->type = event->type;
	attr->config = event->config;
	if (pmu && event->type == PERF_TYPE_RAW)
		attr->type = pmu;
	else if (event_is_hardware(event))
		attr->config |= (uint64_t)pmu << PERF_PMU_TYPE_SHIFT;
}

int pmu_open(struct perf_event_attr attr, const struct event *event, uint32_t pmu, int pid, int cpu,
	     int leader)
{
	int fd;

	attr.size = sizeof(attr);
	pmu_select(&attr, event, pmu);
	fd = syscall(SYS_perf_event_open, &attr, pid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0 && errno == ENOENT && pmu) {
		/* Before Linux 6.6, Arm takes no PMU in config, but finds it from the CPU. */
		pmu_select(&attr, event, 0);
		fd = syscall(SYS_perf_event_open, &attr, pid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
	}
	return fd < 0 ? last_error() : fd;
}

/* In assembly, so that no compiler changes its length: two instructions a turn. */
static void run_loop(void)
{
	uint64_t turns = PMU_LOOP_INSTRUCTIONS / 2;

#if defined(__x86_64__)
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#elif defined(__aarch64__)
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#else
#error "write the loop of known length for this architecture"
#endif
}

/* Pinned, so that nothing needs scaling: without a counter, a read returns no bytes. */
static struct pmu_trial try_on(int cpu)
{
	struct perf_event_attr attr = { .exclude_kernel = 1, .exclude_hv = 1, .exclude_guest = 1 };
	const struct perf_event_attr follower = attr;
	const uint32_t pmu = pmu_of_cpu("", cpu);
	struct pmu_trial trial = { 0 };
	int cycles, instructions;

	attr.pinned = attr.disabled = 1;
	cycles = pmu_open(attr, &event_cycles, pmu, 0, cpu, -1);
	instructions =
		pmu_open(follower, &event_instructions, pmu, 0, cpu, cycles < 0 ? -1 : cycles);
	if (cycles >= 0 && instructions >= 0) {
		ioctl(cycles, PERF_EVENT_IOC_ENABLE, 0);
		run_loop();
		trial.scheduled = read(cycles, &trial.cycles, sizeof(uint64_t)) > 0 &&
				  read(instructions, &trial.instructions, sizeof(uint64_t)) > 0;
	}
	trial.instructions_err = instructions < 0 ? instructions : close(instructions);
	trial.cycles_err = cycles < 0 ? cycles : close(cycles);
	return trial;
}

struct pmu_trial pmu_try(void)
{
	const int cpu = sched_getcpu();
	const cpu_set_t here = cpu_set_of(cpu);
	cpu_set_t allowed;
	const bool can_return = !sched_getaffinity(0, sizeof(allowed), &allowed);
	struct pmu_trial trial;
	int tries = 0;

	if (can_return)
		sched_setaffinity(0, sizeof(here), &here);
	do /* A hypervisor's own work can leak into one try. */
		trial = try_on(cpu);
	while (pmu_judge(&trial) == PMU_MISCOUNTS && ++tries < TRIES);
	if (can_return)
		sched_setaffinity(0, sizeof(allowed), &allowed);
	return trial;
}

enum pmu_state pmu_judge(const struct pmu_trial *trial)
{
	const double ratio = (double)trial->instructions / PMU_LOOP_INSTRUCTIONS;

	if (trial->cycles_err == -EACCES || trial->cycles_err == -EPERM)
		return PMU_REFUSED;
	if (trial->cycles_err == -EBUSY)
		return PMU_BUSY;
	if (trial->cycles_err && trial->instructions_err)
		return PMU_ABSENT;
	if (trial->cycles_err || trial->instructions_err)
		return PMU_HALF_WORKING;
	if (!trial->scheduled)
		return PMU_BUSY;
	if (!trial->cycles != !trial->instructions)
		return PMU_HALF_WORKING;
	return fabs(ratio - 1) <= TOLERANCE ? PMU_WORKS : PMU_MISCOUNTS;
}

struct pmu_problem pmu_problem(enum pmu_state state)
{
	static const char expose[] = "in a VM, have the hypervisor expose a full PMU";
	static const struct pmu_problem problems[] = {
		[PMU_REFUSED] = { "perf_event_paranoid or a seccomp filter refuses perf events",
				  .remedy =
					  "run sysctl kernel.perf_event_paranoid=2, or use sudo" },
		[PMU_ABSENT] = { "this host has no hardware counters (PMU)", .remedy = expose },
		[PMU_BUSY] = { "other programs' pinned events hold the hardware counters",
			       .remedy = "stop the profiler or agent that holds them" },
		[PMU_HALF_WORKING] = { "the PMU is half-working: it counts only one of cycles and "
				       "instructions",
				       .remedy = expose },
		[PMU_MISCOUNTS] = { "the PMU is half-working: it miscounts a loop of known length",
				    .remedy = expose },
	};

	return problems[state];
}
