/* What each tenant asks of each block device.
 *
 * A bio, the kernel's unit of I/O, either gets a request or joins one, and that happens only at the
 * bottom of a stack of devices. So each byte counts once, under device-mapper too. block_bio_queue
 * would miss a bio that is passed down as it is, as by NVMe's multipath. */
#pragma once

#include "bpf/cpu.h"
#include "bpf/owner.h"

#define OPERATION_MASK 0xff

__u64 lost_requests; /* For want of room. */

/* The loader empties it every interval. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, DEVICE_USERS_MAX);
	__type(key, struct device_user);
	__type(value, struct device_sums);
} device_users SEC(".maps");

/* With v2's io controller, a bio that a kernel thread submits tells whom it is for. The task tells
 * more if it is in that cgroup itself: the controller may end at a slice above it. */
static __always_inline __u64 key_of_bio(const struct bio *bio)
{
	const struct task_struct *const task = bpf_get_current_task_btf();
	const struct cgroup_subsys_state *state, *own = NULL;

	if (!bpf_core_field_exists(bio->bi_blkg))
		return owner_of(task).key;
	state = &bio->bi_blkg->blkcg->css;
	bpf_probe_read_kernel(&own, sizeof(void *),
			      BPF_CORE_READ(task, cgroups)->subsys +
				      bpf_core_enum_value(enum cgroup_subsys_id, io_cgrp_id));
	if (state == own || !state->parent || state->cgroup->root->hierarchy_id)
		return owner_of(task).key;
	return TENANT_KEY(state->cgroup->kn->id, 0);
}

static __always_inline int charge_bio(const struct bio *bio, bool is_new_request)
{
	const __u32 operation = bio->bi_opf & OPERATION_MASK;
	struct device_user user = { .key = key_of_bio(bio) };
	struct device_sums *sums;

	if (user.key == KEY_IDLE)
		return 0;
	bpf_probe_read_kernel_str(user.device, sizeof(user.device),
				  bio->bi_bdev->bd_disk->disk_name);
	sums = bpf_map_lookup_elem(&device_users, &user);
	if (!sums) {
		bpf_map_update_elem(&device_users, &user, &(struct device_sums){ 0 }, BPF_NOEXIST);
		sums = bpf_map_lookup_elem(&device_users, &user);
	}
	if (!sums) {
		__sync_fetch_and_add(&lost_requests, 1);
		return 0;
	}
	if (is_new_request)
		__sync_fetch_and_add(&sums->requests, 1);
	if (operation == REQ_OP_READ)
		__sync_fetch_and_add(&sums->read_bytes, bio->bi_iter.bi_size);
	else if (operation == REQ_OP_WRITE)
		__sync_fetch_and_add(&sums->written_bytes, bio->bi_iter.bi_size);
	return 0;
}

SEC("?tp_btf/block_getrq")
int on_request(const __u64 *arguments)
{
	return charge_bio((void *)arguments[0], true);
}

SEC("?tp_btf/block_bio_backmerge")
int on_back_merge(const __u64 *arguments)
{
	return charge_bio((void *)arguments[0], false);
}

SEC("?tp_btf/block_bio_frontmerge")
int on_front_merge(const __u64 *arguments)
{
	return charge_bio((void *)arguments[0], false);
}
