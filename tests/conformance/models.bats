#!/usr/bin/env bats
# The learners against published results. docs/evidence/accuracy.md credits the data.

load ../e2e/common

DATA=${COTENANT_DATA:-$BATS_TEST_DIRNAME/../../../shared/data}

# split_rows FILE ROWS: the 0-based rows listed go to train.csv, and all others to test.csv.
split_rows() {
	awk -v rows="$2" '
		BEGIN { for (n = split(rows, listed); n; n--) chosen[listed[n]] }
		NR == 1 { print >"train.csv"; print >"test.csv"; next }
		{ print >((NR - 2) in chosen ? "train.csv" : "test.csv") }' "$1"
}

# split_faults LEARNER: for each of Guo's splits, its size, rpart's mean fault, the learner's mean
# and median fault, and the system.
split_faults() {
	while IFS=, read -r system size _ _ _ rpart rows; do
		split_rows "$DATA/configs/$system.csv" "${rows%$'\r'}"
		[[ $system != SQLite ]] || cp -f "$DATA/configs/SQLite-test.csv" test.csv
		cotenant eval train.csv --test test.csv --learner "$1" --format csv >scores.csv
		echo "$size,$rpart,$(tail -n 1 scores.csv | cut -d, -f7,8),$system"
	done < <(tail -n +2 "$DATA/configs/splits.csv")
}

# Guo's Table III from faults.csv: median / mean fault in %, at N, 2N, 3N and PW.
table_iii() {
	awk -F, '
		function print_row(name,    i, key) {
			printf "# %-7s", name
			for (i = 1; i <= 4; i++) {
				key = name SUBSEP sizes[i]
				printf " | %.2f / %.2f", median[key] / count[key], mean[key] / count[key]
			}
			print ""
		}
		function add(key) { count[key]++; mean[key] += 100 * $3; median[key] += 100 * $4 }
		!seen[$5]++ { systems[++total] = $5 }
		{ add($5 SUBSEP $1); add("average" SUBSEP $1) }
		END {
			split("N 2N 3N PW", sizes, " ")
			for (row = 1; row <= total; row++)
				print_row(systems[row])
			print_row("average")
		}' faults.csv >&3
}

pairs() {
	cotenant features --profiles "$DATA/colocation/profiles.csv" \
		--pairs "$DATA/colocation/pairs.csv" >pairs.csv
}

@test "a model predicts the table that trained it, with a level that has no target" {
	local table=$DATA/../cases/arff-level-without-target.arff

	set -o pipefail # jq 1.6 finds no fault with no input.
	cotenant train "$table" -o model.json
	cotenant predict model.json "$table" --json |
		jq -e '[.rows[].predicted | numbers | select(3 <= . and . <= 9)] | length == 5'
}

@test "bagging predicts the slowdown of co-running pairs with a 10-fold MAE of at most 0.022" {
	pairs
	for seed in 1 2 3 4 5; do
		cotenant eval pairs.csv --folds 10 --learner bagging --seed $seed --json
	done | jq -s 'map(.results[0])' >folds.json
	jq -r '"# 10 folds, seeds 1 to 5: \(map(.mae * 1e4 | round / 1e4))"' folds.json >&3
	for scheme in --folds=10 --leave-out=workload; do
		echo "$scheme"
		cotenant eval pairs.csv "$scheme" --learner bagging,reptree,cart
	done | sed 's/^/# /' >&3
	jq -e 'length == 5 and all(.rows == 342 and .mae <= 0.022)' folds.json
}

@test "cart is within 3% of rpart's mean fault at each of Guo's four training sizes" {
	split_faults cart >faults.csv
	table_iii
	awk -F, '
		{ count[$1]++; rpart[$1] += $2; cart[$1] += 100 * $3 }
		END {
			split("N 2N 3N PW", sizes, " ")
			for (i = 1; i <= 4; i++) {
				size = sizes[i]
				printf "# %-2s cart %5.2f%%, rpart %5.2f%%\n", size,
					cart[size] / count[size], rpart[size] / count[size]
				ratio = cart[size] / rpart[size]
				failed += count[size] != 30 || ratio < 0.97 || ratio > 1.03
			}
			exit failed
		}' faults.csv >&3
}

# weka.bats has its error by folds.
@test "auto predicts the slowdown of pairs within 0.0185 on unseen workloads" {
	pairs
	cotenant eval pairs.csv --leave-out workload --learner auto --json >unseen.json
	jq -r '"# unseen workloads: \(.results[0].mae * 1e5 | round / 1e5)"' unseen.json >&3
	jq -e '.results[0] | .rows == 684 and .mae <= 0.0185' unseen.json
}

@test "auto's mean fault is at most 13.5, 6.0, 4.0 and 3.3% at Guo's four training sizes" {
	split_faults auto >faults.csv
	table_iii
	awk -F, '
		{ count[$1]++; sum[$1] += 100 * $3; failed += !($3 > 0) }
		END {
			split("N 2N 3N PW", sizes, " ")
			split("13.5 6.0 4.0 3.3", limits, " ")
			for (i = 1; i <= 4; i++) {
				size = sizes[i]
				printf "# %-2s auto %5.2f%%\n", size, sum[size] / count[size]
				failed += count[size] != 30 || sum[size] / count[size] > limits[i]
			}
			exit failed
		}' faults.csv >&3
}
