#!/usr/bin/env bats
# What protect promises, on real cgroups.
# shellcheck disable=SC2154,SC2016,SC2030,SC2031 # Variables of loaded files, and of inner shells.

load common
load running_tenants
load protected_tenants

# held: protect has lowered the hog's weight for good.
held() {
	eventually did keep
	eventually lacks hog "$weight" 700
}

undone() {
	"${apart[@]}" doctor --undo >/dev/null
	has hog "$weight" 700
}

@test "a limit that helps is kept, reaches only the hog, and ends at Ctrl-C" {
	web_and_hog
	tenant outsider sh -c 'while :; do sleep 0.02; done'
	age web outsider hog
	before=$(written web outsider) hogs=$(written hog)
	start_protect --may-limit 'mistyped-*'
	held
	(($(share_of web hog) >= 80))
	stop_protect
	has hog "$weight" 700
	[[ $(written web outsider) == "$before" && $(written hog) != "$hogs" ]]
	jq -se 'map(select(.action == "keep"))[0] | .old == "700" and .low > 0' actions
	[[ $(grep 'no tenant' messages) == *"'mistyped-*'"* && $(grep -c 'no tenant' messages) == 1 ]]
}

@test "a dry run names the limit and writes nothing" {
	web_and_hog
	age hog
	before=$(written hog)
	start_protect --dry-run
	eventually did would-try "hog.service/$weight"
	stop_protect
	[[ $(written hog) == "$before" ]]
}

@test "after kill -9 the guardian restores the file, though work commands still run" {
	web_and_hog
	start_protect --work-command 'sleep 60; cat "$1"'
	eventually lacks hog "$weight" 700
	kill -STOP "$pid"
	until lacks hog "$weight" 700; do
		kill -CONT "$pid"
		sleep 0.02
		kill -STOP "$pid"
	done
	kill -9 "$pid"
	eventually has hog "$weight" 700
	eventually rmdir run
}

@test "a second protect leaves the hog alone, and doctor --undo follows the death of both" {
	web_and_hog
	for _ in 1 2; do
		protect >>actions 2>>messages &
		residents+=($!)
	done
	eventually did skip 'another cotenant protect'
	held
	both=${residents[-1]},${residents[-2]}
	# shellcheck disable=SC2046,SC2086 # Several processes.
	kill -9 $(pgrep -P "$both" -x cotenant-guard) ${both/,/ }
	lacks hog "$weight" 700
	eventually undone
}

@test "somebody else's value wins" {
	web_and_hog
	start_protect
	held
	kill -STOP "$pid"
	echo 333 >"$limits/hog.service/$weight"
	kill -CONT "$pid"
	eventually did lift 'somebody else'
	stop_protect
	has hog "$weight" 333
}

@test "a hog whose slice holds another tenant gets a quota, below its own, which comes back" {
	make_limits
	tenant web "${spin[@]}"
	tenant batch.slice/hog "${spin[@]}"
	tenant batch.slice/outsider sleep 60
	echo 90000 >"$limits/batch.slice/hog.service/$quota"
	start_protect
	eventually lacks batch.slice/hog "$quota" 90000
	stop_protect
	did skip batch.slice
	jq -se 'map(select(.action == "try"))[0] | .value | split(" ")[0] | tonumber < 90000' actions
	has batch.slice/hog "$quota" 90000
}

@test "nothing stays when the reader of its output goes away" {
	web_and_hog
	mkfifo pipe
	protect >pipe 2>messages &
	residents+=($!)
	grep -m 1 keep pipe
	eventually lacks hog "$weight" 700
	kill $!
	wait $! || true
	eventually has hog "$weight" 700
}

@test "with closed streams, what it prints does not end up in its record" {
	web_and_hog
	protect <&- >&- 2>&- &
	residents+=($!)
	eventually lacks hog "$weight" 700
	run -1 grep -r '"action"\|Protecting' run
	kill -9 $!
	eventually has hog "$weight" 700
}
