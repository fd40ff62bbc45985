# Replays `perf script -F cpu,time,event,trace --ns` of the scheduler's events, and prints how long
# the task `victim` waited for each holder: "PID SECONDS".
function field(name) {
	return match($0, " " name "=[^ ]+") ? substr($0, RSTART + length(name) + 2, RLENGTH - length(name) - 2) : ""
}

{
	cpu = substr($1, 2) + 0
	now = $2 + 0
}

waiting { waited[running[queue] + 0] += now - before }
{ before = now }

$3 ~ /sched_wakeup/ && field("pid") == victim && running[field("target_cpu") + 0] != victim {
	waiting = 1
	queue = field("target_cpu") + 0
}

$3 ~ /sched_migrate_task/ && field("pid") == victim { queue = field("dest_cpu") + 0 }

$3 ~ /sched_switch/ {
	running[cpu] = field("next_pid")
	if (field("prev_pid") == victim) {
		waiting = field("prev_state") ~ /^R/
		queue = cpu
	} else if (running[cpu] == victim) {
		waiting = 0
	}
}

END { for (pid in waited) printf "%d %.9f\n", pid, waited[pid] }
