# shellcheck shell=bash
# What benchmarks that need root share. Each runs in an empty folder, and has a cgroup for all that
# it starts.
# shellcheck source=tools/bench/lib/figures.bash
source "$(dirname "${BASH_SOURCE[0]}")/figures.bash"

load=$build/tools/bench/lib/load
bpf_stats=$build/tools/bench/lib/bpf_stats

# Processes

# spawn CGROUP COMMAND...: becomes the command, where the sweep will find it. Call it with &.
spawn() {
	mkdir -p "$1"
	echo "$BASHPID" >"$1/cgroup.procs"
	exec "${@:2}"
}

# await PID FILE: until the process, which writes to `log`, has made the file.
await() {
	until [[ -e $2 ]]; do
		[[ -d /proc/$1 ]] || die "$(<log)"
		sleep 0.01
	done
}

# start_recording OPTION...: records the whole host to `trace`, as process $monitor.
start_recording() {
	rm -f trace
	spawn "$cgroup/tools" "$cotenant" record -o trace "$@" 2>log &
	monitor=$!
	await "$monitor" trace
}

# The same, with the events that perf is given.
start_monitor() {
	start_recording "${event_options[@]}"
}

# start_server OPTION...: as process $monitor, at $url.
start_server() {
	: >log
	spawn "$cgroup/tools" "$cotenant" serve --listen 0 "${event_options[@]}" "$@" 2>>log &
	monitor=$!
	until url=$(grep -o 'http://.*/metrics' log); do
		[[ -d /proc/$monitor ]] || die "$(<log)"
		sleep 0.01
	done
}

scrape_ms() {
	curl --silent --show-error --fail --noproxy '*' -o page -w '%{time_total} * 1000' "$url"
}

stop_monitor() {
	kill "$monitor"
	wait "$monitor" || die "$(<log)"
}

# monitor_status FIELD: a number from /proc/PID/status.
monitor_status() {
	awk -v field="$1:" '$1 == field { print $2 }' "/proc/$monitor/status"
}

# monitor_objects prog|map: bpftool's JSON for those that the monitor holds.
monitor_objects() {
	# Descriptors of cgroups may close meanwhile.
	{ grep -sh "^$1_id:" "/proc/$monitor/fdinfo/"* || true; } | cut -f 2 | sort -u |
		xargs -n 1 "${BPFTOOL:-bpftool}" --json "$1" show id | jq --slurp .
}

# start_tenants MODE COUNT [RATE]: see load.c. They run below $tenants.
start_tenants() {
	mkdir -p "$tenants"
	spawn "$tenants/0" "$load" "$1" "$tenants" "${@:2}" <&0 &
	disown
}

stop_tenants() {
	"$lib/sweep" "$tenants"
}

# start_ring MEMBERS CGROUPS: the cgroups beyond the members stay empty.
start_ring() {
	rm -f requests answers
	mkfifo requests answers
	exec {requests}<>requests {answers}<>answers
	seq -f "$tenants/%.0f" "$2" | xargs mkdir -p
	start_tenants ring "$1" <&"$requests" >&"$answers"
	switch_ns >/dev/null
}

stop_ring() {
	stop_tenants
	exec {requests}>&- {answers}>&-
}

# switch_ns [WRAPPER]: runs the ring once.
switch_ns() {
	"$@" timeout 60 sh -c 'echo >requests; head -n 1 answers'
}

# added_ns START STOP: what a tool adds to a switch, over the bare runs just before and after.
added_ns() {
	local before with after

	before=$(switch_ns)
	"$1"
	with=$(switch_ns)
	"$2"
	after=$(switch_ns)
	note bare "($before + $after) / 2"
	calculate "$with - ($before + $after) / 2"
}

# The mean time of the program on sched_switch, while the ring runs.
program_ns() {
	start_monitor
	switch_ns "$bpf_stats" >/dev/null
	monitor_objects prog | jq -e '.[] | select(.name == "on_switch") | .run_time_ns / .run_cnt'
	stop_monitor
}

# Setting up

finish() {
	local status=$?

	"$lib/sweep" "$cgroup" "$folder"
	kill -- "-$janitor"
	exit $((status ? 2 : missed))
}

((EUID == 0)) || die "BPF and cgroups need root; run make bench"
[[ -x $cotenant && -x $load && -x $bpf_stats ]] || die "not built; run make bench"
mount=$(findmnt --types cgroup2 --noheadings --first-only --output TARGET) ||
	die "cgroup v2 is not mounted"
folder=$(mktemp -d)
cgroup=$mount/cotenant-bench-$$
tenants=$cgroup/tenants
cd "$folder"

# The janitor sweeps up after kill -9.
# shellcheck disable=SC2016
setsid sh -c 'tail --pid "$0" -f /dev/null; exec "$@"' $$ "$lib/sweep" "$cgroup" "$folder" &
janitor=$!
disown
trap finish EXIT

# cotenant counts cycles and instructions unasked. Without a PMU, two software events stand in.
if perf stat -x , -e cycles,instructions true 2>&1 | grep -qE '^[1-9].*instructions'; then
	event_options=() perf_events=cycles,instructions
else
	event_options=(--event cpu-clock --event page-faults) perf_events=cpu-clock,page-faults
fi
echo "${0##*/}: $(machine), $perf_events"
