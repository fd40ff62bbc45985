#!/usr/bin/env bats
# blame, on imported counts and on the real kernel.

load common

# scene TRACE RIVAL: web's CPI is 1, but 1.5 while the rival runs: from 15 s to 25 s, and so on
# every 30 s, for 4 minutes.
scene() {
	local second on

	for second in {1..240}; do
		on=$((second % 30 > 15 && second % 30 <= 25))
		echo "$second.0,$((2000000000 + on * 1000000000)),,cycles,web,1000000000,100.00,,"
		echo "$second.0,2000000000,,instructions,web,1000000000,100.00,,"
		echo "$second.0,$((1000 + on * 3000000000)),,cycles,$2,1000000000,100.00,,"
		echo "$second.0,$((1000 + on * 1000000000)),,instructions,$2,1000000000,100.00,,"
	done >counts
	cotenant import counts -o "$1" --force
}

# hog NAME NICE: spins on one CPU, in a cgroup of that name below $cgroup. Linux may share the CPUs
# by session first, so a hog has its own: in the test's, its priority would starve the test.
hog() {
	mkdir -p "$cgroup/$1"
	# shellcheck disable=SC2016
	setsid nice -n "$2" timeout 120 \
		taskset -c "$(awk -F '[-,\t]' '/^Cpus_allowed_list/ { print $NF }' /proc/self/status)" \
		sh -c '[ ! -e /proc/self/autogroup ] || echo "$1" >/proc/self/autogroup
			echo $$ >"$0/cgroup.procs"; while :; do :; done' "$cgroup/$1" "$2" 3>&- &
	hogs+=($!)
}

teardown() {
	[[ ${cgroup:-} ]] || return 0
	kill "${hogs[@]}"
	wait "${hogs[@]}" || true
	rmdir "$cgroup"/*/ "$cgroup"
}

@test "blame names the rival with its evidence, and says what it leaves out" {
	scene t batch
	run -0 cotenant blame t --tenant /web
	[[ ${lines[0]} == "/web is slowed by /batch: degraded by 50%" ]]
	[[ $output == *"In 80 of 240 intervals"*"100% /batch"*"protect --tenant /web --may-limit /batch"* ]]
	[[ $output == *"network is not attributed"* ]]
	cotenant blame t --json | jq -e '.tenants[0] | .name == "/web" and .culprit == "/batch" and
		(.degradation - 0.5 | fabs) < 0.005 and .wait_slowdown == null and
		.suspects[0].cpus_bad == null and (.next_step | endswith("/batch"))'
	cotenant blame t --to 10s --json | jq -e '.tenants | length == 2 and all(.verdict == "unharmed")'
}

@test "an episode's times select it" {
	scene t batch
	cotenant blame t | grep ' degradation ' >episodes
	[[ $(wc -l <episodes) == 8 ]]
	read -r from to rest < <(tail -1 episodes)
	[[ $from == 225.000 && $to == 235.000 && $rest == /web*degradation*50%*/batch ]]
	cotenant blame t --from "$from" --to "$to" --json | jq -e '.tenants[0].intervals == 10'
}

@test "a name cannot steer the terminal" {
	scene t $'a\e[2Jb'
	run -0 cotenant blame t
	[[ $output == *'slowed by /a\x1b[2Jb'* && $output != *$'\e'* ]]
}

@test "a baseline trace comes before a profile, and that before learning" {
	scene t batch
	sqlite3 "$COTENANT_STORE" <"$BATS_TEST_DIRNAME/../samples/store-v1.sql"
	sqlite3 "$COTENANT_STORE" "INSERT INTO profile (metric, host_type, sharing, name, cost_alone)
		VALUES ('cpi', '', 'cache', '/web', 0.75), ('cpu-time-per-work', '', '', '/batch', 1)"
	cotenant blame t --json | jq -e '.tenants | map({(.name): .baseline}) | add |
		.["/web"] == "profile" and .["/batch"] != "profile"'
	printf '241.0,<not counted>,,%s,web,0,0.00,,\n' cycles instructions >>counts
	cotenant import counts -o gappy
	cotenant blame t --baseline gappy --tenant /web --json |
		jq -e '.tenants[0].baseline == "trace"'
}

@test "blame refuses what it cannot do" {
	scene t batch
	refuses "no tenant matches" blame t --tenant nobody
	refuses "missing" blame t --baseline missing
	sed -i 's/web/other/; s/batch/another/' counts
	cotenant import counts -o strangers
	refuses "matched by name" blame t --baseline strangers
	refuses "no profile store" blame t --store missing
	refuses "already measured" blame t -d 1s
	refuses "need a trace" blame --from 1s
	refuses counts blame counts
}

@test "live, and from wait alone, blame names a rival that was already running" {
	needs_root
	cgroup=$(findmnt -t cgroup2 -nfo TARGET)/cotenant-blame-$$
	# The rival gets most of the CPU: enough to be accused even if half of all time is stolen.
	hog web -5
	hog batch -12
	until grep -q . "$cgroup/web/cgroup.procs" && grep -q . "$cgroup/batch/cgroup.procs"; do
		sleep 0.01
	done
	cotenant blame -d 1500ms --no-counters --cgroup "$cgroup/web" --cgroup "$cgroup/batch" \
		--tenant '*/web' --json | tee verdicts
	jq -e '.metric == null and (.tenants[0] | .verdict == "neighbour" and
		.harm == "wait" and (.culprit | endswith("/batch")))' verdicts
}
