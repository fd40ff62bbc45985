#!/usr/bin/env bats
# protect through the turns of an incident, on real cgroups and in short intervals.
# shellcheck disable=SC2154,SC2016,SC2030,SC2031 # Variables of loaded files, and of inner shells.

load ../e2e/common
load ../e2e/running_tenants
load ../e2e/protected_tenants

# leave TENANT PID: its process and its cgroup of version 2 end.
leave() {
	kill -9 "$2"
	wait "$2" || true
	eventually rmdir "$top/$1.service"
}

@test "two hogs are both limited" {
	web_and_hog
	tenant hog-2 "${spin[@]}"
	echo 700 >"$limits/hog-2.service/$weight"
	start_protect
	eventually did keep /hog.service
	eventually did keep /hog-2.service
	(($(share_of web hog) >= 75 && $(share_of web hog-2) >= 75))
	stop_protect
	has hog "$weight" 700
	has hog-2 "$weight" 700
}

@test "one limit serves two victims" {
	web_and_hog
	tenant web-2 "${spin[@]}"
	echo 700 >"$limits/web-2.service/$weight"
	start_protect
	eventually did keep
	(($(share_of web hog) >= 75 && $(share_of web-2 hog) >= 75))
	stop_protect
	has hog "$weight" 700
}

@test "a bursty hog's limit stays through its rests" {
	web_and_hog
	bash -c 'while kill -STOP $0 && sleep 0.4 && kill -CONT $0; do sleep 0.4; done' "$hog" 3>&- 2>&- &
	residents+=($!)
	start_protect
	eventually did keep
	lifts=$(count lift)
	sleep 2
	(($(count lift) == lifts))
	lacks hog "$weight" 700
}

@test "a hog that restarts is limited again, and gets its old weight back" {
	web_and_hog
	start_protect
	eventually did keep
	leave hog "$hog"
	tenant hog "${spin[@]}"
	[[ $v1 ]] || echo 700 >"$limits/hog.service/$weight"
	sleep 2
	eventually lacks hog "$weight" 700
	stop_protect
	has hog "$weight" 700
}

@test "the limit ends when the victim stops" {
	web_and_hog
	start_protect
	eventually did keep
	kill -STOP "${residents[0]}"
	eventually did lift 'the harm has ended'
	eventually has hog "$weight" 700
}

@test "the limit ends when the culprit's cgroups do" {
	web_and_hog
	start_protect
	eventually did keep
	leave hog "$hog"
	[[ ! $v1 ]] || rmdir "$limits/hog.service"
	eventually did lift 'has gone'
	stop_protect
	eventually rmdir run
}

@test "the floor outranks the target, which is said to be out of reach" {
	web_and_hog
	start_protect --floor 50%
	eventually did keep
	eventually did unmet floor
	# It had half, and may keep a tenth less than its floor before that is corrected.
	(($(share_of hog web) >= 20))
	(($(count unmet floor) == 1))
}

@test "a value that somebody writes during a trial stays, in either phase" {
	web_and_hog
	for phase in has lacks; do
		echo 700 >"$limits/hog.service/$weight"
		start_protect -i 100ms
		eventually did try
		eventually lacks hog "$weight" 700
		eventually "$phase" hog "$weight" 700
		echo 333 >"$limits/hog.service/$weight"
		eventually did lift 'somebody else'
		stop_protect
		has hog "$weight" 333
	done
}

@test "the idle class gives back a weight that the kernel would reset" {
	make_limits
	tenant web bash -c 'while :; do for ((i = 0; i < 2000; i++)); do :; done; sleep 0.03; done'
	tenant hog "${spin[@]}"
	# web must not wait for a whole interval, or it might want all of the CPU, and hog's floor too.
	doubled=$((2 * $(<"$limits/hog.service/$weight")))
	echo "$doubled" >"$limits/hog.service/$weight"
	start_protect --max-wait 1% --floor 1% -i 200ms
	eventually has hog cpu.idle 1
	stop_protect
	has hog cpu.idle 0
	has hog "$weight" "$doubled"
}

@test "a cgroup of version 1 that holds another tenant is not touched" {
	web_and_hog
	[[ $v1 ]] || skip "only version 1 can mix tenants"
	IN=hog tenant outsider sleep 60
	age hog
	before=$(written hog)
	start_protect
	eventually did skip 'quota.*other tenants'
	eventually did unmet
	[[ $(written hog) == "$before" ]]
}
