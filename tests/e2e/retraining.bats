#!/usr/bin/env bats
# Workload wN has a sensitivity of N/20 and an intensity of N/10, and degrades by their product.

load common

MANUAL=$BATS_TEST_DIRNAME/../../docs/guide/fleet.md

# scene TRACE GROUP...: each group of digits runs together for 8 s, as tenants vm-N.
scene() {
	awk -v groups="${*:2}" 'BEGIN {
		for (g = 1; g <= split(groups, group); g++)
			for (s = 1; s <= 8; s++) {
				t++
				for (v = 1; v <= 6; v++) {
					work = index(group[g], v) ? 1e9 : 1e3
					cpi = 1
					for (a = 1; a <= 6; a++)
						cpi += a != v && index(group[g], a) ? v / 20 * a / 10 : 0
					printf "%d.0,%.0f,,cycles,vm-%d,1000000000,100.00,,\n", t, cpi * work, v
					printf "%d.0,%.0f,,instructions,vm-%d,1000000000,100.00,,\n", t, work, v
				}
			}
	}' >counts
	cotenant import counts -o "$1" --force
}

# Profiles for vm-1 to vm-5, and the pairs among w1 and w2.
stock() {
	local n
	seq 5 | awk 'BEGIN { print "workload,metric,sharing,cost_alone,vcs_x,vci_x" }
		{ print "w" $1 ",cpi,cache,1," $1 / 20 "," $1 / 10 }' >profiles.csv
	printf '%s\n' victim,aggressor,pd w1,w1,0.005 w1,w2,0.01 w2,w1,0.01 w2,w2,0.02 >pairs.csv
	cotenant profiles merge profiles.csv pairs.csv
	for n in {1..5}; do
		cotenant profiles map "*-$n" "w$n"
	done
}

rows() {
	cotenant features "$@" --json | jq -r '.features | map("\(.victim)<\(.aggressor)=\(.pd * 1000 | round)") | join(" ")'
}

# line SLOPE FIRST LAST: rows of y = SLOPE * x, with a little noise.
line() {
	seq "$2" "$3" | awk -v slope="$1" 'BEGIN { print "x,y" } { print $1 "," slope * $1 + sin($1 * $1) }'
}

@test "a trace gives a row for each victim and set of neighbours that ran" {
	stock
	scene t 3 34 512 46
	[[ $(rows t) == 'w3<w4=60 w4<w3=60 w1<w2,w5=35 w2<w1,w5=60 w5<w1,w2=75' ]]
	[[ $(rows t --tenant '*3' --with-pairs) == 'w1<w1=5 w1<w2=10 w2<w1=10 w2<w2=20 w3<w4=60' ]]
	[[ $(rows t --to 19s) == 'w3<w4=60 w4<w3=60' ]]
	run -0 cotenant features t
	[[ $output == *"without a profile, most often '/vm-6'"* ]]
	refuses "ran beside each other" features t --from 24s
	refuses "none of its tenants has a profile" features t --profiles profiles.csv
}

@test "a model is replaced only by one that is better on rows that neither has seen" {
	line 2 1 30 >first.csv
	line 2 1 60 >same.csv
	line 3 31 60 >changed.csv
	cotenant train first.csv -o model.json --learner linear --if-better
	cp model.json before.json
	{ head -1 first.csv && tail -n +2 first.csv | tac; } | awk -F, '{ print $2 ";" $1 }' >again.csv
	run -1 cotenant train again.csv -o model.json --if-better --target y
	[[ $output == *"rows that are new to it: 0"* ]]
	run -1 cotenant train same.csv -o model.json --if-better --learner cart
	[[ $output == *"on 30 rows"*"not better"* ]]
	refuses "it predicts 'y', not 'x'" train same.csv -o model.json --if-better --target x
	cmp model.json before.json
	cotenant train changed.csv -o model.json --if-better --learner linear
	cotenant predict model.json <(printf 'x\n50\n') --json | jq -e '.. | .predicted? // empty | . - 150 | fabs < 1'
}

@test "the manual's timer learns from a trace, and then keeps its model" {
	local commands command before statuses
	stock
	scene host.trace 1 2 3 4 5 13 14 15 23 24 25 34 35 45
	cotenant features | cotenant train - -o model.json --learner linear
	before=$(cksum <model.json)
	mapfile -t commands < <(sed -n 's|/var/lib/cotenant/||; s/^ExecStart=cotenant //p' "$MANUAL")
	for _ in 1 2; do
		for command in "${commands[@]}"; do
			# shellcheck disable=SC2086 # systemd splits it too.
			run cotenant $command
			echo "$output"
			statuses+=$status
		done
	done
	[[ $statuses == 000001 && $(cksum <model.json) != "$before" ]]
	grep -x SuccessExitStatus=1 "$MANUAL"
	cotenant predict model.json features.csv --json | jq -e '[.. | objects | select(.predicted) |
		.predicted - .pd | fabs] | length == 22 and max < 0.02'
}
