#!/usr/bin/env bats
# Degradation and its culprits, on hosts staged from real programs' counters. scenes.py has the
# scenes and their targets. `make bench BENCH=degradation` scores more of them, on other seeds.

load ../e2e/common

CPI=${COTENANT_DATA:-$BATS_TEST_DIRNAME/../../../shared/data}/cpi

# meets_targets GROUP SEEDS
meets_targets() {
	python3 "$BATS_TEST_DIRNAME/scenes.py" "$COTENANT" "${COTENANT%/*}/scene" "$CPI" 0 "$2" "$1" >figures
}

teardown() {
	sed 's/^/# /' figures >&3
}

@test "programs that ran alone are not harmed, and accuse nobody" {
	meets_targets nobody-harmed 28
}

@test "victims of SP name it alone, with the right size, among 3 and 30 bystanders" {
	meets_targets victims 12
}

@test "a steady victim names SP within 15 intervals of its only start, and an unharmed one does not" {
	meets_targets one-start 28
}
