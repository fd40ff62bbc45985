#!/usr/bin/env bats
# make install and uninstall, in a clone that is built with clang and a distributor's flags.

load common

# The origin is made from the files, so that changes are tested before they are committed.
setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	export prefix="$PWD/my programs"
	git init -q origin
	git -C origin --work-tree "$ROOT" add --all
	git -C origin -c user.name=test -c user.email=test@example.org commit -q -m Test
	git clone -q "file://$PWD/origin" 'the clone'
	rm -rf 'the clone/.git' # As in a tarball.
	in_clone --jobs "$(nproc)" V=1 install PREFIX="$prefix" >log
}

in_clone() {
	make -C "$BATS_FILE_TMPDIR/the clone" CC=clang WERROR=1 CFLAGS=-O0 CPPFLAGS=-DDISTRIBUTOR \
		LDFLAGS=-Wl,--build-id=0xc0ffee00 "$@"
}

@test "the main job runs outside the clone" {
	does_the_main_job
}

@test "a C program builds against the clone's library" {
	links_with_the_library clang "$prefix/lib"
}

@test "the distributor's flags reach the program and the library" {
	grep -e '-DDISTRIBUTOR -O0 .* -c .*/main.c' "$BATS_FILE_TMPDIR/log"
	for file in bin/cotenant lib/libcotenant-model.so; do
		readelf --notes "$prefix/$file" | grep c0ffee00
	done
}

@test "the SQLite example runs where it is installed, and writes nothing there" {
	before=$(find "$prefix")
	env -u COTENANT "$prefix/share/doc/cotenant/examples/sqlite/tune" --runs 1 --repeat 1 \
		--trials 0 --json | jq -e '.failed == 0'
	[[ -s build/sqlite/quiet.csv && $(find "$prefix") == "$before" ]]
}

@test "DESTDIR stages readable files that name only PREFIX" {
	umask 077
	in_clone install DESTDIR="$PWD/a stage" PREFIX='/opt/R&D'
	[[ $(ls 'a stage') == opt && -z $(find 'a stage' ! -perm -o+r) ]]
	grep -F 'ExecStart="/opt/R&D/bin/cotenant"' 'a stage/opt/R&D/lib/systemd/system/cotenant.service'
	run -1 grep -rF 'a stage' 'a stage'
}

@test "uninstall leaves exactly what was there before two installations, or came since" {
	mkdir -p stage/usr/local/{bin,include,share/man}
	touch stage/usr/local/bin/other
	before=$(find stage | sort)
	in_clone install DESTDIR="$PWD/stage"
	in_clone install DESTDIR="$PWD/stage"
	in_clone uninstall DESTDIR="$PWD/stage"
	[[ $(find stage | sort) == "$before" ]]

	in_clone install DESTDIR="$PWD/stage"
	touch stage/usr/local/share/cotenant/mine
	in_clone uninstall DESTDIR="$PWD/stage"
	[[ $(find stage ! -type d -printf '%f\n' | sort | xargs) == 'mine other' ]]
}

@test "a relative PREFIX is refused, and so is uninstalling from the wrong one" {
	run -2 in_clone install DESTDIR="$PWD/" PREFIX=here
	[[ $output == *"PREFIX is 'here'"* && ! -e here ]]
	run -2 in_clone uninstall PREFIX="$PWD"
	[[ $output == *"give the PREFIX"* ]]
}
