#!/usr/bin/env bats
# Verdicts on a real Redis: one run each of the benchmarks' scenes whose harm is far from the
# thresholds. What else runs on the host may be named too.

load ../e2e/common

# scenes BENCHMARK EXPRESSION COUNT: so many scenes match, and each gets its right verdict.
scenes() {
	needs_root
	BUILD=${COTENANT%/*} RUNS=1 ONLY=$2 run -0 "$BATS_TEST_DIRNAME/../../tools/bench/$1"
	[[ $(grep -c ' 1 of 1: ' <<<"$output") == "$3" ]]
}

@test "hogs are named, whether there are two or one that restarts" {
	scenes blame 'two hogs|restarts' 2
}

@test "nobody is accused without a hog" {
	scenes blame 'no hog' 1
}

@test "one outage of 650 ms has its culprit" {
	scenes blame outage 2
}

@test "fio is named when it delays Redis's syncs, and neither is harmed alone" {
	scenes blame-io 'direct writes, later|redis alone|buffered writes alone' 3
}
