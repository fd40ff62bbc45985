# Turns one --help into a man page. It needs the variables name, summary, version and date.

function escape(text) {
	gsub(/\\/, "\\e", text)
	gsub(/-/, "\\-", text)
	gsub(/'/, "\\(aq", text)
	sub(/^\./, "\\\\\\&.", text)
	return text
}

# Escapes, and sets `code` in bold.
function prose(text) {
	text = escape(text)
	while (sub(/`/, "\\fB", text))
		sub(/`/, "\\fR", text)
	return text
}

# Escapes, and sets PLACEHOLDERS in italics and options in bold.
function syntax(text) {
	text = escape(text)
	gsub(/[A-Z][A-Z_]*/, "\\fI&\\fR", text)
	gsub(/(\\-)+[a-z][-a-z\\]*/, "\\fB&\\fR", text)
	return text
}

function begin(title) {
	section = title
	print ".SH " title
}

BEGIN {
	printf ".TH %s 1 %s \"%s\"\n.nh\n.ad l\n", toupper(name), date, version
	begin("NAME")
	print escape(name " - " tolower(substr(summary, 1, 1)) substr(summary, 2))
	begin("SYNOPSIS")
	command = name
	gsub(/-/, " ", command)
}

section == "SYNOPSIS" && sub("^(Usage|   or): " command " ?", "") {
	printf "%s.B %s\n%s\n", (NR > 1 ? ".br\n" : ""), command, syntax($0)
	next
}
section == "SYNOPSIS" { begin("DESCRIPTION") }

/^(Commands|Actions|Options):$/ { begin(toupper(substr($0, 1, length($0) - 1))); next }
/^Example:$/ { begin("EXAMPLES"); print ".nf"; next }
/^$/ { new_paragraph = 1; next }

# A row of a table, or prose.
section == "DESCRIPTION" {
	is_row = sub(/^ +/, "") && match($0, /  +/)
	if (is_row)
		printf ".TP\n\\fB%s\\fR\n", escape(substr($0, 1, RSTART - 1))
	else if (new_paragraph || was_row)
		print ".PP"
	print prose(is_row ? substr($0, RSTART + RLENGTH) : $0)
	new_paragraph = 0
	was_row = is_row
}

section == "COMMANDS" || section == "ACTIONS" {
	printf ".TP\n.BR %s (1)\n", escape(name "-" $1)
	sub(/^ *[^ ]+ +/, "")
	print prose($0)
}

# An option's help follows it after a gap, or on a line of its own.
section == "OPTIONS" {
	if (match($0, /^  (-.,|   ) --[^ ]+( [^ ]+)?/)) {
		option = substr($0, 1, RLENGTH)
		$0 = substr($0, RLENGTH + 1)
		sub(/^ +/, "", option)
		print ".TP\n" syntax(option)
	}
	if (sub(/^ +/, ""))
		print prose($0)
}

section == "EXAMPLES" { print escape(substr($0, 3)) }

END {
	print ".fi"
	if (name != "cotenant")
		print ".SH SEE ALSO\n.BR cotenant (1)"
}
