#!/usr/bin/env bats
# tools/check-layers, on small trees made here.

load common

# check FILE HEADER: checks a tree in which FILE includes HEADER.
check() {
	mkdir -p bpf models user "$(dirname "$1")"
	printf '#include <stdio.h>\n#include "%s"\n' "$2" >"$1"
	"$BATS_TEST_DIRNAME/../../tools/check-layers" "$PWD"
}

@test "a folder may use itself and earlier layers" {
	check user/cli/top.c models/model.h
	check models/tree.c models/tree.h
}

@test "using a later layer is refused, with the file and line" {
	run ! check models/tree.c user/base/error.h
	[[ $output == "models/tree.c:2: models may not use user/base" ]]
}

@test "a relative include does not get past the check" {
	run ! check user/base/error.c ../cli/options.h
	[[ $output == *"by its path from the root" ]]
}

@test "a folder that is no layer is refused" {
	run ! check user/misc/util.c models/model.h
	[[ $output == *"util.c:1: its folder is not a layer"* ]]
}

# check_text FILE LINE...: checks a tree in which FILE has these lines, and --force is a flag.
check_text() {
	mkdir -p bpf models user/cli "$(dirname "$1")"
	echo '{ "force", 0, NULL, "Replace it" },' >user/cli/record.c
	printf '%s\n' "${@:2}" >"$1"
	"$BATS_TEST_DIRNAME/../../tools/check-layers" "$PWD"
}

@test "a tag that is defined twice is refused, with both places" {
	check_text models/tree.c 'struct node {' '};' 'struct node *root;'
	run ! check_text user/cli/top.c '' 'enum node { A };'
	[[ $output == "user/cli/top.c:2: the tag node is also defined at models/tree.c:1" ]]
}

@test "printing is refused below the views" {
	for line in 'fputs("a", stderr);' 'printf("a");' 'rows_begin(stdout);'; do
		run ! check_text user/host/a.c '/* A comment. */' "$line"
		[[ $output == "user/host/a.c:2: only the views"* ]]
	done
	check_text user/host/a.c '/* Not to' ' * stdout. */' 'fprintf(file, "stderr", stderr_pipe);'
	check_text user/views/text/a.c 'printf("a");'
}

@test "a flag of ours is refused below the views, but for a whole command line" {
	run ! check_text user/run/a.c 'fail("it exists; give "' '"--force");'
	[[ $output == "user/run/a.c:2: name a flag through setting_name()" ]]
	run ! check_text user/run/a.c 'fail("see cotenant doctor",' '"--force");'
	check_text user/run/a.c 'fail("run cotenant record "' '"--force");' 'strcmp(a, "--id");'
	check_text user/views/text/a.c 'puts("give --force");'
}
