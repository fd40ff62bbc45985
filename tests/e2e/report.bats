#!/usr/bin/env bats
# report, for a model and for a trace.

load common

# The text of what the XPath selects in page.html, which has to be well-formed.
text_at() {
	xmllint --xpath "$1//text()" page.html | paste -sd ' '
}

tile() {
	text_at "//div[dt='$1']/dd"
}

# The model is pd = vcs_a / 2. Of the unseen pairs, the first is 10 points worse than that, the
# second 2 points better, and the last was not measured.
pairs() {
	printf '%s\n' vcs_a,vci_a,pd 0.2,1,0.1 0.4,1,0.2 0.6,1,0.3 0.8,1,0.4 |
		cotenant train - -o model.json --learner linear
	printf '%s\n' victim,aggressor,vcs_a,vci_a,pd \
		db,zip,0.4,1,0.3 db,web,0.4,1,0.18 web,zip,0.8,1,0.4 web,db,0.8,1, >unseen.csv
}

# perf_trace NAME CYCLES: a minute with 1e9 instructions a second, in NAME.trace.
perf_trace() {
	for second in {1..60}; do
		printf '%s\n' "$second.0,$2,,cycles" "$second.0,1000000000,,instructions"
	done >perf.csv
	cotenant import perf.csv -o "$1.trace" --force --name db
}

@test "a model's page has its errors, in all and for each workload" {
	pairs
	cotenant report model.json unseen.csv -o page.html
	[[ $(tile Rows) == 3 && $(tile MAE) == "4.00 pp" ]]
	[[ $(text_at "//*[@id='misses']//tr[2]") == "line 2: db beside zip 30.0% 20.0% -10.00 pp" ]]
	[[ $(text_at "//*[@id='victim']//tr[2]") == "db 2 24.0% -4.00 pp 6.00 pp" ]]
	[[ $(text_at "//*[@id='aggressor']//tr[2]") == "zip 2 35.0% -5.00 pp 5.00 pp" ]]
	[[ $(text_at "//*[@id='importance']//tr[2]") == "vcs_a 100.0%" ]]
	grep -F 'lack of a target: 1' page.html
}

@test "a large table gives a small page that keeps the worst row" {
	printf '%s\n' x,y 1,2 2,4 3,6 | cotenant train - -o model.json --learner linear
	awk 'BEGIN { print "x,y"; for (x = 1; x <= 20000; x++) print x "," 2 * x * (x != 777) }' >big.csv
	cotenant report model.json big.csv -o page.html
	(($(wc -c <page.html) < 300000))
	grep -F 'line 778; actual 0, predicted 1554' page.html
}

@test "targets over several decades get logarithmic scales" {
	printf '%s\n' x,y 2,2 10,10 100,100 900,900 >data.csv
	cotenant train data.csv -o model.json --learner linear
	cotenant report model.json data.csv -o page.html
	grep -F "<circle cx='33.33%' cy='66.67%' r='4'><title>line 3;" page.html
}

@test "names stay text, and the page needs nothing else" {
	printf '%s\n' $'victim,aggressor,vcs_<b>,vci_a,pd' \
		$'<script>\',&\e\uffff,'{1,2,3},1,0.1 a,b,9,1,0.5 >'<i>.csv'
	cotenant train '<i>.csv' -o '<u>.json' --learner linear
	cotenant report '<u>.json' '<i>.csv' -o page.html
	xmllint --noout page.html
	run -1 grep -E '<script|<u>|<i>\.|_<b>|src=|http:|https:|url\(' page.html
}

@test "a trace's page compares with a baseline, and shows the unmeasured as unknown" {
	perf_trace alone 2000000000
	perf_trace shared 3000000000
	cotenant report shared.trace --baseline alone.trace --from 20s -o page.html
	[[ $(tile Intervals) == 40 ]]
	[[ $(text_at "//*[@id='tenants']//tr[2]") == db*" - - - 50.0% trace no clear culprit" ]]
	[[ $(text_at "//figcaption/b") == "Degradation CPI" ]]
}

@test "a mistake destroys neither an input nor the last page" {
	pairs
	perf_trace host 2000000000
	echo old >page.html
	cut -d, -f1-4 unseen.csv >blind.csv
	refuses "is an input" report host.trace -o ./host.trace
	refuses "is an input" report model.json unseen.csv -o unseen.csv
	refuses "'pd'" report model.json blind.csv -o page.html
	refuses "name a table" report model.json -o page.html
	refuses "not a cotenant trace" report unseen.csv -o page.html
	refuses "no tenant matches" report host.trace --tenant nobody -o page.html
	refuses "are for one trace" report model.json unseen.csv --from 5s -o page.html
	[[ $(cat page.html*) == old ]]
}
