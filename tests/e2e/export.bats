#!/usr/bin/env bats
# export, on a trace of format version 1, which every later version must open. Never change that
# file. Its values are made up, to be easy to add by hand:
#
#   interval  web-1: CPU (s), cycles  shop/db: CPU (s)  id 5: CPU (s)  lost (s)
#   1         0.5, 4000               0.25                             0
#   2         1.0, 8000                                 0.000001       0
#   3         1.5, 12000              0.25                             0.005

load common

sample=$BATS_TEST_DIRNAME/../samples/trace-v1.trace

@test "a version 1 trace opens whole" {
	cotenant export "$sample" >got
	diff - got <<-'END'
		time,seconds,phase,id,name,kind,cgroup,uuid,namespace,cpu_seconds,wait_seconds,switches,preemptions,throttled_seconds,io_pressure_seconds,memory_pressure_seconds,work,cycles,instructions,cpi,vcpus,vcpu_cpi,counted,cpus,page-faults,process,wait_p99_seconds,wait_max_seconds,neighbour_wait_seconds,quota_wait_seconds,read_bytes,written_bytes,io_requests,memory_bytes,refaults
		1750000000,1,alone,1,web-1,vm,/machine.slice/web-1.scope,00000000-0000-4000-8000-000000000001,,0.5,0.01,100,10,0.001,0.002,0.003,,4000,2000,2,2,2,1,0-1,7,,,,,,,,,,
		1750000000,1,alone,2,shop/db,pod,/kubepods.slice/db.slice,,shop,0.25,0.02,50,5,,,,4,900,600,1.5,,,0.5,2,0,,,,,,,,,,
		1750000001,1,,1,web-1,vm,/machine.slice/web-1.scope,00000000-0000-4000-8000-000000000001,,1,0.01,100,10,0.001,0.002,0.003,,8000,2000,4,2,4,1,0-1,7,,,,,,,,,,
		1750000001,1,,5,"'=a,""b""",other,,,,0.000001,0,1,0,0,0,0,,,,,,,,3,,,,,,,,,,,
		1750000002,1,,1,web-1,vm,/machine.slice/web-1.scope,00000000-0000-4000-8000-000000000001,,1.5,0.01,100,10,0.001,0.002,0.003,,12000,2000,6,2,6,1,0-1,7,,,,,,,,,,
		1750000002,1,,2,shop/db,pod,/kubepods.slice/db.slice,,shop,0.25,0.02,50,5,,,,4,900,600,1.5,,,0.5,2,0,,,,,,,,,,
	END
	cotenant export "$sample" --vcpus --summary --json |
		jq -e '[.vcpus[] | [.vcpu, .cpu_seconds, .cpi]] == [[0, 1.8, 6], [1, 1.2, 2]]'
}

@test "the summary adds up, and leaves absent what was not measured" {
	cotenant export "$sample" --summary --json >got
	jq -e '[.metric, .host_type, .seconds, .lost_seconds] == ["cpi", "Example CPU", 3, 0.005]' got
	jq -e '[.tenants[] | [.name, .cpu_seconds, .cpi, .throttled_seconds]] ==
		[["web-1", 3, 4, 0.003], ["shop/db", 0.5, 1.5, null], ["=a,\"b\"", 1e-6, null, 0]]' got
}

@test "a wait whose holders were not measured is left over whole" {
	cotenant export "$sample" --waits --summary --json |
		jq -e '[.waits[] | [.name, .holder_id, .holder_kind, .wait_seconds]] ==
			[["web-1", null, "other", 0.03], ["shop/db", null, "other", 0.04]]'
	refuses "only one of --vcpus, --waits" export "$sample" --waits --limits
}

# cpu_seconds EXPECTED OPTION...: of each tenant in the summary.
cpu_seconds() {
	cotenant export "$sample" --summary --json "${@:2}" | jq -e "[.tenants[].cpu_seconds] == $1"
}

@test "export selects by tenant and by time" {
	cpu_seconds '[0.5]' --tenant '/kubepods*'
	cpu_seconds '[2.5]' --tenant 'web-*' --from 1s
	cpu_seconds '[1.5, 0.25]' --from -1s
	cpu_seconds '[0.5, 0.25]' --to 1750000001
	cpu_seconds '[1, 1e-6]' --from 2025-06-15T15:06:41Z --to 2025-06-15T17:06:42+02:00
	TZ=EST5 cpu_seconds '[1.5, 0.25]' --from '2025-06-15 10:06:42'
	refuses "no tenant matches 'mail'" export "$sample" --tenant mail
	refuses "the trace covers 3.0s" export "$sample" --from 1h
	refuses "--from takes a time" export "$sample" --from 5
	refuses "--to takes a time" export "$sample" --to 2025-02-30
}

@test "export says when its output is lost" {
	# shellcheck disable=SC2016
	run -2 sh -c '"$COTENANT" export "$0" >/dev/full' "$sample"
}

@test "what is not a trace, or too new a one, is refused by name" {
	: >empty
	mkdir folder
	mkfifo pipe
	gzip <"$sample" >packed
	sqlite3 other 'CREATE TABLE t (x)'
	for file in empty folder pipe packed other; do
		refuses "$file: not a cotenant trace" export "$file"
	done
	cat "$sample" >newer
	sqlite3 newer 'PRAGMA user_version = 99'
	refuses "format version 99" export newer
}

@test "a damaged trace is refused" {
	head -c 5000 "$sample" >short
	refuses "short: the file is damaged" export short
	for change in 'UPDATE sample SET cycles = 4001 WHERE cycles = 4000' \
		'DELETE FROM vcpu_sample WHERE vcpu = 1' 'DELETE FROM interval WHERE id = 2' \
		'DELETE FROM interval WHERE id = 3' 'DELETE FROM interval WHERE id = 1' \
		'UPDATE property SET key = NULL' 'DROP TABLE cpu'; do
		cat "$sample" >changed
		sqlite3 changed "$change"
		refuses "changed: the file is damaged" export changed --summary
	done
}
