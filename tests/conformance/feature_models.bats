#!/usr/bin/env bats
# Feature models in the forms that SPL Conqueror, Kmax and UVL's tools write. The counts are by hand.

load ../e2e/common

CASES=${COTENANT_DATA:-$BATS_TEST_DIRNAME/../../../shared/data}/../cases

# count FILE [OPTION...]
count() {
	cotenant config count "$CASES/$1" "${@:2}" --json | jq .configurations
}

@test "n in a step function stands for the option" {
	[[ $(count splc-step-n.xml) == 8 ]]
}

@test "a constraint names options that are numbers" {
	[[ $(count splc-numbered-options.xml) == 3 ]]
}

@test "a Kconfig symbol is named without its type and default" {
	[[ $(count dimacs-typed-names.dimacs) == 3 ]]
	[[ $(count dimacs-typed-names.dimacs --on CONFIG_TLS) == 1 ]]
	[[ $(count dimacs-default-with-comma.dimacs) == 3 ]]
	[[ $(count dimacs-default-with-comma.dimacs --on CONFIG_PORTS) == 1 ]]
}

@test "a name holds a comma" {
	[[ $(count uvl-comma-name.uvl) == 2 ]]
	[[ $(count uvl-comma-name.uvl --on '1,5 TB disk') == 1 ]]
}

@test "an attribute in a constraint is refused as such" {
	run -2 cotenant config count "$CASES/uvl-attribute-message.uvl"
	[[ $output == *":7: attributes in constraints are not read"* ]]
}
