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
	rows '5,,cycles:k' '30,,cycles:u' '10,,instructions:u' '31,,cpu_cycles:u' '32,,cycles:u'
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
	for event in Cycles:u CYCLES:u cpu-cycles:u $'cycles:u\xc2\xa0'; do
		rows "${first[@]}" "2.000000000,9,,$event" '2.000000000,3,,instructions:u'
		[[ ! -s said && $(column cpi) == '2 3' ]]
	done
	for event in cylces:u cpu_cycles:u cycles; do
		printf '%s\n' "${first[@]}" "2.000000000,9,,$event" >bad.csv
		refuses "bad.csv:3: the first interval has no row of '$event'" import bad.csv -o bad
	done
	printf '%s\n' 1.000000000,6,,cycles,web,5,100.00,, 2.000000000,6,,cycles,Web,5,100.00,, >bad.csv
	refuses "no row of 'cycles' in Web" import bad.csv -o bad
	printf '%s\n' CPU0,6,,cycles CPU1,6,,cycles CPU2,6,,cycles:u >cpus.csv
	printf '%s\n' 6,,cycles,{a,b},5,100.00,, 6,,cylces,c,5,100.00,, >cgroups.csv
	printf '%s\n' 6,,cycles 6,,cycles 6,,cylces >runs.csv
	for file in cpus.csv cgroups.csv runs.csv; do
		refuses "$file:3: only this row has" import "$file" -o bad
	done
	rows CPU0,6,,cycles CPU1,6,,cycles CPU0,7,,unc_m_clockticks
	grep "perf.csv:3: only this row has 'unc_m_clockticks', and 2 have 'cycles'" said
	rows 6,,cycles 7,,cpu-cycles
	[[ $(column cycles) == '6 7' ]]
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

@test "colours leave the start and the counts alone, and an unreadable start is refused" {
	TZ=UTC rows $'\e[1;32m# started on Fri Jan  2 00:00:00 1970\e[0m' $'1.000000000,\e[31m6\e[m,,cycles'
	[[ $(column time) == 86400 && $(column cycles) == 6 ]]
	printf '%s\n' '# started on 02/01/2026' 1.000000000,6,,cycles >bad.csv
	refuses "bad.csv:1: expected a date" import bad.csv -o bad
}

@test "an event is known with its PMU's name, unless that is a device" {
	for form in 'software/%s/' 'software/%s/u' '%s [software]' '%s:uX [software]'; do
		rows "250.00,msec,${form/\%s/task-clock}" "7,,${form/\%s/cs}" \
			3000000000,ns,tool/duration_time/ 5,,arm_dsu_0/cycles/
		totals '.[0] | .cpu_seconds == 0.25 and .switches == 7 and .cycles == null'
		[[ $(column seconds) == 3 ]]
	done
}

@test "the new label of CPUs utilized gives a run's length" {
	rows '3000.00,msec,task-clock,3000000000,100.00,1.5,CPUs  CPUs_utilized'
	[[ $(column seconds) == 2 ]]
	rows '{"counter-value" : "3000.000000", "unit" : "msec", "event" : "task-clock", "metric-value" : "1.500000", "metric-unit" : "CPUs  CPUs_utilized"}'
	[[ $(column seconds) == 2 ]]
}

@test "a further event is scaled back to its kind of core, alone or not, and so is each thread" {
	# A quarter of the time was spent on the small cores.
	rows 400,,cpu_atom/{cycles,r01}/,25,25.00,, 800,,cpu_core/{cycles,r01,r02}/,75,75.00,, \
		800,,cpu_core/r03/,15,15.00,,
	totals '.[0] | [.cycles, ."cpu_atom/r01/", ."cpu_core/r01/", ."cpu_core/r02/", ."cpu_core/r03/"] ==
		[700, 100, 600, 600, 600]'
	rows a-7,400,,cpu_atom/cycles/,25,25.00,, b-8,20,,cpu_atom/cycles/,5,50.00,, \
		a-7,800,,cpu_core/cycles/,75,75.00,, b-8,40,,cpu_core/cycles/,5,50.00,,
	totals '.[0].cycles == 730'
	rows 400,,cpu_atom/cycles/{u,k},25,25.00,, 800,,cpu_core/cycles/{u,k},75,75.00,,
	totals '.[0].cycles == 1400'
}

@test "counters that stand still give no CPI" {
	rows 1.000000000,{'500.00,msec,task-clock','600,,cycles','200,,instructions'} \
		2.000000000,{'500.00,msec,task-clock','800000000,,cycles','400000000,,instructions'}
	[[ $(column cpi) == '- 2' && $(column cpu_seconds) == '0.5 0.5' ]]
	grep 'stood still in 1 of' said
	rows 800000000,,cycles,500000000,100.00,, 3,,instructions,500000000,100.00,,
	[[ $(column cpi) == - ]]
	rows 500.00,msec,task-clock 600,,cycles:k 200,,instructions:k
	[[ $(column cpi) == 3 ]]
}

@test "a VM's CPI is its guest's, and a neighbour without a guest keeps its own" {
	rows {'50,,cycles','10,,instructions','90,,cycles:G','60,,instructions:G'},vm,5,100.00,, \
		{'40,,cycles','10,,instructions','0,,cycles:G','0,,instructions:G'},db,5,100.00,,
	totals 'map(.cpi) == [1.5, 4] and .[0].cycles == 90 and .[0]."plain-cycles" == 50'
	rows 50,,cycles 10,,instructions 140,,cycles:GH 70,,instructions:GH
	totals '.[0].cpi == 2'
	rows 50,,cycles:H 10,,instructions:H {'30,,cycles','10,,instructions'}:uG 10,,{cycles,instructions}:kG
	totals '.[0].cpi == 2'
}

# counted TRACE MODIFIERS...: 30 intervals at a CPI of 2.
counted() {
	local second modifiers

	for second in {1..30}; do
		for modifiers in "${@:2}"; do
			printf '%s\n' "$second.000000000,"{'200,,cycles','100,,instructions'}"$modifiers"
		done
	done | cotenant import - -o "$1" --force
}

@test "costs are compared only if they count the same modes" {
	counted all ''
	for modifiers in :u :k :G :H :uG; do
		counted some "$modifiers"
		refuses "and the baseline's 'all'" check some --baseline all
	done
	counted some :u
	for command in blame 'report -o page.html' top; do
		# shellcheck disable=SC2086 # A command and its options.
		refuses "the modes 'all' and the baseline's 'user'" $command all --baseline some
	done
	counted precise :upp
	cotenant check precise --baseline some
	counted both :u :k
	cotenant check both --baseline all
}

@test "the sibling cgroups of a pod are one tenant" {
	local pod=system.slice/containerd.service/kubepods-pod6f1d2c3b_0a9e_4d7c_8b5a_112233445566.slice
	printf "%s,,%s,$pod:cri-containerd:%064d,%s,100.00,,\n" \
		5000 cycles 1 1000 1000 instructions 1 1000 4000 cycles 2 1000 2000 instructions 2 1000 \
		'<not counted>' cycles 3 0 '<not counted>' instructions 3 0 | cotenant import - -o pod
	cotenant export pod --summary --json | jq -e --arg cgroup "/$pod" \
		'.tenants | map([.name, .kind, .cgroup, .cpi]) == [["pod 6f1d2c3b", "pod", $cgroup, 3]]'
}

@test "a profile is a baseline only for the modes that it counts" {
	printf '%s\n' workload,metric,cost_alone,vcs_mrw,vci_mrw perf,cpi,1,0.1,0.1 >profiles.csv
	cotenant profiles merge profiles.csv --store store.db
	counted all ''
	counted some :u
	cotenant blame all --store store.db --json | tee /dev/stderr | grep '"profile"'
	counted guest :G
	cotenant blame guest --store store.db --json | grep '"profile"'
	cotenant blame some --store store.db --json >verdicts
	run ! grep '"profile"' verdicts
	refuses "for the metric cpi:user" features some --store store.db
}

@test "bad input is refused by file and line, and the old trace stays" {
	rows '1.000000000,6,,cycles'
	cp trace before
	printf '%s\n' 1.000000000,6,,cycles 2.000000000,six,,cycles >bad.csv
	refuses "bad.csv:2: " import bad.csv -o trace --force
	printf '%s\n' 6,,cycles,5,100.00,, n/a,,instructions,5,100.00,, >bad.csv
	refuses "bad.csv:2: expected a plain count" import bad.csv -o trace --force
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
