# shellcheck shell=bash
# Completion for cotenant. It reads the program's --help, so it knows no command or option itself.

# Prints the commands or actions that $help lists.
_cotenant_commands() {
	sed -nE '/^(Commands|Actions):/,/^$/ s/^  ([^ ]+).*/\1/p' <<<"$help"
}

# Prints "-o --output VALUE" for each option in $help, less the parts that it lacks.
_cotenant_options() {
	sed -nE '/^Options:/,/^$/ s/^  ((-.),|   ) (--[^ ]+( [^ ]+)?).*/\2 \3/p' <<<"$help"
}

# Offers those of the given words that go on from $word, or from its last comma.
_cotenant_offer() {
	local last=${word##*,}

	readarray -t COMPREPLY < <(compgen -P "${word%"$last"}" -W "$1" -- "$last")
}

# _cotenant_value OPTION: completes its value. Fails if it takes none.
_cotenant_value() {
	local value

	value=$(_cotenant_options | awk -v option="$1" \
		'($1 == option || $2 == option) && $NF !~ /^-/ { print $NF }')
	case $1:$value in
	*:) return 1 ;;
	--learner:*) _cotenant_offer "$(sed -n 's/^The learners are://p' <<<"$help")" ;;
	*:FILE* | *:TRACE | *MODEL | *:DATA | *:CSV) compopt -o default ;;
	*:COMMAND) compopt -o default ;;
	*:[a-z]*) _cotenant_offer "${value//|/ }" ;;
	esac
}

_cotenant() {
	local program=("${1/#\~/$HOME}") word=$2 option=$3 help commands i

	COMPREPLY=()
	for ((i = 1; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] || continue
		if declare -F _command_offset >/dev/null; then
			_command_offset $((i + 1))
		else
			compopt -o default
		fi
		return
	done

	# Only words that a menu lists are passed on, so nothing but the help is ever run.
	i=1
	[[ ${COMP_WORDS[1]} != help || $COMP_CWORD -eq 1 ]] || i=2
	for (( ; ; i++)); do
		help=$("${program[@]}" --help 2>/dev/null) || return
		commands=$(_cotenant_commands)
		[[ $commands && $i -lt $COMP_CWORD ]] || break
		grep -qxFe "${COMP_WORDS[i]}" <<<"$commands" || return
		program+=("${COMP_WORDS[i]}")
	done

	[[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
	if [[ $option == -* ]] && _cotenant_value "$option"; then
		return
	elif [[ $word == -* ]]; then
		_cotenant_offer "$(_cotenant_options | grep -oe '--[^ ]*')"
	elif [[ $commands ]]; then
		_cotenant_offer "$commands"
	elif [[ $help =~ STRESSOR\ is\ ([a-z, ]+)\ or\ ([a-z]+) ]]; then
		_cotenant_offer "${BASH_REMATCH[1]//,/} ${BASH_REMATCH[2]}"
	elif grep -qE '^(Usage|   or): .*(FILE|TRACE|MODEL|DATA|OUTPUT)' <<<"$help"; then
		compopt -o default
	fi
}

complete -F _cotenant cotenant
