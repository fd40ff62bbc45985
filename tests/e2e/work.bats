#!/usr/bin/env bats
# Counts of work in the live monitor.
# shellcheck disable=SC2016,SC2154 # $1 is for the work command; the loaded files set the rest.

load common
load running_tenants

# Two busy tenants, of which web counts its work. Sets $both to the options that choose them.
two_tenants() {
	make_top
	serve web
	reside "mute-$$.service" sh -c 'while :; do :; done'
	both=(--cgroup "/${top##*/}/web-$$.service" --cgroup "/${top##*/}/mute-$$.service")
}

@test "a tenant that counts its work has it in the trace, and another has none" {
	two_tenants
	cotenant record -o t -i 100ms -d 1s "${both[@]}" --work-file {} 2>log
	run -1 grep 'count of work' log
	cotenant export t --summary --json >summary
	# The kernel's account of the tenant's whole life, over the lines that it wrote.
	cost=$(awk -v n="$(wc -l <"web-$$")" '/^usage_usec/ { print $2 / 1e6 / n }' \
		"$top/web-$$.service/cpu.stat")
	jq -e --argjson cost "$cost" '.metric == "cpu-time-per-work" and
		(.tenants | sort_by(.name) | .[0].work == null and
			(.[1] | .cpu_seconds / .work / $cost | . > 0.67 and . < 1.5))' summary
}

@test "a command that hangs holds up no interval and no other tenant, and dies with cotenant" {
	two_tenants
	"$COTENANT" top -i 100ms --format csv "${both[@]}" >rows 3>&- --work-command \
		'echo "$1" >>asked; tail -n 1 "$1" || { sleep 60 & echo $! >hung; wait; }' &
	pid=$!
	asked_often() { (($(grep -sc web asked) >= 5)); }
	eventually test -s hung
	eventually asked_often
	[[ $(grep -c mute asked) == 1 ]]
	kill -9 "$pid"
	is_dead() { ! grep -qs '^State:.[^Z]' "/proc/$(<hung)/status"; }
	eventually is_dead
}

@test "tenants without a count are seldom asked, and one line says that none has any" {
	two_tenants
	cotenant record -o t -i 50ms -d 2100ms "${both[@]}" 2>log \
		--work-command 'echo "$1" >>asked; echo sorry >&2; false'
	[[ $(grep -c 'no tenant has a count of work.*sorry' log) == 1 ]]
	(($(wc -l <asked) <= 6))
}

@test "a count that cannot be each tenant's own is refused" {
	refuses "its own count" record -o t --work-file count
	refuses "its own count" top --work-command 'cat count'
	refuses either blame --work-file {} --work-command 'cat "$1"'
	refuses "its runs" record -o t --work-file {} -- true
	refuses "already measured" blame t --work-file {}
}

@test "serve continues no trace of another metric" {
	needs_root
	timeout --preserve-status 1 "$COTENANT" serve --listen 127.0.0.1:0 -o t -i 50ms --no-counters
	refuses "none, and now it is cpu-time-per-work" serve --listen 127.0.0.1:0 -o t --work-file {}
}
