#!/usr/bin/env bats
# The Debian package, installed by dpkg under a root of the test's own.

load common

setup_file() {
	export prefix=$BATS_FILE_TMPDIR/root/usr
	dpkg-deb --extract "$PACKAGE" "$BATS_FILE_TMPDIR/root"
}

dpkg_in_root() {
	mkdir -p root/var/lib/dpkg
	PATH=$PATH:/usr/sbin:/sbin dpkg --root "$PWD/root" --log "$PWD/log" \
		--force-depends,not-root,script-chrootless "$@"
}

@test "the main job runs from the package" {
	does_the_main_job
}

@test "a C program builds against the package's library" {
	links_with_the_library gcc "$(dirname "$prefix"/lib/*/libcotenant-model.so)" \
		--define-variable prefix="$prefix"
}

@test "lintian objects only to the library sharing a package with the program" {
	lintian --fail-on error,warning \
		--suppress-tags package-name-doesnt-match-sonames,link-to-shared-library-in-wrong-package \
		"$PACKAGE"
}

@test "it depends on the package of each library that it loads" {
	readarray -t libraries < <(objdump -p "$prefix/bin/cotenant" |
		sed -n "s|^ *NEEDED *|*/$(gcc -print-multiarch)/|p")
	dpkg-query --search "${libraries[@]}" | cut -d : -f 1 | sort -u >owners
	grep libbpf owners
	dpkg-deb --field "$PACKAGE" Depends | tr -s ', ' '\n' | grep '^lib' | sort | diff owners -
}

@test "the program is hardened" {
	readelf --wide --dynamic --dyn-syms --segments "$prefix/bin/cotenant" >elf
	for sign in 'NOW PIE' GNU_RELRO __stack_chk_fail printf_chk; do
		grep -m 1 "$sign" elf
	done
}

@test "no service is enabled, and an upgrade and a purge keep the user's files" {
	dpkg_in_root --install "$PACKAGE"
	[[ -x root/usr/bin/cotenant && ! -e root/etc/systemd ]]

	mkdir -p root/var/lib/cotenant root/etc/default
	touch root/var/lib/cotenant/host.trace root/etc/default/cotenant
	systemctl --root "$PWD/root" enable cotenant cotenant-protect
	dpkg_in_root --install "$PACKAGE"
	systemctl --root "$PWD/root" is-enabled cotenant
	dpkg_in_root --purge cotenant
	diff <(find root ! -type d ! -path '*/dpkg/*' | sort) - <<-EOF
		root/etc/default/cotenant
		root/var/lib/cotenant/host.trace
	EOF
}
