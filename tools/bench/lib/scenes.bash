# shellcheck shell=bash
# Scenes whose right verdict is known, with Redis as the victim. A scene is a function that starts
# tenants and calls `watch`. A benchmark that is run directly, as root, also heeds:
#   ONLY=EXPRESSION  plays only the scenes whose label matches
#   OLD=PROGRAM      another cotenant watches the same scenes, and is scored beside this one
#   KEEP=FOLDER      the traces stay there
# shellcheck source=tools/bench/lib/common.bash
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"

duty=$build/tools/bench/lib/duty
read -r first_cpu last_cpu < <(awk -F '[-,\t]' '/^Cpus_allowed_list/ { print $2, $NF }' /proc/self/status)
declare -A programs=([new]=$cotenant) right=([new]=0 [old]=0)
[[ -z ${OLD:-} ]] || programs[old]=$OLD
played=0

# tenant NAME CPU COMMAND...
tenant() {
	spawn "$tenants/$1" taskset -c "$2" "${@:3}" &
	disown
}

# start_redis SYNCS: with a client that asks about 300 times a second, and a light bystander.
# With "yes", Redis syncs each write to its log.
start_redis() {
	rm -rf socket appendonly*
	tenant redis "$last_cpu" redis-server --port 0 --unixsocket socket --save '' \
		--appendonly "$1" --appendfsync always >log
	await $! socket
	tenant client "$first_cpu" redis-cli -s socket -r -1 -i 0.003 incr requests >/dev/null
	tenant bystander "$last_cpu" "$duty" 200 20000 1
}

# watch INTERVAL COMMAND...: records the whole host while the command runs.
watch() {
	local version recorders=()

	for version in "${!programs[@]}"; do
		rm -f "$version.trace"
		spawn "$cgroup/tools" "${programs[$version]}" record -o "$version.trace" -i "$1" 2>log &
		recorders+=($!)
		await $! "$version.trace"
	done
	"${@:2}"
	kill "${recorders[@]}"
	wait "${recorders[@]}" || die "$(<log)"
}

# verdict VERSION TENANT: such as "wait by hog-1 hog-2", "unclear io" or "unharmed". Whatever else
# runs on the host may truly hold the CPU or the disk, and is called "(host)".
verdict() {
	"${programs[$1]}" blame "$1.trace" --tenant "${tenants#"$mount"}/$2" --json |
		jq -r --arg scene "${cgroup##*/}/tenants/" '.tenants[0] |
		if .verdict == "neighbour" then
			[.culprit, (.suspects[] | select(.share >=
				if .by == "presence" then 0.25 else 0.1 end).name)] as $culprits |
			"\(.harm) by " + ($culprits | map(split($scene)[1] // "(host)") | unique | join(" "))
		else [.verdict, .harm // empty] | join(" ") end'
}

# play RUNS LABEL TENANT RIGHT SCENE...: counts the verdicts that match the expression RIGHT.
play() {
	local run version count

	[[ $2 =~ ${ONLY:-.} ]] || return 0
	rm -f ./*.verdicts
	for ((run = 0; run < $1; run++)); do
		"${@:5}"
		stop_tenants
		((++played))
		for version in "${!programs[@]}"; do
			verdict "$version" "$3" >>"$version.verdicts"
		done
		[[ -z ${KEEP:-} ]] || cp new.trace "$KEEP/${2//[^a-z0-9]/-}-$run.trace"
	done
	for version in new ${OLD:+old}; do
		count=$(sed 's/ (host)//' "$version.verdicts" | grep -cxE "$4") || true
		((right[$version] += count, 1))
		show "$2${OLD:+ ($version)}" "%d of %d: %s" "$count" "$1" \
			"$(sort "$version.verdicts" | uniq -c | sed 's/^ *//' | paste -sd ,)"
	done
}

# score DESCRIPTION SHARE: a target for the scenes since the last one.
score() {
	((played)) || return 0
	target "$1: ${right[new]} of $played${OLD:+ (old: ${right[old]})}" \
		"${right[new]} >= $2 * $played"
	played=0 right=([new]=0 [old]=0)
}
