#!/usr/bin/env bats
# tools/bootstrap against mock package tools, and the demo where BPF is refused.

load common

TOOLS=$BATS_TEST_DIRNAME/../../tools

# mock NAME BODY: puts a program first on PATH.
mock() {
	mkdir -p bin
	printf '#!/bin/bash\n%s\n' "$2" >"bin/$1"
	chmod 755 "bin/$1"
	PATH=$PWD/bin:$PATH
}

# host OS_RELEASE PACKAGE...: a machine that lacks only these packages, and logs what is run.
# shellcheck disable=SC2016
host() {
	printf '%b\n' "$1" >os-release
	printf '%s\n' "${@:2}" >absent
	: >log
	unset SUDO_UID
	export OS_RELEASE=$PWD/os-release
	mock dpkg-query 'grep -qxF -- "${!#}" absent && echo not-installed || echo installed'
	mock apt-get 'echo "apt-get $*" >>log'
	mock make 'echo "make ${!#}" >>log'
	mock sudo '"$@"'
}

@test "only the job's missing packages are installed, and they are named" {
	host ID=debian bats bpftool shellcheck xz-utils
	run -0 "$TOOLS/bootstrap" install test
	[[ $output == "Installing the missing packages: bats bpftool" ]]
	grep -x 'apt-get install .* --no-install-recommends bats bpftool' log
}

@test "with nothing missing, test builds and tests without apt-get" {
	host ID=debian
	run -0 "$TOOLS/bootstrap" test
	[[ $(<log) == $'make test-programs\nmake test' ]]
}

@test "deb installs what packing needs, and then packs" {
	host ID=debian dpkg-dev lintian
	run -0 "$TOOLS/bootstrap" deb
	[[ $output == *": dpkg-dev" && $(tail -n 1 log) == 'make deb' ]]
}

@test "Ubuntu and its derivatives get bpftool from linux-tools-generic" {
	for release in 'ID=ubuntu\nID_LIKE=debian' 'ID=linuxmint\nID_LIKE="ubuntu debian"' \
		'ID_LIKE=debian\nID=ubuntu'; do
		host "$release" bpftool linux-tools-generic
		run -0 "$TOOLS/bootstrap" install build
		[[ $output == *": linux-tools-generic" ]]
	done
}

@test "another distribution is told what to install" {
	host ID=fedora
	run -0 "$TOOLS/bootstrap" install demo
	[[ $output == *"not Debian or Ubuntu"*libbpf-dev*xz-utils* && ! -s log ]]
}

@test "a failed installation stops before the build" {
	host ID=debian jq
	mock apt-get 'exit 100'
	run -2 "$TOOLS/bootstrap" test
	[[ $output == *"could not install: jq" && ! -s log ]]
}

@test "without root, the command to pass on is named" {
	host ID=debian jq
	mock id 'echo 1000'
	mock sudo 'exit 1'
	run -2 "$TOOLS/bootstrap" test
	[[ $output == *"needs root"*"apt-get install jq" && ! -s log ]]
}

@test "under sudo, it starts again as the user before it builds" {
	host ID=debian
	mock id 'echo 0'
	mock sudo 'echo "sudo $*" >>log'
	run -0 env SUDO_UID=1000 "$TOOLS/bootstrap" test
	[[ $(<log) == "sudo -u #1000 -- $TOOLS/bootstrap test" ]]
}

@test "sudo is used to install and to test, but not to build" {
	host ID=debian jq
	mock id 'echo 1000'
	mock sudo 'echo "sudo $*" >>log'
	run -0 "$TOOLS/bootstrap" test
	[[ $(<log) == *"sudo env "*"apt-get install"*$' jq\nmake test-programs\n'*"sudo env "*" test" ]]
}

@test "an unknown job is refused" {
	host ID=debian
	run -2 "$TOOLS/bootstrap" install tset
	[[ $output == *"no job 'tset'"* ]]
	run -2 "$TOOLS/bootstrap" tset
	[[ $output == Usage:* ]]
}

@test "without privilege, the demo predicts unseen pairs of the recorded data, and says so" {
	mock id 'echo 1000'
	mock sudo 'exit 1'
	run -0 "$TOOLS/demo" files
	[[ $output == *"Nothing is measured here"*"recorded by this project on another machine"* ]]
	[[ $output =~ "always guessing the median"\ +[0-9]+\.[0-9] && ! -e files/store.db ]]

	# A ring of seven programs has seven pairs. Each row shows what was recorded for it.
	grep -E '%.*%$' <<<"$output" >shown
	[[ $(wc -l <shown) == 14 ]]
	while read -r victim aggressor _ measured; do
		pd=$(grep "^$victim,$aggressor," "$TOOLS/../examples/demo/pairs.csv")
		[[ $measured == "$(LC_ALL=C printf '%+.1f%%' "${pd##*,}e2")" ]]
		run -1 grep -E "^($victim,$aggressor|$aggressor,$victim)," files/seen.csv
	done <shown
}
