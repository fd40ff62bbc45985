#!/usr/bin/env bats
# Tenants' names against a list of the paths that real runtimes make.

load ../e2e/common

PATHS=${COTENANT_DATA:-$BATS_TEST_DIRNAME/../../../shared/data}/../cgroup-paths.tsv

@test "every listed cgroup path has its kind and name, and is summed at its level" {
	grep ^/ "$PATHS" >expected
	cut -f 1 expected | "${COTENANT%/*}/identify" "$PWD" | diff expected -
}

@test "the listed pods whose containers are siblings are summed by pod" {
	local uid=6f1d2c3b_0a9e_4d7c_8b5a_112233445566 path
	sed -n "s/^ *\(\/.*pod\)UID\(.*:\)ID$/\1$uid\2/p" "${PATHS%/*}/cases/README.md" >shapes
	[[ $(wc -l <shapes) == 2 ]]
	while read -r path; do
		printf '%s%064d\tpod\tpod 6f1d2c3b\t%s\n' "$path" 1 "${path%%:*}" "$path" 2 "${path%%:*}"
	done <shapes >expected
	cut -f 1 expected | "${COTENANT%/*}/identify" "$PWD" | diff expected -
}
