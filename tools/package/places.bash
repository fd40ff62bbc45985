# shellcheck shell=bash
# What `install` and `uninstall` share: where they work.

die() {
	echo "${0##*/}: $*" >&2
	exit 2
}

# The unit and the pkg-config file hold these paths, so they must mean the same from everywhere.
for name in PREFIX LIBDIR; do
	[[ ${!name}/ == /* ]] || die "$name is '${!name}'; give a path that starts with /"
done
PREFIX=${PREFIX%/} DESTDIR=${DESTDIR:-}
# shellcheck disable=SC2034
MANIFEST=$PREFIX/share/cotenant/manifest

# The loader knows the libraries in /usr/local/lib only from its cache.
refresh_libraries() {
	[[ -z $DESTDIR && $EUID == 0 && -x /sbin/ldconfig ]] || return 0
	[[ $'\n'$(/sbin/ldconfig -NXv 2>/dev/null) != *$'\n'"$LIBDIR:"* ]] || /sbin/ldconfig
}
