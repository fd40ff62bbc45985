#!/usr/bin/env bats
# What watching must not do to the host.
# shellcheck disable=SC2154 # running_tenants.bash sets top and cpu.

load common
load running_tenants

host_type() {
	"$@" record --force -o typed.trace -d 10ms >/dev/null 2>&1
	cotenant export typed.trace --json | jq -er '.. | .host_type? // empty'
}

@test "every BPF map is allocated in advance, so a switch allocates nothing" {
	needs_root
	"$COTENANT" record -o trace 2>/dev/null 3>&- &
	pid=$!
	eventually test -e trace
	# Other descriptors may close meanwhile.
	cat "/proc/$pid/fdinfo/"* 2>/dev/null |
		awk '/^map_type/ { type = $2 } /^map_flags/ { print type, $2 }' >maps
	cat maps
	[[ -s maps ]]
	# By linux/bpf.h: hashes, arrays, perf event arrays, LRU hashes, rings. Flag 1 is BPF_F_NO_PREALLOC.
	while read -r type flags; do
		[[ $type =~ ^(1|2|4|9|27)$ ]]
		((!(flags & 1)))
	done <maps
	kill "$pid"
	wait "$pid"
}

@test "start-up stays within the affinity" {
	make_top
	for command in doctor "record -o trace -d 10ms"; do
		# shellcheck disable=SC2086 # Several words.
		ASAN_OPTIONS=detect_leaks=0 taskset -c "$cpu" strace -f -o calls -e sched_setaffinity \
			"$COTENANT" $command >/dev/null || (($? == 1))
		grep -q 'exited with' calls
		run -1 grep -P "sched_setaffinity\(\d+, \d+, (?!\[$cpu\])" calls
	done
}

@test "an x86 host type has the CPU's own name, not the kernel's trimmed copy" {
	needs_root
	[[ $(uname -m) == x86_64 ]] || skip "only x86 has a brand string"
	sed 's/^\(model name.*: \).*/\1Trimmed/' /proc/cpuinfo >cpuinfo
	usual=$(host_type cotenant)
	[[ $usual == "$(sed -n '/^model name/ { s/[^:]*: //p; q }' /proc/cpuinfo)"* ]]
	# shellcheck disable=SC2016 # For the inner shell.
	[[ $(host_type unshare --mount sh -c 'mount --bind cpuinfo /proc/cpuinfo && exec "$0" "$@"' \
		"$COTENANT") == "$usual" ]]
}
