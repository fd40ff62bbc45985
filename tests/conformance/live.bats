#!/usr/bin/env bats
# Whole experiments on running services and QEMU guests. No test depends on how large a degradation
# is, except that of a bystander whose CPU is taken.
# shellcheck disable=SC2154 # From running_tenants.bash.

load ../e2e/common
load ../e2e/running_tenants

QUICK=(--sharing cpu -d 1ms --allow-stress)
HEEDLESS=("${QUICK[@]}" --bystander-limit 100000%) # Other tests may be running.

# boot NAME BYTES: the VM NAME-$$, which counts its work in the file of that name.
boot() {
	clang --target=i386-elf -c "-DBYTES=$2" "$BATS_TEST_DIRNAME/walker.S" -o "$1.o"
	ld.lld -N -Ttext=0x100000 "$1.o" -o "$1.elf"
	reside "machine-qemu\\x2d9$$\\x2d$1\\x2d$$.scope" qemu-system-x86_64 -accel tcg -m 32 \
		-name "guest=$1-$$,debug-threads=on" -nodefaults -display none -kernel "$1.elf" \
		-debugcon "file:$1-$$"
	eventually test -s "$1-$$"
}

needs_a_second_cpu() {
	(($(nproc) > 1)) || skip "one CPU leaves the stressors no place apart"
}

@test "QEMU guests go from profile through corun and train to place, and are never moved" {
	make_top
	needs_a_second_cpu
	for guest in small:0x10000 medium:0x100000 large:0x1000000; do
		name=${guest%:*}
		boot "$name" "${guest#*:}"
		cotenant profile "$name" --tenant "$name-$$" --work-file {} "${HEEDLESS[@]}" \
			-o "$name.trace" --json |
			jq -e '.cost_alone > 0 and (.probes | length == 16 and all(.degradation))'
		kill -STOP "${residents[-1]}" # Out of the next one's way.
	done
	kill -CONT "${residents[@]}"
	cotenant corun --tenant={small,medium,large}-$$ --work-file {} "${HEEDLESS[@]}" \
		--allow-pause -o pairs.trace --json | jq -e '.pairs | length == 6'
	cotenant features >table.csv
	cotenant features ./*.trace | cmp - table.csv
	cotenant train table.csv -o model --learner interaction
	printf '%s\n' workload {small,medium,large}-$$ >workloads.csv
	printf '%s\n' host,cpus h{1,2},2 >hosts.csv
	cotenant place model --workloads workloads.csv --hosts hosts.csv --json |
		jq -e '.workloads | length == 3 and (map(.host) | unique | length == 2)'
	for vm in "${residents[@]}"; do
		grep -x "Cpus_allowed_list:.$cpu" "/proc/$vm/status"
		grep "^0::/${top##*/}/machine-qemu" "/proc/$vm/cgroup"
	done
}

@test "a bystander that loses its CPU stops the experiment, and nothing is saved" {
	make_top
	serve web
	serve db
	# Two that took turns become three: by +50%, unless something else runs there too.
	refuses "the bystander" profile web --tenant "web-$$" --work-file {} --sharing cpu \
		--allow-stress --bystander-limit 5%
	[[ $(sqlite3 "$COTENANT_STORE" 'SELECT count(*) FROM profiles') == 0 ]]
}

# history TENANT:CPI...: a trace in which each goes from a CPI of 1 to that.
history() {
	for second in {1..140}; do
		for tenant; do
			cpi=$((second > 80 ? ${tenant#*:} : 1))
			printf "$second.000000000,%d,,%s,${tenant%:*},1000000000,100.00,,\\n" \
				$((cpi * 10 ** 9)) cycles $((10 ** 9)) instructions
		done
	done | cotenant import /dev/stdin -o trace
}

@test "--stale profiles again only who changed, and leaves a shared profile to the others" {
	make_top
	needs_a_second_cpu
	# Its unit of work is a microsecond of its own CPU time, so its cost is known.
	# shellcheck disable=SC2016 # For Perl.
	reside "web-$$.service" perl -MTime::HiRes=clock -e \
		'open F, ">count"; for (;;) { $n++ for 1..5000; syswrite F, int(1e6 * clock) . "\n" }'
	eventually test -s count
	sqlite3 "$COTENANT_STORE" <"$BATS_TEST_DIRNAME/../samples/store-v1.sql"
	sqlite3 "$COTENANT_STORE" "REPLACE INTO rule VALUES ('*web-*', 'web');
		INSERT INTO profile (metric, host_type, sharing, name, cost_alone)
		VALUES ('cpi', '', 'cpu', 'web', 1)"
	history "${top##*/}/web-$$.service:2" web-steady:1
	cotenant profile --stale trace --work-command 'tail -n 1 count' "${HEEDLESS[@]}" --json |
		jq -e '.tenants | length == 1 and .[0].outcome == "profiled" and
			.[0].profile == .[0].name and (.[0].drift - 1 | fabs < 0.01)'
	[[ $(sqlite3 "$COTENANT_STORE" "SELECT cost_alone FROM profiles WHERE workload = 'web'") == 1.0 ]]
	sqlite3 -json "$COTENANT_STORE" "SELECT * FROM profiles WHERE workload = 'web-$$'" |
		jq -e '.[0] | .metric == "cpi" or (.cost_alone / 1e-6 - 1 | fabs < 0.2)'
}

# Makes an empty VM with a timer, whose kernel thread joins the cgroup as KVM's worker does before
# Linux 6.12. The numbers are KVM_CREATE_VM, KVM_CREATE_IRQCHIP and KVM_CREATE_PIT2.
add_kernel_thread() {
	# shellcheck disable=SC2016 # For Perl.
	perl -e 'open(my $kvm, "+<", "/dev/kvm") or die;
		open(my $vm, "+<&=", 0 + ioctl($kvm, 0xae01, 0)) or die;
		ioctl($vm, 0xae60, 0) && ioctl($vm, 0x4040ae77, my $pit = "\0" x 64) or die;
		sleep' 3>&- &
	residents+=($!)
	eventually pgrep -x "kvm-pit/$!" >thread
	cat thread >"$1/cgroup.procs"
}

@test "a tenant with a kernel thread, which never reports that it is frozen, is measured" {
	make_top
	[[ $(uname -m) == x86_64 && -w /dev/kvm ]] || skip "the kernel thread comes from x86 KVM"
	serve web
	add_kernel_thread "$top/web-$$.service"
	cotenant profile web --tenant "web-$$" --work-file {} "${HEEDLESS[@]}" --allow-pause
}

@test "a pause ends at its printed limit, even while a work command hangs" {
	make_top
	serve web
	serve db
	for name in web db; do
		cotenant profile "$name" --tenant "$name-$$" --work-file {} "${HEEDLESS[@]}" --allow-pause
	done
	# The first time that it finds a tenant paused, it answers only once that runs again.
	cat >count <<-EOF
		if [ ! -e waited ] && grep -q 1 $top/*/cgroup.freeze; then
			while grep -q 1 $top/*/cgroup.freeze; do sleep 0.01; done
			touch waited
		fi
		tail -n 2 "\$1"
	EOF
	# shellcheck disable=SC2016 # For the command's shell.
	run -0 cotenant corun --tenant "web-$$" --tenant "db-$$" --work-command 'sh count "$1"' \
		"${HEEDLESS[@]}" --allow-pause
	[[ -e waited && $output == *"each pause lasts about "*" ms, and at most "*" ms"* ]]
	sed -i 's/touch waited//' count
	# shellcheck disable=SC2016
	refuses "in a row reached their limit" corun --tenant "web-$$" --tenant "db-$$" --force \
		--work-command 'rm -f waited; sh count "$1"' "${HEEDLESS[@]}" --allow-pause
	run -1 grep 1 "$top"/*/cgroup.freeze
}
