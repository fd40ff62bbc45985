# shellcheck shell=bash disable=SC2154,SC2034 # It goes between running_tenants.bash and the tests.
# Tenants on one CPU, which protect can limit through either version of the cpu controller. Those
# whose names have "web" are protected, and those with "hog" may be limited.

spin=(sh -c 'while :; do :; done')

# $limits is the folder of the tenants' cgroups in that controller.
make_limits() {
	make_top
	if v1=$(findmnt -nf -t cgroup -O cpu -o TARGET); then
		limits=$v1/${top##*/} weight=cpu.shares quota=cpu.cfs_quota_us
		mkdir "$limits"
	else
		limits=$top weight=cpu.weight quota=cpu.max
		echo +cpu | tee "$top"/{..,.}/cgroup.subtree_control >/dev/null || skip "no cpu controller"
	fi
	# Other work on the host must not outweigh the hogs as a cause.
	echo $((8 * $(<"$limits/$weight"))) >"$limits/$weight"
}

teardown() {
	[[ -n ${top:-} ]] || return 0
	cat actions messages 2>/dev/null || true
	kill -9 "${residents[@]}" 2>/dev/null || true
	wait "${residents[@]}" 2>/dev/null || true
	eventually find "$top" -depth -type d -delete
	[[ ! -d $limits ]] || eventually find "$limits" -depth -type d -delete
}

# tenant NAME COMMAND...: with IN=NAME, it joins that one's cgroup of the cpu controller.
tenant() {
	local own=$limits/${IN:-$1}.service

	if [[ $1 == */* ]]; then
		mkdir -p "$top/${1%/*}"
		[[ $v1 ]] || echo +cpu >"$top/${1%/*}/cgroup.subtree_control"
	fi
	[[ ! $v1 ]] || mkdir -p "$own"
	# shellcheck disable=SC2016 # For the inner shell.
	reside "$1.service" sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$own" "${@:2}"
	eventually grep -qsx $! "$own/cgroup.procs"
}

# web_and_hog: both always want the CPU, and have equal weights that are not the default.
web_and_hog() {
	make_limits
	tenant web "${spin[@]}"
	tenant hog "${spin[@]}"
	hog=$!
	echo 700 | tee "$limits"/{web,hog}.service/"$weight" >/dev/null
}

protect() {
	exec "${apart[@]}" protect --tenant "/${top##*/}/*web*" --may-limit "/${top##*/}/*hog*" \
		--format json -i 30ms "$@" 3>&-
}

# start_protect OPTION...: as process $pid, which writes to `actions` and `messages`.
start_protect() {
	protect "$@" >actions 2>messages &
	pid=$!
	residents+=("$pid")
}

stop_protect() {
	kill -INT "$pid"
	wait "$pid"
}

# count ACTION [EXPRESSION]: how many such lines match.
count() {
	grep -E "\"action\": ?\"$1\"" actions | grep -cE "${2:-.}" || true
}

# did ACTION [EXPRESSION]
did() {
	(($(count "$@")))
}

# has TENANT FILE VALUE: the file's first word.
has() {
	[[ "$(<"$limits/$1.service/$2") " == "$3 "* ]]
}

lacks() {
	! has "$@"
}

# written TENANT...: any write changes these times, even one that is undone.
written() {
	local name

	for name; do
		stat -c %y "$limits/$name.service"/{cpu.idle,"$weight","$quota"}
	done
}

# age TENANT...: makes sure that the next write changes them.
age() {
	local name

	for name; do
		touch -d yesterday "$limits/$name.service"/{cpu.idle,"$weight","$quota"}
	done
}

used_us() {
	awk '$1 == "usage_usec" { print $2 }' "$top/$1.service/cpu.stat"
}

# share_of TENANT OTHER: the first's percentage of both's CPU time, in the next half second.
share_of() {
	local own other

	own=$(used_us "$1") other=$(used_us "$2")
	sleep 0.5
	own=$(($(used_us "$1") - own)) other=$(($(used_us "$2") - other))
	echo $((100 * own / (own + other)))
}
