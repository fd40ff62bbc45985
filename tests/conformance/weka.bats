#!/usr/bin/env bats
# Cheng's learners against Weka. docs/evidence/accuracy.md credits the data.

load ../e2e/common

DATA=${COTENANT_DATA:-$BATS_TEST_DIRNAME/../../../shared/data}
SETS=(colocation cpu cpu.with.vendor autompg housing)

# Weka 3.6.14 with its default options, for each set: the MAE of 10 folds, averaged over seeds 1 to 5.
declare -gA WEKA=(
	[linear]='0.0375 40.66 35.67 2.271 3.400'
	[reptree]='0.0267 40.17 27.04 2.635 3.135'
	[m5p]='0.0212 29.74 13.21 1.980 2.488'
	[bagging]='0.0212 33.95 23.57 2.337 2.519'
	[mlp]='0.0284 38.83 6.10 2.584 3.167'
)

colocation() {
	cotenant features --profiles "$DATA/colocation/profiles.csv" \
		--pairs "$DATA/colocation/pairs.csv" --format arff
}

# errors LEARNER: our figures for the same, one a line.
errors() {
	local set seed

	colocation >colocation.arff
	ln -s "$(realpath "$DATA")"/arff/*.arff .
	for set in "${SETS[@]}"; do
		for seed in 1 2 3 4 5; do
			cotenant eval "$set.arff" --folds 10 --learner "$1" --seed $seed --json
		done | jq -s 'select(length == 5) | map(.results[0].mae) | add / 5'
	done
}

# within LEARNER FIGURES MEAN [WORST]: limits on our MAE over Weka's, as the geometric mean over the
# sets and on any one.
within() {
	errors "$1" | tee errors.txt | awk -v learner="$1" -v figures="$2" -v mean="$3" -v worst="${4:-}" '
		BEGIN { sets = split(figures, weka); printf "# %-8s", learner }
		{
			ratio = $1 / weka[NR]
			printf " %7.4g (%.2f)", $1, ratio
			logs += log(ratio)
			failed += worst && ratio > worst
		}
		END {
			printf "  mean ratio %.3f\n", exp(logs / sets)
			exit failed || NR != sets || exp(logs / sets) > mean
		}' >&3
}

@test "linear is within 5% of Weka's MAE, and within 25% on every set" {
	within linear "${WEKA[linear]}" 1.05 1.25
}

@test "reptree is within 5% of Weka's MAE, and within 25% on every set" {
	within reptree "${WEKA[reptree]}" 1.05 1.25
}

@test "m5p is within 5% of Weka's MAE, and within 25% on every set" {
	within m5p "${WEKA[m5p]}" 1.05 1.25
}

@test "bagging is within 5% of Weka's MAE, and within 25% on every set" {
	within bagging "${WEKA[bagging]}" 1.05 1.25
}

@test "mlp is within 5% of Weka's MAE" {
	within mlp "${WEKA[mlp]}" 1.05
}

@test "auto is within 3% of the MAE of Weka's best learner for each set, and within 0.018 on pairs" {
	best=$(printf '%s\n' "${WEKA[@]}" | jq -Rrs '
		split("\n")[:-1] | map(split(" ") | map(tonumber)) | transpose | map(min) | join(" ")')
	within auto "$best" 1.03
	jq -se '.[0] <= 0.018' errors.txt
}

# Weka exits with 0 whatever happens, so its report is the evidence.
@test "Weka trains on the ARFF that features writes, unchanged" {
	colocation >pairs.arff
	java -cp /usr/share/java/weka.jar weka.classifiers.trees.M5P -t pairs.arff -v 2>&1 | tee report
	grep -E '^Total Number of Instances +342 *$' report
	awk '/^Mean absolute error/ { mae = $4 } END { exit !(mae > 0 && mae < 0.03) }' report
}
