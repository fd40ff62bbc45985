#!/usr/bin/env bats
# The unit: what systemd says of it, and its command with only the privileges that it grants.

load common

HASH=fedcba9876543210fedcba9876543210fedcba9876543210fedcba9876543210
USER_ID=61234 # In the range of DynamicUser=.

setup_file() {
	export prefix=""
	install_build
	export unit=$prefix/lib/systemd/system/cotenant.service
}

teardown_file() {
	rm -r "$prefix"
}

teardown() {
	for pid in "${started[@]}"; do
		kill "$pid" && wait "$pid"
	done 2>/dev/null || true
	[[ ! -e log ]] || cat log
	[[ -z ${top:-} ]] || find "$top" -depth -type d -delete
}

eventually() {
	local deadline=$((SECONDS + 60))

	until "$@"; do
		((SECONDS < deadline))
		sleep 0.1
	done
}

setting() {
	sed -n "s/^$1=//p" "$unit"
}

# expand (CALL | @GROUP)...: one system call a line.
expand() {
	local name

	for name; do
		if [[ $name == @* ]]; then
			# shellcheck disable=SC2046
			expand $(systemd-analyze syscall-filter "$name" | sed '1d; /#/d')
		else
			echo "$name"
		fi
	done
}

# Each line of the filter adds to those before it, or with ~ takes away.
allowed_calls() {
	local line calls=

	# shellcheck disable=SC2086
	while read -r line; do
		if [[ $line == '~'* ]]; then
			calls=$(grep -vxFf <(expand ${line#'~'}) <<<"$calls")
		else
			calls+=$'\n'$(expand $line)
		fi
	done < <(setting SystemCallFilter)
	echo "$calls"
}

# In a mount namespace: /run and /var/lib are the test's, and only the state folder is writable.
as_systemd_would() {
	local capabilities

	capabilities=-all$(setting AmbientCapabilities | sed 's/ *CAP_/,+/g' | tr '[:upper:]' '[:lower:]')
	mount --bind run /run
	mount --bind lib /var/lib
	mount --bind state /var/lib/private/cotenant
	for point in / /sys /run /var/lib "$(findmnt -nf -t cgroup2 -o TARGET)"; do
		mount -o remount,bind,ro "$point"
	done
	umask "$(setting UMask)"
	exec env -i -C / STATE_DIRECTORY=/var/lib/cotenant OPTIONS="$1" \
		setpriv --reuid "$USER_ID" --regid "$USER_ID" --clear-groups --no-new-privs \
		--bounding-set "$capabilities" --inh-caps "$capabilities" --ambient-caps "$capabilities" \
		strace -f -qq -o /var/lib/cotenant/calls /bin/sh -c "exec $(setting ExecStart)"
}

# start_in CGROUP COMMAND...
start_in() {
	mkdir "$top/$1"
	(
		echo "$BASHPID" >"$top/$1/cgroup.procs"
		exec "${@:2}"
	) 3>&- &
	started+=($!)
}

serves() {
	curl -s --noproxy '*' "$(grep -o 'http://[^;]*' log)" >page && grep -F "$1" page
}

@test "systemd finds no fault, and little exposure" {
	run -0 env MANPATH="$prefix/share/man" systemd-analyze verify "$unit"
	[[ $output != *cotenant* ]]
	systemd-analyze security --offline=true --threshold=25 "$unit"
}

@test "systemd finds no fault in the unit of protect, which fails for good without options" {
	unit=${unit%.service}-protect.service
	run -0 env MANPATH="$prefix/share/man" systemd-analyze verify "$unit"
	[[ $output != *cotenant* ]]
	systemd-analyze security --offline=true --threshold=30 "$unit"
	run "-$(setting RestartPreventExitStatus)" env "$(setting Environment)" OPTIONS= \
		sh -c "exec $(setting ExecStart)"
	[[ $output == *--tenant*required* ]]
}

@test "a mistake in OPTIONS ends with the status that is not restarted" {
	run "-$(setting RestartPreventExitStatus)" env STATE_DIRECTORY=. OPTIONS=--kep \
		sh -c "exec $(setting ExecStart)"
	[[ $output == *--kep* ]]
}

@test "with the unit's privileges and system calls, it measures, names tenants and keeps a trace" {
	needs_root
	top=$(mktemp -d "$(findmnt -nf -t cgroup2 -o TARGET)/cotenant-test-XXXXXX")
	mkdir -p run/libvirt/qemu "lib/docker/containers/$HASH" lib/private/cotenant state
	ln -s private/cotenant lib/cotenant
	echo '{"Name": "/shop"}' >"lib/docker/containers/$HASH/config.v2.json"
	echo "<domain type='kvm' id='7'><uuid>$(</proc/sys/kernel/random/uuid)</uuid>" \
		>run/libvirt/qemu/db_1.xml
	chmod 700 lib/docker run/libvirt
	chown "$USER_ID" state

	export USER_ID
	export -f as_systemd_would setting
	unshare --mount bash -ec "as_systemd_would '--listen 127.0.0.1:0 -i 100ms'" 2>log 3>&- &
	tracer=$!
	eventually grep Serving log
	server=$(head -n 1 state/calls | cut -d ' ' -f 1)
	started+=("$server")
	grep -P "^Uid:\t$USER_ID\t$USER_ID" "/proc/$server/status"

	# It wakes often: time before the first switch is charged to the cgroup that it came from.
	idler=(tail --follow --sleep-interval 0.1 --pid $$ log)
	start_in "docker-$HASH.scope" "${idler[@]}"
	start_in 'machine-qemu\x2d7\x2ddb1.scope' "${idler[@]}"
	start_in bare qemu-system-x86_64 -name "guest=web-$$" -m 32 -nodefaults -display none
	eventually serves 'tenant="shop",kind="container"'
	eventually serves 'tenant="db_1",kind="vm"'
	eventually serves "tenant=\"web-$$\",kind=\"vm\""
	kill "$server"
	wait "$tracer"
	cotenant export state/host.trace --summary | grep shop

	sed -nE 's/^[0-9]+ +([a-z0-9_]+)\(.*/\1/p' state/calls | sort -u >used
	grep -x bpf used
	diff <(grep -vxFf <(allowed_calls) used) /dev/null
	families=$(setting RestrictAddressFamilies | tr ' ' '\n')
	diff <(grep -oP ' socket\(\K\w+' state/calls | grep -vxF "$families") /dev/null
}
