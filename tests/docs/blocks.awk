# Writes each sh or console block of a page to FOLDER/LINE.sh, and what a console block shows as
# printed to FOLDER/LINE.shown. A block below "<!-- not run: REASON -->" is left out.
# Usage: awk -v folder=FOLDER -f blocks.awk PAGE

/^```/ {
	language = fenced || excused ? "" : substr($0, 4)
	fenced = !fenced
	stem = sprintf("%s/%04d", folder, FNR)
	if (language == "console")
		printf "" >(stem ".shown")
	next
}

!fenced { excused = /^<!-- not run: .+ -->$/ }

language == "sh" { print >(stem ".sh") }

language == "console" {
	is_command = continued || sub(/^\$ /, "")
	print >(stem (is_command ? ".sh" : ".shown"))
	continued = is_command && /\\$/
}
