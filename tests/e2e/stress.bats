load common

# bats test_tags=threads
@test "stress runs each of the eight and reports its rate" {
	for stressor in csr crr csw crw msr mrr msw mrw; do
		cotenant stress $stressor -d 100ms --size 1MiB --json |
			jq -e --arg name $stressor '.results[0] | .stressor == $name and
				.working_set_bytes == 1048576 and .seconds >= 0.1 and .operations_per_second > 0'
	done
}

@test "stress sizes itself, also where no cache is reported" {
	taskset -c 0 true || skip "CPU 0 is not allowed"
	cache=$(HWLOC_SYNTHETIC=pu:1 cotenant stress crr -d 1ms --json | jq .results[0].working_set_bytes)
	memory=$(cotenant stress mrr -d 1ms --json | jq .results[0].working_set_bytes)
	((cache >= 256 * 1024 && memory >= 4 * cache))
}

# bats test_tags=threads
@test "stress reports after Ctrl-C" {
	mkfifo progress
	"$COTENANT" stress csw --size 64K --json >result 2>progress &
	read -r _ <progress
	kill -INT $!
	wait $!
	jq -e '.results[0].seconds > 0' result
}

@test "stress refuses what it cannot do" {
	refuses "choose csr, crr" stress fast
	refuses "such as 512K" stress csr --size 8X
	refuses "such as 512K" stress csr --size 0
	refuses "that are free" stress msr --size 900000G
	refuses "not a list of CPUs" stress csr --cpus 1-0
	refuses "CPU 5000 is absent" stress csr --cpus 5000
	HWLOC_SYNTHETIC=pu:2 refuses "at most 2" stress csr --threads 3
}
