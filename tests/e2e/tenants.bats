#!/usr/bin/env bats
# Real cgroups and real VMs become tenants under their owners' names.

load common

HASH=fedcba9876543210fedcba9876543210fedcba9876543210fedcba9876543210

# Every cgroup is made below $top, which is this test's own.
make_top() {
	needs_root
	top=$(mktemp -d "$(findmnt -nf -t cgroup2 -o TARGET)/cotenant-test-XXXXXX")
	top_path=/${top##*/}
}

teardown() {
	[[ -z ${recorder:-} ]] || stop_recording
	for vm in "${vms[@]}"; do
		kill "$vm" && wait "$vm"
	done || true
	[[ -z ${top:-} ]] || find "$top" -depth -type d -delete
}

# start_recording TRACE OPTION...
start_recording() {
	"$COTENANT" record -i 100ms -o "$@" 2>log 3>&- &
	recorder=$!
	until grep -q Recording log; do
		kill -0 "$recorder"
		sleep 0.02
	done
}

stop_recording() {
	local pid=$recorder

	recorder=
	kill "$pid"
	wait "$pid"
}

# work_in CGROUP: a few milliseconds of CPU time there.
work_in() {
	mkdir -p "$top/$1"
	(
		echo "$BASHPID" >"$top/$1/cgroup.procs"
		exec awk 'BEGIN { while (i++ < 200000); }'
	)
}

# tenants TRACE: the kind, name and cgroup of each tenant below $top, one a line.
tenants() {
	cotenant export "$1" --summary --json | jq -r --arg top "$top_path/" '.tenants[]
		| select(.cgroup // "" | startswith($top))
		| "\(.kind)|\(.name)|\(.cgroup | ltrimstr($top))"' | LC_ALL=C sort
}

# start_vm NAME: two vCPUs, with no disk and no network.
start_vm() {
	qemu-system-x86_64 -name "guest=$1,debug-threads=on" -accel tcg,thread=multi -smp 2 -m 32 \
		-nodefaults -display none 3>&- &
	vms+=($!)
}

@test "leaves are summed into tenants of their kind and name" {
	make_top
	start_recording t
	work_in 'machine-qemu\x2d90017\x2dci\x2d4.scope/libvirt/emulator'
	work_in 'machine-qemu\x2d90017\x2dci\x2d4.scope/libvirt/vcpu0'
	work_in "docker-$HASH.scope"
	work_in lxc.payload.dns/system.slice/cron.service
	work_in lxc.payload.dns/init.scope
	work_in queue.service
	work_in odd/one
	stop_recording
	diff <(tenants t) - <<-EOF
		container|dns|lxc.payload.dns
		container|fedcba987654|docker-$HASH.scope
		other|$top_path/odd/one|odd/one
		service|queue|queue.service
		vm|ci-4|machine-qemu\x2d90017\x2dci\x2d4.scope
	EOF
}

@test "--leaves keeps a tenant's cgroups apart" {
	make_top
	start_recording t --leaves
	work_in queue.service/a
	work_in queue.service/b
	stop_recording
	[[ $(tenants t | cut -d '|' -f 3 | xargs) == "queue.service/a queue.service/b" ]]
}

@test "--leaves with --cgroup takes each cgroup below that one, and no other" {
	make_top
	mkdir "$top/queue.service"
	start_recording t --leaves --cgroup "$top/queue.service"
	work_in queue.service/a
	work_in queue.service/b
	work_in other.service
	stop_recording
	[[ $(tenants t | cut -d '|' -f 3 | xargs) == "queue.service/a queue.service/b" ]]
}

@test "a path that is used again is a new tenant" {
	make_top
	start_recording t
	for _ in 1 2; do
		work_in queue.service/worker
		rmdir "$top"/queue.service{/worker,}
	done
	stop_recording
	[[ $(tenants t | xargs) == "service|queue|queue.service service|queue|queue.service" ]]
}

@test "two QEMU processes of one name are two VMs, each with its vCPUs" {
	needs_root
	command -v qemu-system-x86_64 || [[ -n ${CI:-} ]] || skip "QEMU is not installed"
	start_recording t
	start_vm "twin,,$$"
	start_vm "twin,,$$"
	for _ in {1..100}; do
		sleep 0.1
		cotenant export t --summary --json |
			jq --arg name "twin,$$" '[.tenants[] | select(.name == $name)]' >twins
		! jq -e 'map(.vcpus) == [2, 2]' twins || break
	done
	cat twins
	jq -e 'map([.kind, .vcpus]) == [["vm", 2], ["vm", 2]] and .[0].id != .[1].id' twins
}
