# shellcheck shell=bash
# What the tests of a guest share. A file boots one machine, in setup_file, and its tests judge
# the files that the scenarios left.

# boot 'SCENARIO...' [QEMU_OPTION]...
boot() {
	cd "$BATS_FILE_TMPDIR" && "$BATS_TEST_DIRNAME/../../tools/guest/boot" "$GUEST" "$@"
}

# Enters a scenario's folder, and fails unless it ran to its end.
scenario() {
	cd "$BATS_FILE_TMPDIR/$1" || return
	[[ $(<status) == 0 ]] || {
		tail -n 20 log messages 2>/dev/null || true
		return 1
	}
}

# total CGROUP KEY: from the summary of the scenario's recording.
total() {
	jq --arg cgroup "$1" ".tenants[] | select(.cgroup == \$cgroup) | $2" summary.json
}

# near LABEL MEASURED EXPECTED PERCENT: also shows the error, for docs/evidence/verification.md.
near() {
	local error

	error=$(jq -n "($2 / $3 - 1) * 100")
	LC_ALL=C printf '#   %s: %.6g for %.6g (%+.2f%%)\n' "$1" "$2" "$3" "$error" >&3
	jq -en "$error | fabs <= $4"
}

# loops_are_counted KEY FACTOR PERCENT: each of two_loops counted FACTOR times its length.
loops_are_counted() {
	near "${1#.} of /short" "$(total /short "$1")" "$(($2 * 1000000000))" "$3"
	near "${1#.} of /long" "$(total /long "$1")" "$(($2 * 2000000000))" "$3"
}

# loops_have_cpi CPI PERCENT: the percentage is for the counts. With -icount shift=N, an
# instruction takes 2^N ns, and the emulated clock runs at 1 GHz.
loops_have_cpi() {
	jq -e '.metric == "cpi"' summary.json
	loops_are_counted .instructions 1 "$2"
	loops_are_counted .cycles "$1" "$2"
	near "CPI of /short" "$(total /short .cpi)" "$1" 0.1
	near "CPI of /long" "$(total /long .cpi)" "$1" 0.1
}

loops_have_time_but_no_counts() {
	jq -e '.metric == null' summary.json
	jq -e '.samples | all(.cycles == null and .instructions == null and .cpi == null)' \
		intervals.json
	[[ $(total /short '.cpu_seconds > 0') == true && $(total /long '.cpu_seconds > 0') == true ]]
}

# doctor_finds CHECK STATUS PART: and says that the host can be watched.
doctor_finds() {
	jq -e '.can_watch' doctor.json
	jq --arg check "$1" '.checks[] | select(.check == $check)' doctor.json >finding
	cat finding
	jq -e --arg status "$2" --arg part "$3" '.status == $status and
		(.detail | contains($part)) and (.status == "ok" or .remedy)' finding
}
