# shellcheck shell=bash
# Running tenants to measure, in cgroups below $top, which is the test's own. All are pinned to $cpu.

make_top() {
	needs_root
	set -o pipefail
	unset SUDO_UID SUDO_GID # The invoker may not enter the tests' folders.
	top=$(mktemp -d "$(findmnt -nf -t cgroup2 -o TARGET)/cotenant-test-XXXXXX")
	cpu=$(awk -F '[-,\t]' '/^Cpus_allowed_list/ { print $NF }' /proc/self/status)
	residents=()
}

teardown() {
	[[ -z ${pid:-} ]] || kill -9 "$pid" 2>/dev/null || true
	[[ -n ${top:-} ]] || return 0
	kill -9 "${residents[@]}" 2>/dev/null || true
	wait "${residents[@]}" 2>/dev/null || true
	[[ ! -d run ]] || "${apart[@]}" doctor --undo >/dev/null || true
	eventually find "$top" -depth -type d -delete
}

# eventually COMMAND...: it succeeds within 20 s.
eventually() {
	for _ in {1..2000}; do
		"$@" && return
		sleep 0.01
	done
	return 1
}

# reside CGROUP COMMAND...
reside() {
	mkdir "$top/$1"
	(
		echo "$BASHPID" >"$top/$1/cgroup.procs"
		exec taskset -c "$cpu" "${@:2}"
	) 3>&- &
	residents+=($!)
}

# serve NAME: the service NAME-$$, which counts its work in the file of that name.
serve() {
	reside "$1-$$.service" awk -v file="$1-$$" \
		'BEGIN { for (;;) { for (i = 0; i < 5000; i++); print ++n >file; fflush(file) } }'
	eventually test -s "$1-$$"
}

# The program with records of its own to undo, which other tests' experiments would clear.
# shellcheck disable=SC2016 # For the inner shell.
apart=(unshare --mount sh -c 'mkdir -p run /run/cotenant && mount --bind run /run/cotenant &&
	exec "$0" "$@"' "$COTENANT")
