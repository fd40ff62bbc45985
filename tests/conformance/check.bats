#!/usr/bin/env bats
# check on a KVM guest that ran pgbench for half an hour alone, and for another with neighbours.

load ../e2e/common

PERF=${COTENANT_DATA:-$BATS_TEST_DIRNAME/../../../shared/data}/perf-stat

import_pgbench() {
	cotenant import "$PERF/pgbench_$1_sampling_30m.csv" -o "$1" --force --name pgbench
}

@test "pgbench with neighbours fails a limit of 10% at 51.4%" {
	import_pgbench isolated
	import_pgbench shared
	run -1 --separate-stderr cotenant check shared --baseline isolated --max-degradation 10% --json
	jq -e '.tenants[0] | (.degradation * 1000 | round) == 514 and .passed == false' <<<"$output"
}

@test "the second half of pgbench alone passes against its first" {
	import_pgbench isolated
	cotenant check isolated --baseline-to 15m --from 15m --max-degradation 10% --json |
		jq -e '.passed and .tenants[0].high < 0.1'
}
