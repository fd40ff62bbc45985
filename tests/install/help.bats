#!/usr/bin/env bats
# The man pages, and completion as an interactive bash does it.

load common

setup_file() {
	export prefix=""
	install_build
}

teardown_file() {
	rm -r "$prefix"
}

# The text of a page, without bold and underlining.
page() {
	mandoc -T ascii -O width=200 "$prefix/share/man/man1/$1.1" | sed 's/.\x08//g'
}

# completes TYPED LINE: a tab after TYPED makes it LINE. Ctrl-A goes to the line's start.
completes() {
	local line

	line=$(printf '%s\n%s\t\001cat <<END\026\n\005$\026\nEND\n' "$loading" "$1" |
		PATH=$prefix/bin:$PATH INPUTRC=/dev/null HISTFILE='' bash --norc -i 2>terminal)
	echo "$line"
	[[ $line == "$2\$" ]]
}

@test "mandoc finds no fault" {
	mandoc -T lint -W warning "$prefix"/share/man/man1/*
}

@test "every command and action has a page with all the words of its help" {
	for command in '' $(sed -n 's/^\s*X(\([a-z]*\),.*/\1/p' "$ROOT/user/cli/commands.h") \
		config-tune profiles-merge; do
		# shellcheck disable=SC2086
		cotenant ${command/-/ } --help | sed -E 's/^(Usage|   or|[A-Za-z]+):( cot|$)/\2/' |
			tr -d '`' | grep -o '[^ ]*' | sort -u >help
		page "cotenant${command:+-$command}" | sed -E 's/^ *cotenant-([a-z]+-)?([a-z]+)\(1\)$/\2/' |
			grep -o '[^ ]*' | sort -u >paged
		[[ -s help ]]
		diff <(comm -23 help paged) /dev/null
	done
	page cotenant | grep "cotenant $VERSION"
}

@test "commands, options, choices and files are completed, with and without bash-completion" {
	touch 'my host.trace'
	for loading in 'source /usr/share/bash-completion/bash_completion' \
		"source '$prefix/share/bash-completion/completions/cotenant'"; do
		export XDG_DATA_DIRS=$prefix/share
		completes 'cotenant expo' 'cotenant export '
		completes 'cotenant help config sa' 'cotenant help config sample '
		completes 'cotenant config sa' 'cotenant config sample '
		completes 'cotenant profiles merge --sto' 'cotenant profiles merge --store '
		completes 'cotenant config sample --strategy pa' 'cotenant config sample --strategy pair-wise '
		completes 'cotenant export --format=j' 'cotenant export --format=json '
		completes 'cotenant eval --learner cart,bag' 'cotenant eval --learner cart,bagging '
		completes 'cotenant stress mrw' 'cotenant stress mrw '
		completes 'cotenant export --summary my' 'cotenant export --summary my\ host.trace '
		completes 'cotenant record -o my\ h' 'cotenant record -o my\ host.trace '
		completes 'cotenant record -d my' 'cotenant record -d my'
		completes 'cotenant record -- cat my' 'cotenant record -- cat my\ host.trace '
	done
}
