#!/usr/bin/env bats
# Huge, endless and deeply nested input is refused, at the limits in docs/reference/limits.md.

load common

# repeat TEXT COUNT
repeat() {
	yes "$1" | head -n "$2" | tr -d '\n'
}

@test "a huge file is refused without being read" {
	echo '{' >huge
	truncate -s 5G huge
	refuses "limit of 4 GiB" train huge -o model.json
	refuses "limit of 4 GiB" import huge -o trace
	refuses "limit of 4 GiB" explain huge
	refuses "limit of 256 MiB" profiles merge huge
	refuses "limit of 64 MiB" config count huge
}

@test "endless input ends" {
	yes | refuses "standard input: larger than the limit of 64 MiB" config count -
	refuses "not UTF-8" train /dev/zero -o model.json
	refuses "not a model" explain /dev/zero
	refuses "not a cotenant trace" export /dev/zero
}

@test "deep nesting overflows no stack" {
	{ printf '{"a":' && repeat '[' 100000; } >deep.json
	refuses "maximum parsing depth" explain deep.json
	refuses "maximum parsing depth" profiles merge deep.json
	repeat '<a>' 100000 >deep.xml
	refuses "100 levels" config count deep.xml
	refuses "100 levels" train deep.xml -o model.json
	printf 'features\n r\n  optional\n   a\n' >m.uvl
	refuses "limit of 1000 bytes" config tune m.uvl -o runs.csv --measure printed \
		--pattern "$(repeat '(' 100000)" -- echo '{{a}}'
}

@test "what is too long or too wide names its limit" {
	{ echo 6,,cycles && repeat x 8193 && echo; } >perf.csv
	refuses "perf.csv:2: the line is past the limit of 8192 bytes" import perf.csv -o trace
	printf 'workload%s\na%s\n' "$(printf ',vcs_%d' {0..1000})" "$(repeat ,1 1001)" >wide.csv
	refuses "limit of 1000 probes" profiles merge wide.csv
	printf '@attribute day date %s\n' "$(repeat y 65)" >dates.arff
	refuses "at most 64 bytes" train dates.arff -o model.json
}
