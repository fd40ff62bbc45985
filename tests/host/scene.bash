# shellcheck shell=bash
# What scenes share. A scene runs as root in the guest, in an empty folder, with the package
# installed. It fails with its first failing command.
set -euxo pipefail
trap '{ set +x; } 2>/dev/null; jobs -p | xargs -r kill' EXIT

# shellcheck disable=SC2034
cgroups=/sys/fs/cgroup spin=(sh -c 'while :; do :; done')
trace=trace

# unit NAME [--property SETTING]... COMMAND...: starts a service, which is the tenant NAME.
# It ends with the scene, as long as the name of its slice starts with "scene".
unit() {
	systemd-run --quiet --collect --slice scene.slice --service-type exec \
		--property KillSignal=SIGKILL --unit "$@"
}

# slice NAME SETTING...
slice() {
	printf '%s\n' '[Slice]' "${@:2}" >"/run/systemd/system/$1.slice"
}

# pause NAME...: stops the units' processes, so that their cgroups' files stand still.
pause() {
	systemctl kill --signal STOP "$@"
}

# eventually COMMAND...: the deadline only ends a hang. It is long enough for a busy machine.
eventually() {
	local deadline=$((SECONDS + 240))

	until "$@"; do
		((SECONDS < deadline)) || return
		sleep 1
	done
}

# record [OPTION]...: starts a recording, and returns once it measures.
# shellcheck disable=SC2120
record() {
	: >messages
	cotenant record --output "$trace" --force "$@" 2>messages &
	recorder=$!
	eventually is_recording
}

is_recording() {
	kill -0 "$recorder" || { cat messages && exit 1; }
	grep -q Recording messages
}

finish() {
	kill "$recorder"
	wait "$recorder"
}

# protect OPTION...: starts cotenant-protect.service, whose lines go to the file "actions".
protect() {
	local settings=/run/systemd/system/cotenant-protect.service.d

	: >actions
	exec {actions}<actions {silence}<> <(:)
	mkdir -p "$settings"
	printf '%s\n' '[Service]' "StandardOutput=append:$PWD/actions" RestartSec=1h \
		>"$settings/scene.conf"
	echo "OPTIONS=\"$*\"" >/etc/default/cotenant-protect
	systemctl start cotenant-protect
	acted '^Protecting'
}

# acted PATTERN: shows further actions until one matches. It starts no process, which on this one
# slow CPU would be the noisiest neighbour of all.
acted() {
	local - deadline=$((SECONDS + 240)) line='' part

	set +x
	while ((SECONDS < deadline)); do
		if IFS= read -r -u "$actions" part; then
			line+=$part
			echo "$line" >&3
			[[ ! $line =~ $1 ]] || return 0
			line=''
		else
			line+=$part
			read -r -t 0.5 -u "$silence" || true
		fi
	done
	return 1
}

# sql QUERY: asks the trace.
sql() {
	sqlite3 -readonly -cmd '.timeout 5000' "$trace" "$1"
}

# total NAME COLUMN: the sum over a tenant's samples.
total() {
	sql "SELECT sum($2) FROM samples WHERE name = '$1'"
}

# field FILE KEY: from a file of "KEY VALUE" lines, such as cpu.stat.
field() {
	sed -n "s/^$2 //p" "$1"
}

# holds CONDITION: in SQL.
holds() {
	[[ $(sql "SELECT $1") == 1 ]]
}

# near LABEL MEASURED EXPECTED PERCENT: of two SQL expressions. It also shows the error.
near() {
	local error="(1.0 * ($2) / ($3) - 1) * 100"

	sql "SELECT printf('%s: %.4g for %.4g (%+.1f%%)', '$1', $2, $3, $error)" >&3
	holds "abs($error) <= $4"
}

# judged NAME CONDITION: of blame's verdict on the tenant, in jq. It also shows the verdict.
judged() {
	cotenant blame "$trace" --tenant "$1" --json >"$1.json"
	jq -r '.tenants[] | "\(.name): \(.verdict), \(.harm), \(.culprit // .limit.file)"' "$1.json" >&3
	[[ $(jq ".tenants[0] | $2" "$1.json") == true ]]
}
