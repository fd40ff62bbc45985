/* Hosts made of files, spelled as the kernel spells them. */
#include "user/monitor/doctor.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tests/support/support.h"
#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/monitor/counters.h"

#define PMUS "sys/bus/event_source/devices/"
#define MEDIATED "sys/module/kvm_amd/parameters/enable_mediated_pmu"

static struct probes probes = {
	.trial = { .scheduled = true, .cycles = 510000, .instructions = 1000040 }
};

static void put(const char *path, const char *text)
{
	for (const char *end = path; (end = strchr(end, '/')); end++) {
		char *const folder = xasprintf("%.*s", (int)(end - path), path);

		mkdir(scratch_path(folder), 0700);
		free(folder);
	}
	scratch_file(path, text);
}

static void make_good_host(void)
{
	put("proc/self/status", "CapPrm:\t0000000000000000\nCapEff:\t000000c000000000\n");
	put("proc/self/mountinfo", "30 24 0:26 / /cg rw - cgroup2 cgroup2 rw\n");
	put("proc/self/limits", "Max open files            1024      524288    files\n");
	put("proc/self/schedstat", "51000 0 1\n");
	put("proc/sys/kernel/nmi_watchdog", "0\n");
	put("sys/kernel/btf/vmlinux", "BTF");
	put("cg/cgroup.controllers", "cpuset cpu io\n");
	put("cg/io.pressure", "some avg10=0.00 avg60=0.00 avg300=0.00 total=0\n");
	put(MEDIATED, "N\n");
}

TestSuite(doctor, .init = make_good_host);

static void expect_finding(const char *check, enum doctor_status verdict, const char *part)
{
	struct doctor_finding findings[DOCTOR_CHECKS];
	const bool can_watch = doctor_examine(scratch_path(""), &probes, findings);
	size_t i = 0;

	while (strcmp(findings[i].check, check) != 0)
		cr_assert_lt(++i, DOCTOR_CHECKS);
	cr_expect_eq(findings[i].verdict, verdict, "%s: %s", check, findings[i].detail);
	cr_expect(strstr(findings[i].detail, part), "%s: %s", check, findings[i].detail);
	if (verdict != DOCTOR_UNKNOWN) {
		cr_expect_eq(can_watch, verdict != DOCTOR_FAILED, "%s", check);
		cr_expect_eq(!findings[i].remedy, verdict == DOCTOR_OK, "%s", check);
	}
}

Test(doctor, a_good_host_has_nothing_to_fix)
{
	struct doctor_finding findings[DOCTOR_CHECKS];

	cr_expect(doctor_examine(scratch_path(""), &probes, findings));
	for (size_t i = 0; i < DOCTOR_CHECKS; i++)
		cr_expect_eq(findings[i].verdict, DOCTOR_OK, "%s", findings[i].check);
}

Test(doctor, each_fault_in_a_file_is_found)
{
	static const struct {
		const char *path, *text, *check;
		enum doctor_status verdict;
		const char *part;
	} faults[] = {
		{ "proc/self/status", "CapEff:\t0000008000000000\n", "privileges", DOCTOR_FAILED,
		  "lacks CAP_PERFMON" },
		{ "proc/self/status", "CapEff:\t0000000000200000\n", "privileges", DOCTOR_OK,
		  "has" },
		{ "proc/self/mountinfo", "30 24 0:26 / /cg rw - cgroup cgroup rw,cpu\n",
		  "cgroup-v2", DOCTOR_FAILED, "not mounted" },
		{ "proc/self/limits", "Max open files  20  20\n", "descriptors", DOCTOR_FAILED,
		  "is 20" },
		{ "proc/self/schedstat", "0 0 0\n", "wait", DOCTOR_WARNING, "does not" },
		{ "cg/cgroup.controllers", "cpuset io\n", "throttling", DOCTOR_WARNING, "no cpu" },
		{ "proc/self/mountinfo", "30 24 0:26 / /bare rw - cgroup2 none rw\n", "pressure",
		  DOCTOR_WARNING, "no pressure" },
		{ "proc/sys/kernel/nmi_watchdog", "1\n", "nmi-watchdog", DOCTOR_WARNING, "on" },
		{ MEDIATED, "Y\n", "mediated-vpmu", DOCTOR_WARNING, "stop VMs" },
	};

	for (size_t i = 0; i < COUNT_OF(faults); i++) {
		make_good_host();
		put(faults[i].path, faults[i].text);
		expect_finding(faults[i].check, faults[i].verdict, faults[i].part);
	}
}

Test(doctor, refusals_by_the_kernel_are_traced_to_their_cause)
{
	probes.service_perf_err = -EACCES;
	expect_finding("perf-events", DOCTOR_WARNING, "the service");
	probes.perf_err = -EACCES;
	expect_finding("perf-events", DOCTOR_WARNING, "perf_event_paranoid");
	probes.pins_events = true;
	expect_finding("pinned-events", DOCTOR_WARNING, "pin its events");
	probes.load_err = -EPERM;
	expect_finding("bpf", DOCTOR_FAILED, "not permitted");
	remove(scratch_path("sys/kernel/btf/vmlinux"));
	expect_finding("btf", DOCTOR_FAILED, "no /sys");
	expect_finding("bpf", DOCTOR_UNKNOWN, "BTF");
}

Test(doctor, a_pmu_that_is_absent_or_half_working_is_called_so)
{
	static const struct {
		struct pmu_trial trial;
		const char *part;
	} faults[] = {
		{ { -ENOENT, -ENOENT, false, 0, 0 }, "no hardware counters" },
		{ { 0, -ENOENT, false, 0, 0 }, "only one of" },
		{ { 0, 0, true, 0, 1000000 }, "only one of" },
		{ { 0, 0, true, 0, 0 }, "miscounts" },
		{ { 0, 0, true, 500000, 2000000 }, "(2000000 for 1000000)" },
		{ { 0, 0, false, 0, 0 }, "pinned" },
	};

	for (size_t i = 0; i < COUNT_OF(faults); i++) {
		probes.trial = faults[i].trial;
		expect_finding("pmu", DOCTOR_WARNING, faults[i].part);
	}
	expect_finding("pinned-events", DOCTOR_WARNING, "too few");
}

/* The encodings are those in the comment on PERF_PMU_TYPE_SHIFT in linux/perf_event.h. */
Test(doctor, each_cpu_of_a_hybrid_host_counts_on_its_own_pmu)
{
	const char *const root = scratch_path("");
	struct perf_event_attr attr;

	put(PMUS "cpu_core/cpus", "0-3,8\n");
	put(PMUS "cpu_core/type", "4\n");
	cr_expect_eq(pmu_of_cpu(root, 0), 0);
	put(PMUS "cpu_atom/cpus", "4-5,10-11\n");
	put(PMUS "cpu_atom/type", "10\n");
	expect_finding("hybrid-cores", DOCTOR_WARNING, "2 kinds");
	cr_expect_eq(pmu_of_cpu(root, 8), 4);
	cr_expect_eq(pmu_of_cpu(root, 11), 10);
	cr_expect_eq(pmu_of_cpu(root, 6), 0);
	pmu_select(&attr, &event_instructions, 10);
	cr_expect(attr.type == PERF_TYPE_HARDWARE && attr.config == 0xa00000001);
	pmu_select(&attr, &(struct event){ .type = PERF_TYPE_RAW, .config = 0xc4 }, 10);
	cr_expect(attr.type == 10 && attr.config == 0xc4);
}

Test(doctor, with_a_mediated_vpmu_hardware_events_need_the_flag)
{
	const char *const events[] = { "cache-misses,cpu-clock" };
	struct counter_options options = { .events = events, .event_count = 1 };
	struct counters counters;

	needs_root();
	put(MEDIATED, "Y\n");
	cr_assert_eq(counters_plan(&options, scratch_path(""), &counters, ERROR), 0);
	cr_expect(counters.count == 1 && counters.kinds[0] == COUNT_EVENT + 1);
	counters_explain(&counters, ERROR);
	expect_message("--force-counters");
	options.forced = true;
	cr_assert_eq(counters_plan(&options, scratch_path(""), &counters, ERROR), 0);
	cr_expect(counters_have_cpi(&counters) || !strstr(counters.problem.cause, "mediated"));
}
