#!/usr/bin/env bats
# The checks of the manual can fail, and its examples stay in their sandbox.
# shellcheck disable=SC2016 # Backticks are Markdown.

load ../e2e/common

page() {
	printf '%s\n' "$@" >page.md
}

# finds FAULT: in page.md, without running it.
finds() {
	run -1 "$BATS_TEST_DIRNAME/check" page.md
	[[ $output == *"$1"* ]]
}

@test "a wrong flag, command or target is found in a block that is not run, and in prose" {
	page '<!-- not run: a reason -->' '```sh' "ls | cotenant top \\" '    --since 5m' \
		'sudo cotenant config count x --runs 3' 'cotenant tpo' 'make tset' '```' '' \
		'Use `train --folds 3`, or `--no-such-flag`.'
	finds "page.md:2: cotenant top has no --since"
	[[ $output == *"config count has no --runs"*"no command 'tpo'"*"no target 'tset'"* ]]
	[[ $output == *"page.md:10: cotenant train has no --folds"*"no command has --no-such-flag"* ]]
}

@test "a broken link or anchor is found, and a page that only the source names" {
	page '# A `good` heading' '[a](#a-good-heading) [b](page.md#bad) [c](gone.md)'
	echo '/* docs/lost.md */' >source.c
	finds "no heading #bad"
	[[ ${#lines[@]} == 3 && $output == *"gone.md does not"*"source.c:1: docs/lost.md does not"* ]]
}

@test "an example fails by a wrong value, and by printing what it does not show" {
	needs_root
	page '```sh' 'cotenant export host.trace --summary' '```' '' \
		'```sh' 'cotenant export host.trace --format yaml' 'true' '```'
	printf '%s\n' '```console' '$ echo 1' 2 '```' >shown.md
	run -1 "$BATS_TEST_DIRNAME/run" page.md shown.md
	[[ $output == *"page.md:5: this example failed"* && $output == *"shown.md:1: this example failed"* ]]
}

@test "an example has no other folder to write in, no other network and no other cgroups" {
	needs_root
	page '```sh' "touch inside; touch '$PWD/outside' || true" \
		'[[ ! -w /etc && ! -w /usr/local && ! -w /proc/sys/kernel/perf_event_paranoid ]]' \
		'[[ $(ip -brief link show up) == lo\ * && $(ip route) == "" ]]' \
		'[[ ! $(find "$(findmnt -nf -t cgroup2 -o TARGET)" -mindepth 1 -type d) ]]' '```'
	"$BATS_TEST_DIRNAME/run" page.md
	[[ ! -e outside ]]
}
