#!/usr/bin/env bats
# Several commands on one store.
# shellcheck disable=SC2030,SC2031 # A test and its teardown share a shell.

load common

write_profiles() {
	local name
	for name; do
		printf '%s\n' workload,vcs_x,vci_x "$name,0.5,0.1" >"$name.csv"
	done
}

# Waits for the jobs in $jobs, and fails if one did.
all_succeed() {
	local job failed=0
	for job in "${jobs[@]}"; do
		wait "$job" || failed=1
	done
	jobs=()
	return "$failed"
}

@test "commands that make, write and read a store at once lose nothing" {
	write_profiles w{1..8} x{1..4}
	for name in w{1..8}; do
		cotenant profiles merge "$name.csv" 3>&- &
		jobs+=($!)
	done
	all_succeed
	for i in {1..4}; do
		for action in "merge x$i.csv" "remove w$i" "map t$i w8" "export -o $i.json"; do
			# shellcheck disable=SC2086 # An action is several words.
			cotenant profiles $action 3>&- &
			jobs+=($!)
		done
	done
	all_succeed
	[[ $(sqlite3 store.db 'SELECT workload FROM profiles ORDER BY 1; SELECT count(*) FROM tenant_map' |
		xargs) == "w5 w6 w7 w8 x1 x2 x3 x4 4" ]]
	jq -se 'length == 4 and all(.[].profiles[]; .probes | length == 2)' ./?.json
}

@test "a command waits for one that holds the store" {
	write_profiles a b
	cotenant profiles merge a.csv
	edit_store 'BEGIN EXCLUSIVE' ".system '$COTENANT' profiles merge b.csv 2>log 3>&- &" \
		'.system sleep 0.2' "DELETE FROM profile WHERE name = 'a'" COMMIT
	timeout 60 sh -c 'until [ -s log ]; do sleep 0.02; done'
	grep '1 added' log
	[[ $(sqlite3 store.db 'SELECT workload FROM profiles') == b ]]
}

@test "root and the user who ran sudo take turns" {
	needs_root
	home=$(mktemp -d /tmp/cotenant-test-XXXXXX) # The user may not enter the tests' folders.
	cd "$home"
	chown 1234 .
	cp "$COTENANT" program
	write_profiles a b c d
	export COTENANT_STORE=store.db
	as_user() {
		setpriv --reuid 1234 --regid 1234 --clear-groups ./program "$@"
	}
	SUDO_UID=1234 SUDO_GID=1234 cotenant profiles merge a.csv
	as_user profiles merge b.csv
	env -u SUDO_UID "$COTENANT" profiles merge c.csv
	as_user profiles merge d.csv
	as_user profiles list --json | jq -e '.profiles | length == 4'
}

@test "serve holds no lock that keeps profile from saving" {
	needs_root
	unset SUDO_UID SUDO_GID
	write_profiles a
	cotenant profiles merge a.csv
	printf '%s\n' vcs_x,vci_x,pd 0,0,0 0,1,0.1 1,1,0.2 1,0,0.1 |
		cotenant train - --learner linear -o model
	"$COTENANT" serve --listen 127.0.0.1:0 -i 50ms --model model 2>log 3>&- &
	server=$!
	timeout 60 sh -c 'until grep -q Serving log; do sleep 0.02; done'
	cotenant profile b --sharing cpu -d 1ms -- true
	curl -sf "$(grep -oE '127\.0\.0\.1:[0-9]+' log)/metrics" -o metrics
	[[ $(sqlite3 store.db 'SELECT count(*) FROM profiles') == 2 ]]
}

teardown() {
	[[ -z ${server:-} ]] || { kill "$server" && wait "$server"; }
	[[ -z ${home:-} ]] || rm -r "$home"
}
