#!/usr/bin/env bats
# import against perf stat files that others measured, and the figures published with them.

load ../e2e/common

DATA=${COTENANT_DATA:-$BATS_TEST_DIRNAME/../../../shared/data}/perf-stat

# summary FILE: imports it, which must need no remark, and prints its only tenant.
summary() {
	cotenant import "$DATA/$1.csv" -o "$1.trace" --force 2>remarks
	[[ ! -s remarks ]]
	cotenant export "$1.trace" --summary --json | jq -e '.tenants | select(length == 1)[0]'
}

has_cpi() {
	summary "$1" >summary.json
	jq -e ".cpi - $2 | fabs < 0.00005" summary.json
}

@test "each guest has its published CPI" {
	has_cpi pgbench_isolated_sampling_30m 2.3528
	has_cpi pgbench_shared_sampling_30m 3.5617
	has_cpi isolated_perf_sdagp 2.5426
	has_cpi isolated_perf_blosc 1.1076
	has_cpi isolated_perf_wordpress 1.3452
}

@test "neighbours degrade pgbench by 51.4%, over 1,800 intervals" {
	summary pgbench_isolated_sampling_30m >alone.json
	summary pgbench_shared_sampling_30m >shared.json
	jq -se '.[0].name == .[1].name and (.[1].cpi / .[0].cpi - 1.514 | fabs < 0.0005)' \
		alone.json shared.json
	[[ $(cotenant export pgbench_isolated_sampling_30m.trace | sed 1d | wc -l) == 1800 ]]
}

@test "every file keeps every cycle and instruction" {
	for file in "$DATA"/*.csv; do
		summary "$(basename "$file" .csv)" >summary.json
		for event in cycles instructions; do
			total=$(awk -F , -v event=$event \
				'$4 == event { sum += $2 } END { printf "%.0f", sum }' "$file")
			jq -e ".$event == $total" summary.json
		done
	done
}

@test "sdagp's phases run from a CPI of 0.84 to 4.7, between the 5th and 95th percentiles" {
	summary isolated_perf_sdagp
	cotenant export isolated_perf_sdagp.trace |
		awk -F , 'NR == 1 { while ($++at != "cpi"); next } { print $at }' |
		jq -se 'sort | (.[length * 0.05 | floor] * 100 | round) == 84 and
			(.[length * 0.95 | floor] * 10 | round) == 47'
}

# gives CASE FILTER: the filter holds for the only sample of a file in ../shared/cases.
gives() {
	cotenant import "$DATA/../../cases/perf-$1" -o trace --force 2>remarks
	cotenant export trace --summary --json | jq '.tenants[0] + {seconds}' | tee /dev/stderr |
		jq -e "$2"
}

@test "the forms of recent versions, hybrid CPUs and VMs give the figures of the cases' README" {
	gives software-suffix.csv '.cpu_seconds == 1 and .switches == 40'
	gives metricgroup.csv '.cpi == 1.5'
	gives metricgroup.json '.cpi == 1.5'
	gives new-utilized-label.csv '.seconds == 2'
	gives hybrid-further-event.csv \
		'."cpu_atom/cache-misses/" == 100000 and ."cpu_core/cache-misses/" == 980000'
	gives guest-and-host.csv '.cpi == 1'
	gives dead-counters.csv '.cpi == null and .cpu_seconds == 1'
	grep 'stood still' remarks
}
