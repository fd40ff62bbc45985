#!/usr/bin/env bats
# Root writes through no link that another user has planted. All victims are in the folder safe/.

load common

STRANGER=4321

setup() {
	needs_root
	cd "$BATS_TEST_TMPDIR" || return
	unset SUDO_UID SUDO_GID
	export COTENANT_STORE=$PWD/store.db
	mkdir safe
	: >safe/file # Empty, or SQLite would refuse it for what it holds.
	printf '%s\n' 1.0,2000,,cycles 1.0,1000,,instructions >counts
	printf '%s\n' workload,vcs_x,vci_x a,0.5,0.1 b,0.1,0.8 >profiles.csv
	printf '%s\n' features ' p' '  optional' '   a' >m.uvl
}

# plant NAME TARGET [OWNER]
plant() {
	ln -s "$2" "$1"
	chown -h "${3:-$STRANGER}" "$1"
}

# refuses_links ARGUMENT...: with @ as a planted link to a file, to none, and to a folder.
refuses_links() {
	local path
	for path in to-file to-none to-folder/new; do
		refuses "could have planted" "${@/#@/$path}" || return
	done
}

safe_is_untouched() {
	[[ $(find safe -mindepth 1 -printf '%p %U %s') == "safe/file 0 0" ]]
}

@test "no writer follows another user's link" {
	plant to-file safe/file
	plant to-none safe/none
	plant to-folder safe
	cotenant import counts -o trace
	cotenant profiles merge profiles.csv
	echo '{{a}}' >template

	refuses_links import counts --force -o @
	refuses "could have planted" report trace -o to-file
	refuses "could have planted" check trace --max-wait 5% --junit to-file
	refuses "could have planted" features --table profiles -o to-file
	refuses "could have planted" profiles export -o to-file
	refuses_links profiles merge profiles.csv --store @
	refuses "could have planted" train profiles.csv --learner linear -o to-file
	refuses "could have planted" config sample m.uvl -o to-file
	refuses "could have planted" config tune m.uvl -o to-file -- echo '{{a}}'
	refuses "could have planted" config tune m.uvl --template template --render to-folder/file -- true
	refuses "could have planted" record -d 10ms --force -o to-file
	refuses "could have planted" serve --listen 127.0.0.1:0 -o to-folder/new
	refuses "could have planted" profile a --sharing cpu -d 1ms -o to-none -- true
	safe_is_untouched
}

@test "SQLite's journals follow no link, and wait for no pipe" {
	cotenant profiles merge profiles.csv
	for suffix in journal wal shm; do
		plant "store.db-$suffix" safe/file
		refuses "store.db-$suffix: root does not follow" profiles remove a
		rm "store.db-$suffix"
	done
	plant trace-wal safe/file
	refuses "trace-wal: root does not follow" serve --listen 127.0.0.1:0 -o trace
	mkfifo store.db-journal
	refuses "not a plain file" profiles list
	safe_is_untouched
}

@test "under sudo, the default store follows the user's links only to the user's folders" {
	mkdir home elsewhere
	chown 1234 home elsewhere
	echo "someone:x:1234:1234::$PWD/home:/bin/sh" >passwd
	merge() {
		# shellcheck disable=SC2016 # For the inner shell.
		COTENANT_STORE='' SUDO_UID=1234 SUDO_GID=1234 unshare --mount sh -c \
			'mount --bind passwd /etc/passwd && exec "$0" profiles merge profiles.csv' "$COTENANT"
	}
	plant home/.local ../safe 1234
	run -2 merge
	safe_is_untouched
	rm home/.local
	plant home/.local ../elsewhere 1234
	umask 022
	merge
	[[ $(find elsewhere/share -printf '%U:%m ') == "1234:700 1234:700 1234:600 " ]]
}
