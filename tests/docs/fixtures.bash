# shellcheck shell=bash
# The files and tenants that examples name without making them. fixture:NAME runs once for a page,
# before the first block that has the word NAME, unless that block writes it with -o or >.

declare -A provided

provide_fixtures() {
	local word previous=

	for word in $(sed 's/>/ -o /g' "$1" | tr -c '[:alnum:]./_-' ' '); do
		if [[ ! ${provided[$word]:-} && $previous != -o && ! -e $word ]] &&
			declare -F "fixture:$word" >/dev/null; then
			"fixture:$word"
		fi
		provided[$word]=yes previous=$word
	done
}

# service NAME: it works for a tenth of the time on the last CPU, and counts that in /run/NAME/requests.
service() {
	local cgroup cpu

	cgroup=$(findmnt -nf -t cgroup2 -o TARGET)/$1.service
	cpu=$(awk -F '[-,\t]' '/^Cpus_allowed_list/ { print $NF }' /proc/self/status)
	mkdir "$cgroup" "/run/$1"
	(
		echo "$BASHPID" >"$cgroup/cgroup.procs"
		# shellcheck disable=SC2016 # For Perl.
		exec taskset -c "$cpu" perl -e '$| = 1;
			for (;;) { for (1 .. 10000) {} print ++$n, "\n"; select $_, $_, $_, 0.002 }'
	) >"/run/$1/requests" &
	until [[ -s /run/$1/requests ]]; do sleep 0.01; done
}

fixture:web-1() { service web-1; }

# counted TRACE AGGRESSION: half an hour with CPI. batch-1 runs for two minutes in every four, and
# then raises the others' CPI by that share.
counted() {
	awk -v aggression="$2" 'function row(tenant, cpus, cpi) {
			printf "%d.0,%.0f,,cycles,%s.service,1,100.00,,\n", t, cpus * 2e10, tenant
			printf "%d.0,%.0f,,instructions,%s.service,1,100.00,,\n", t, cpus * 2e10 / cpi, tenant
			printf "%d.0,%.2f,msec,task-clock,%s.service,1,100.00,,\n", t, cpus * 1e4, tenant
		}
		BEGIN {
			for (t = 10; t <= 1800; t += 10) {
				busy = t % 240 >= 120
				row("web-1", 1, 1 + busy * aggression + rand() / 50)
				row("db-1", 1, 2 + busy * aggression + rand() / 50)
				row("batch-1", busy ? 2 : 0.001, 1 + rand() / 50)
			}
		}' | "$COTENANT" import - -o "$1"
}

fixture:host.trace() { counted host.trace 0.3; }
fixture:busy.trace() { counted busy.trace 0.3; }
fixture:quiet.trace() { counted quiet.trace 0; }

# A model and its profiles, without conditions, so that they suit any host and trace.
fixture:model.json() {
	printf '%s\n' workload,vcs_x,vci_x web-1,0.3,0.1 db-1,0.15,0.2 batch-1,0.05,0.9 >/tmp/profiles
	printf '%s\n' victim,aggressor,pd web-1,db-1,0.06 web-1,batch-1,0.3 db-1,web-1,0.02 \
		db-1,batch-1,0.15 batch-1,web-1,0.01 batch-1,db-1,0.01 >/tmp/pairs
	"$COTENANT" profiles merge /tmp/{profiles,pairs}
	"$COTENANT" features | "$COTENANT" train - -o model.json --learner interaction
}

# The page's sample.csv, with a made-up time for each row.
fixture:runs.csv() {
	awk -F , '{ print $0 "," (NR == 1 ? "seconds" : 1 + $1 + NR / 100) }' sample.csv >runs.csv
}

# benchmark FILE STEPS
benchmark() {
	mkdir -p "$(dirname "$1")"
	printf '#!/bin/sh\nexec awk "BEGIN { while (i++ < %d); }"\n' "$2" >"$1"
	chmod +x "$1"
}

# Far enough apart for a verdict on the noisiest host.
fixture:base/bench() { benchmark base/bench 200000; }
fixture:head/bench() { benchmark head/bench 1; }
