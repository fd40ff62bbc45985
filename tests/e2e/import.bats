#!/usr/bin/env bats
# import, on rows in perf's layouts whose totals are worked out by hand, and on perf itself.

load common

# rows LINE...: imports them, and keeps what was said in the file "said".
rows() {
	printf '%s\n' "$@" >perf.csv
	cotenant import perf.csv -o trace --force 2>said
}

# totals FILTER: holds for the summary's array of tenants.
totals() {
	cotenant export trace --summary --json | tee /dev/stderr | jq -e ".tenants | $1"
}

# column NAME: its value in each sample, on one line.
column() {
	cotenant export trace | awk -F , -v name="$1" '
		NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) at = i; next }
		{ printf "%s%s", gap, $at == "" ? "-" : $at; gap = " " }'
}

@test "intervals start at the header's time, under one default name" {
	export TZ=UTC
	rows '# started on Fri Jan  2 00:00:00 1970' '' \
		'1.000000000,300,,cpu-cycles:u' '1.000000000,100,,instructions:u' \
		'1.500000000,100,,cpu-cycles:u' '1.500000000,100,,instructions:u'
	[[ ! -s said && $(column time) == '86400 86401' && $(column seconds) == '1 0.5' ]]
	totals '.[0] | .name == "perf" and .cpi == 2 and .cpu_seconds == null'
	cotenant import - -o trace --force --name web < <(cat perf.csv)
	totals '.[0].name == "web"'
}

@test "CPUs are summed, cgroups are tenants, and an idle one has no sample" {
	rows '1.000000000;CPU0;10;;cycles;system.slice/db.service;5;100,00;;' \
		'1.000000000;CPU1;20;;cycles;system.slice/db.service;5;100,00;;' \
		'1.000000000;CPU0;<not counted>;;cycles;web;0;100,00;;' \
		'1.000000000;CPU1;7;;cycles;web;5;50,00;;' \
		'2.000000000;CPU0;1;;cycles;system.slice/db.service;5;100,00;;' \
		'2.000000000;CPU1;2;;cycles;system.slice/db.service;5;100,00;;' \
		'2.000000000;CPU0;<not counted>;;cycles;web;0;100,00;;' \
		'2.000000000;CPU1;<not counted>;;cycles;web;0;100,00;;'
	[[ $(column cycles) == '30 7 3' && $(column counted) == '1 0.5 1' ]]
	totals 'map(.cgroup) == ["/system.slice/db.service", "/web"] and .[0].kind == "service"'
	refuses "2 cgroups" import perf.csv -o trace --force --name one
}

@test "what was not counted or supported is absent, never zero" {
	rows '1.000000000,8,,cycles,5,100.00,,' '1.000000000,<not counted>,,instructions,0,0.00,,' \
		'1.000000000,<not supported>,,cs,0,100.00,,' \
		'2.000000000,8,,cycles,5,100.00,,' '2.000000000,4,,instructions,5,100.00,,' \
		'2.000000000,<not supported>,,cs,0,100.00,,'
	[[ $(column cpi) == '- 2' && $(column switches) == '- -' ]]
	grep 'no counter in 1 of' said
	totals '.[0] | .cpi == 2 and .cycles == 8 and .instructions == 4 and .switches == null'
	echo '<not supported>,,cycles,0,100.00,,' >perf.csv
	refuses "count task-clock" import perf.csv -o trace --force
}

@test "the summary's CPI is that of the intervals that have both counts" {
	rows '1.000000000,6,,cycles' '1.000000000,1,,instructions' \
		'2.000000000,<not counted>,,cycles' '2.000000000,50,,instructions' \
		'3.000000000,70,,cycles' '3.000000000,<not counted>,,instructions' \
		'4.000000000,3,,cycles' '4.000000000,2,,instructions'
	totals '.[0] | .cpi == 3 and .cycles == 9 and .instructions == 3'
	rows '1.000000000,6,,cycles' '2.000000000,3,,cycles'
	totals '.[0] | .cpi == null and .cycles == 9'
	rows {1,2,3}.000000000,{'5000000000000000000,,cycles','1,,instructions'}
	totals '.[0] | .cpi == null and .cycles == null and .instructions == 3'
}

@test "kinds of core add up, and a task that moves between them is not counted twice" {
	rows '600,,cpu_core/cycles/,80,100.00,,' '200,,cpu_atom/cycles/,40,100.00,,' \
		'400,,cpu_core/instructions/,80,100.00,,' '<not counted>,,cpu_atom/instructions/,0,0.00,,'
	totals '.[0] | .cycles == 800 and .instructions == 400'
	# Before perf's scaling these were 750 and 150.
	rows '1000,,cpu_core/cycles:u/,75,75.00,,' '600,,cpu_atom/cycles:u/,25,25.00,,'
	totals '.[0] | .cycles == 900 and .counted == 1'
}

@test "cycles and instructions are paired by modifiers, and none is counted twice" {
	rows '5,,cycles:k' '30,,cycles:u' '10,,instructions:u' '31,,cpu-cycles:u' '32,,cycles:u'
	totals '.[0].cpi == 3'
	grep 'perf.csv:5: an event is counted twice' said
	rows '10,,cycles:k' '30,,cycles:u' '10,,instructions:u' '10,,instructions:k'
	totals '.[0].cpi == 2'
	rows '10,,cycles:k' '10,,instructions:u'
	grep 'different modifiers' said
}

@test "further events are kept up to the limit, and the rest are named" {
	rows '1,,cycles' '2.50,Joules,power/energy-pkg/' 3,,r0{1..7}
	[[ $(column r06) == 3 ]]
	grep 'left out power/energy-pkg/' said
	grep 'left out r07' said
}

@test "derived metrics, summaries and the command's own output add nothing" {
	rows 'warming up' '1.000000000,6,,cycles,5,100.00,,' '1.000000000,,,,,0.5,stalled cycles' \
		'         summary,6,,cycles,5,100.00,,' '6,,cycles,5,100.00,,'
	[[ $(column cycles) == 6 ]]
	grep 'perf.csv:1: skipped a line' said
}

@test "appended runs follow each other" {
	rows '6,,cycles' '2000000000,ns,duration_time' '7,,cycles' '3000000000,ns,duration_time'
	[[ $(column cycles) == '6 7' && $(column seconds) == '2 3' ]]
	rows '1.000000000,1,,cycles' '2.000000000,2,,cycles' '1.000000000,3,,cycles'
	[[ $(column time) == '0 1 2' ]]
	rows '500.00,msec,task-clock,500000000,100.00,0.250,CPUs utilized'
	[[ $(column seconds) == 2 ]]
	grep 'length is a guess' said
}

@test "a file that is cut short loses only its last interval" {
	printf '%s.000000000,%s,,%s\n' 1 6 cycles 1 3 instructions 2 6 cycles 2 3 instructions >whole
	for bytes in 3 13 15 20 28; do
		head -c "-$bytes" whole >perf.csv
		cotenant import perf.csv -o trace --force 2>said
		grep 'ends within an interval' said
		[[ $(column cpi) == 2 ]]
	done
}

@test "a spreadsheet's copy reads the same, or is refused if it respelled the numbers" {
	rows $'\xef\xbb\xbf"1,5";"6";"";"cycles";"5";"100"\r' $';;;;;\r' $'1,5;3;;instructions ;5;100\r'
	[[ ! -s said && $(column cpi) == 2 && $(column seconds) == 1.5 ]]
	for row in '1.234;;cycles' '6;;cycles;5.0;1.0E+02' ';;cycles'; do
		printf '1.000000000;%s\n' '3;;instructions' "$row" >bad.csv
		refuses "bad.csv:2: expected a plain count" import bad.csv -o trace --force
	done
	echo '6,,cycles,web,"41,366,498",100.00,,' >bad.csv
	refuses "unedited file" import bad.csv -o trace --force
}

@test "an event that one row spells otherwise is the same event, or is refused" {
	local first=('1.000000000,6,,cycles:u' '1.000000000,3,,instructions:u')
	for event in Cycles:u CYCLES:u $'cycles:u\xc2\xa0'; do
		rows "${first[@]}" "2.000000000,9,,$event" '2.000000000,3,,instructions:u'
		[[ ! -s said && $(column cpi) == '2 3' ]]
	done
	for event in cylces:u cpu-cycles:u cycles; do
		printf '%s\n' "${first[@]}" "2.000000000,9,,$event" >bad.csv
		refuses "bad.csv:3: the first interval has no row of '$event'" import bad.csv -o bad
	done
	printf '%s\n' 1.000000000,6,,cycles,web,5,100.00,, 2.000000000,6,,cycles,Web,5,100.00,, >bad.csv
	refuses "no row of 'cycles' in Web" import bad.csv -o bad
	rows CPU0,6,,cycles CPU1,6,,cycles CPU2,6,,cylces
	grep "perf.csv:3: only this row has 'cylces', and 2 have 'cycles'" said
	rows '1,,cycles:h' '2,,cycles:H'
	[[ $(column cycles) == 1 && $(column cycles:H) == 2 ]]
	rows 1.000000000,a-7,6,,cycles 2.000000000,b-8,5,,cycles
	[[ $(column cycles) == '6 5' ]]
}

@test "blanks of any kind leave a guessed run length alone, and the guess names its source" {
	for metric in $'0.250,CPUs\xc2\xa0utilized' $'0.250\xe2\x80\xaf, CPUs utilized'; do
		rows "500.00,msec,task-clock,500000000,100.00,$metric"
		[[ $(column seconds) == 2 ]]
		grep 'a guess from CPUs utilized' said
	done
	rows '500.00,msec,task-clock,500000000,100.00,0.250,CPUs used'
	grep "a guess from the counters' run time" said
}

@test "bad input is refused by file and line, and the old trace stays" {
	rows '1.000000000,6,,cycles'
	cp trace before
	printf '%s\n' 1.000000000,6,,cycles 2.000000000,six,,cycles >bad.csv
	refuses "bad.csv:2: " import bad.csv -o trace --force
	echo 18446744073709551615,,cycles >bad.csv
	refuses "bad.csv:1: the count is past" import bad.csv -o trace --force
	printf '\n Performance counter stats for ls:\n' >bad.csv
	refuses "run it with -x" import bad.csv -o trace --force
	refuses "no line holds a count" import /dev/null -o trace --force
	refuses "add --force" import perf.csv -o trace
	refuses "this is the input" import perf.csv -o perf.csv
	cmp trace before
	[[ $(echo trace*) == trace ]]
}

@test "what the installed perf writes has its CPU time" {
	export LC_ALL=C
	perf stat -e task-clock true || skip "no perf, or no right to count"
	for options in '-x,' '-x, -r 2' '-x, -I 20' '-j' '-j -I 20'; do
		# shellcheck disable=SC2086 # Several options.
		perf stat $options -e task-clock,cycles -o perf.out sleep 0.03 || continue
		cotenant import perf.out -o trace --force
		ms=$(grep -oP '[\d.]+(?=,msec,|", "unit" : "msec")' perf.out | jq -s add)
		[[ $ms != null ]] || skip "this perf does not count in msec"
		totals ".[0].cpu_seconds * 1000 - $ms | fabs < 0.001"
	done
}
