/* What the kernel programs send to their loader. Include the __u32 and __u64 types first. */
#pragma once

#define EVENTS_MAX 10
#define SLOTS_MAX 224    /* Owners that a CPU sums before it sends them on, */
#define HOLDINGS_MAX 256 /* and pairs of a waiter and a holder. */

/* The upper bounds of all buckets of waits but the last: 1, 2, 5 from 50 us to 2 s. */
#define WAIT_BOUNDS_NS                                                                             \
	50000, 100000, 200000, 500000, 1000000, 2000000, 5000000, 10000000, 20000000, 50000000,    \
		100000000, 200000000, 500000000, 1000000000, 2000000000
#define SLOT_BUCKETS 16

/* A cgroup's id and, if the task belongs to a virtual machine's process, its pid. */
#define PID_BITS 22
#define TENANT_KEY(cgroup_id, vm_pid) ((__u64)(cgroup_id) << PID_BITS | (vm_pid))
#define KEY_CGROUP_ID(key) ((key) >> PID_BITS)
#define KEY_VM_PID(key) ((__u32)(key) & ((1 << PID_BITS) - 1))
#define KEY_IDLE 0
#define KEY_QUOTA 1 /* Only as a holder. */

/* Whom a task's time is charged to. All zeros is the idle task. */
struct owner {
	__u64 key;
	__u32 vm_start_ms; /* Tells a virtual machine from an earlier one with the same pid. */
	__u32 vcpu;        /* 1 + the vCPU's number, or 0 for any other thread. */
	__u64 process[2];  /* The bytes of its name. */
};

struct event_sum {
	__u64 count;
	__u64 missed_ns; /* Time in which the kernel had lent the counter to another event. */
};

/* What one owner did on one CPU. */
struct slot {
	struct owner owner;
	__s64 cpu_ns; /* Signed: it may take back a little that the slot before it estimated. */
	__u64 wait_ns;
	__u32 switches;
	__u32 preemptions;
	__u64 longest_wait_ns;
	__u32 waits[SLOT_BUCKETS];
	__u64 throttled_ns;
	__u64 read_bytes;
	__u64 written_bytes;
	__u32 ran;        /* A bit for each event that had a counter at some time. */
	__u32 unread;     /* A bit for each event that could not be read. */
	__u64 enabled_ns; /* The time that the events should have been counting. */
	struct event_sum events[EVENTS_MAX];
};

/* How long the tasks of one key waited while those of another had the CPU. */
struct holding {
	__u64 waiter, holder;
	__u64 wait_ns;
};

#define DEVICE_USERS_MAX 8192 /* In one interval. */

struct device_user {
	__u64 key;
	char device[32];
};

struct device_sums {
	__u64 read_bytes, written_bytes, requests;
};

enum message_kind {
	MESSAGE_SLOTS,
	MESSAGE_HOLDINGS,
	MESSAGE_CGROUP_MADE,
	MESSAGE_CGROUP_REMOVED,
};

/* Sent without its unused slots. */
struct slots_message {
	__u32 kind;
	__u32 cpu;
	__u32 count;
	__u32 padding;
	struct slot slots[SLOTS_MAX];
};

struct holdings_message {
	__u32 kind;
	__u32 count;
	struct holding holdings[HOLDINGS_MAX];
};

struct cgroup_message {
	__u32 kind;
	__u32 padding;
	__u64 id;
	__u64 parent_id;
	char name[256];
};

_Static_assert(sizeof(struct slot) == 168 + 16 * EVENTS_MAX, "no hidden padding");
_Static_assert(sizeof(struct cgroup_message) == 280, "no hidden padding");
