#!/usr/bin/env bats
# record on the real kernel, and export on what it wrote.

load common

@test "record writes intervals that add up to the summary and to the public view" {
	needs_root
	cotenant record -o t -i 100ms -d 300ms --cgroup /
	cotenant export t --json >intervals
	cotenant export t --summary --json >summary
	jq -e '.host_type | length > 0' summary
	jq -e '[.samples[].seconds] | length >= 2 and add > 0.299 and add < 1' intervals
	total=$(jq '[.samples[].switches] | add' intervals)
	((total > 0))
	[[ $(jq '.tenants[0].switches' summary) == "$total" ]]
	[[ $(sqlite3 t 'SELECT sum(switches) FROM samples') == "$total" ]]
}

@test "without counters, cycles and CPI are absent and not zero" {
	needs_root
	cotenant record -o t -d 50ms --no-counters
	cotenant export t --summary --json |
		jq -e '.metric == null and (.tenants[0] | .cycles == null and .cpi == null)'
}

@test "SIGTERM ends a recording with a whole trace" {
	needs_root
	"$COTENANT" record -o t 2>log &
	until grep -q Recording log; do sleep 0.02; done
	kill $!
	wait $!
	[[ ! -e t-wal && $(sqlite3 t 'SELECT count(*) FROM intervals') -ge 1 ]]
}

@test "record keeps an existing file unless it is forced and can start" {
	needs_root
	echo precious >t
	refuses --force record -o t -d 10ms
	refuses "no cgroup /no/such" record -o t -d 10ms --force --cgroup /no/such
	[[ $(<t) == precious ]]
}

@test "without the privilege, record says how to get it" {
	drop=()
	((EUID != 0)) || drop=(setpriv --bounding-set -all --inh-caps -all)
	run -2 "${drop[@]}" "$COTENANT" record -o t -d 10ms
	[[ $output == *sudo* && ! -e t ]]
}

@test "export refuses what is not a trace" {
	echo a,b >table.csv
	refuses "table.csv: not a cotenant trace" export table.csv
	refuses "No such file" export missing
}

@test "a full disk ends record with a message, and the finished intervals open" {
	needs_root
	mkdir disk
	# shellcheck disable=SC2016
	run unshare --mount bash -c 'mount -t tmpfs -o size=300k none disk
		"$COTENANT" record -o disk/t -i 5ms -d 20s; echo "status $?"
		"$COTENANT" export disk/t --json >rows; sqlite3 -readonly disk/t "SELECT max(id) FROM intervals" >count'
	[[ $output == *"free space"* && $output == *"status 2"* ]]
	(($(<count) > 3))
	[[ $(jq '[.samples[].time] | unique | length' rows) == $(<count) ]]
}

@test "a trace is read while record runs, and after kill -9 has no fewer intervals" {
	needs_root
	"$COTENANT" record -o t -i 20ms 2>log &
	until grep -q Recording log; do sleep 0.02; done
	sleep 0.2
	seen=$(cotenant export t | wc -l)
	kill -9 $!
	wait $! || true
	((seen > 1 && $(cotenant export t | wc -l) >= seen))
}
