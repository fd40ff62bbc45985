#!/usr/bin/env bats
# The feature models of Siegmund et al. (ICSE 2012). docs/evidence/papers.md credits the data.

load ../e2e/common

DATA=${COTENANT_DATA:-$BATS_TEST_DIRNAME/../../../shared/data}/configs

# Table II of Guo et al. has 400 for BDBJ, but its model and its measurements both give 180.
@test "the six systems have their published numbers of configurations" {
	for system in Apache:192 LLVM:1024 x264:1152 BDBC:2560 BDBJ:180 SQLite:3932160 \
		BDBC-splconqueror:2560; do
		count=$(cotenant config count "$DATA/${system%:*}.xml" --json | jq .configurations)
		echo "# ${system%:*}: $count, expected ${system#*:}" >&3
		[[ $count == "${system#*:}" ]]
	done
}

# Each row of a table as the sorted features that it selects, of those in measured.csv and drawn.csv.
selections() {
	jq -Rrn --arg one "$(head -n 1 measured.csv)" --arg other "$(head -n 1 drawn.csv)" '
		($one / "," | . - (. - $other / ",")) as $shared | (input / ",") as $names
		| inputs | select(. != "") | [[$names, . / ","] | transpose[]
		  | select(.[1] == "Y" or .[1] == "1") | .[0] | select(IN($shared[]))]
		| sort | join(",")' "$1" | sort
}

# LLVM's 1,024 rows hold only 768 distinct configurations, so this cannot ask for equality.
@test "drawing a whole space gives every configuration that was measured" {
	for system in Apache LLVM x264 BDBC BDBJ; do
		tr -d '\r ' <"$DATA/$system.csv" >measured.csv
		cotenant config sample "$DATA/$system.xml" -n 3000 -o drawn.csv
		selections drawn.csv >drawn
		[[ -s drawn && ! $(uniq -d drawn) ]]
		selections measured.csv >measured
		[[ $(wc -l <drawn) == $(wc -l <measured) && ! $(uniq measured | comm -23 - drawn) ]]
	done
}
