#!/usr/bin/env bats
# profile --whole-host on running services. No test depends on how large a degradation is.
# shellcheck disable=SC2154 # From running_tenants.bash.

load ../e2e/common
load ../e2e/running_tenants

two_services() {
	make_top
	serve web
	serve db
	mix=(profile host --whole-host --tenant "web-$$" --tenant "db-$$" --work-file {} --sharing cpu)
}

@test "a whole host needs the flag, and a dry run finds its busy tenants" {
	refuses "--allow-stress" profile host --whole-host
	refuses "too much to profile" profile host --whole-host --dry-run -- true
	two_services
	refuses "leave out -o" "${mix[@]}" --dry-run -o host.trace
	run --separate-stderr cotenant profile host --whole-host --sharing cpu --allow-pause \
		--dry-run --json
	[[ $stderr != *"holds cotenant itself"* && $stderr != *"more than 8 CPUs"* ]] ||
		skip "this host's own tenants are in the way"
	jq -e --arg id "$$" '.tenants | map({ (.name): .role }) | add |
		[.["web-" + $id, "db-" + $id]] | all(. == "measured and paused")' <<<"$output"
	[[ ! -e $COTENANT_STORE ]]
}

@test "a whole host becomes one profile that predict can use, and its members run on" {
	two_services
	cotenant "${mix[@]}" -d 1ms --allow-stress --allow-pause --bystander-limit 100000% --json \
		>host.json 2>log
	jq -e '.cost_alone == null and (.probes | length == 16 and all(.degradation))' host.json
	[[ $(grep -c 'slowed by' log) == 2 && $(grep -c 'most sensitive member' log) == 1 ]]
	[[ $(cat "$top"/*.service/cgroup.freeze | xargs) == "0 0" ]]
	# A model of pd = 9 + vci_mrw.
	printf '%s\n' vci_mrw,pd 0,9 1,10 2,11 | cotenant train - -o model.json --learner linear
	cotenant predict model.json --victim host --aggressor host --json |
		jq -e --slurpfile host host.json '.predicted - 9 -
			($host[0].probes[] | select(.probe == "vci_mrw").degradation) | fabs < 1e-4'
}
