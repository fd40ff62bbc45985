#!/usr/bin/env bats
# The experiments of Guo et al. 2012, which docs/evidence/papers.md discusses.
# models.bats has Table III.

load ../e2e/common

CONFIGS=${COTENANT_DATA:-$BATS_TEST_DIRNAME/../../../shared/data}/configs

# From the paper's Table II.
SYSTEMS=(Apache LLVM x264 BDBC BDBJ SQLite)
declare -gA PW=([Apache]=29 [LLVM]=62 [x264]=81 [BDBC]=139 [BDBJ]=48 [SQLite]=566)

# measured SYSTEM: its rows go to all.csv, less the 27 of SQLite that lack its first feature, which
# is mandatory.
measured() {
	awk -v name="$1" 'name != "SQLite" || !/^N,/' "$CONFIGS/$1.csv" >all.csv
}

# score SYSTEM: cart and auto learn train.csv; prints each one's name, mean and median fault.
score() {
	[[ $1 != SQLite ]] || cp -f "$CONFIGS/SQLite-test.csv" test.csv
	cotenant eval train.csv --test test.csv --learner cart,auto --format csv >scores.csv
	tail -n +2 scores.csv | cut -d, -f1,7,8
}

# missing_faults SYSTEM SHARE VALUE: for five draws, less those that leave too few rows, each
# learner's mean and median fault.
missing_faults() {
	for seed in 1 2 3 4 5; do
		awk -v share="$2" -v value="$3" -v wanted="${PW[$1]}" -v seed="$seed" \
			-f "$BATS_TEST_DIRNAME/missing.awk" all.csv || continue
		score "$1" | sed "s/^/$1,$2$3,/"
	done
}

@test "Table IV: features that training never varied raise the mean fault above the paper's 6.18%" {
	for system in "${SYSTEMS[@]}"; do
		measured "$system"
		for share in 20 40; do
			missing_faults "$system" $share N
			missing_faults "$system" $share Y
		done
	done >faults.csv
	awk -F, -v names="${SYSTEMS[*]}" '
		function print_row(learner, name,    i, key, all) {
			printf "# %s %-7s", learner, name
			for (i = 1; i <= 4; i++) {
				key = learner SUBSEP name SUBSEP cases[i]
				all = learner SUBSEP "average" SUBSEP cases[i]
				if (!count[key]) {
					printf " | -"
					continue
				}
				printf " | %.2f / %.2f (%d)", median[key] / count[key],
					mean[key] / count[key], count[key]
				if (key != all)
					add(all, mean[key] / count[key], median[key] / count[key])
			}
			print ""
		}
		function add(key, a, b) { count[key]++; mean[key] += a; median[key] += b }
		function average(learner, i) {
			return mean[learner, "average", cases[i]] / count[learner, "average", cases[i]]
		}
		{ add($3 SUBSEP $1 SUBSEP $2, 100 * $4, 100 * $5) }
		END {
			split("20N 20Y 40N 40Y", cases, " ")
			total = split(names " average", systems, " ")
			for (row = 1; row <= 2 * total; row++)
				print_row(row <= total ? "cart" : "auto", systems[(row - 1) % total + 1])
			exit !(average("cart", 1) > 6.18 && average("cart", 3) > average("cart", 1) &&
				average("auto", 1) < average("cart", 1))
		}' faults.csv >&3
}

# The paper's Section V-B3 says so, and gives cart's faults in Table III.
@test "the pair-wise heuristic loses to the paper's tree on LLVM and BDBJ, and wins on BDBC" {
	for system in "${SYSTEMS[@]}"; do
		measured "$system"
		test=all.csv
		[[ $system != SQLite ]] || test=$CONFIGS/SQLite-test.csv
		for order in 1 2; do
			own=$(awk -v order=$order -f "$BATS_TEST_DIRNAME/heuristics.awk" all.csv "$test")
			echo "$system,$order,$own,$(score "$system" | paste -sd,)"
		done
	done >faults.csv
	awk -F, '
		{
			printf "# %-6s %7s-wise: %3d runs, heuristic %.2f%%, cart %.2f%%, auto %.2f%%\n",
				$1, $2 == 1 ? "feature" : "pair", $3, $4, 100 * $6, 100 * $9
			if ($2 == 2)
				fault[$1] = $4
		}
		END {
			exit !(NR == 12 && fault["LLVM"] > 3.3 && fault["BDBJ"] > 2.7 && fault["BDBC"] < 7.8)
		}' faults.csv >&3
}

@test "auto learns more from the pair-wise than from the feature-wise samples of config sample" {
	for system in "${SYSTEMS[@]:0:5}"; do
		for strategy in feature-wise pair-wise; do
			cotenant config sample "$CONFIGS/$system.xml" --strategy $strategy -o sample.csv
			awk -F, -f "$BATS_TEST_DIRNAME/look_up.awk" sample.csv "$CONFIGS/$system.csv"
			echo "$system,$strategy,$(tail -n +2 train.csv | wc -l),$(score "$system" | paste -sd,)"
		done
	done >faults.csv
	awk -F, '
		{
			printf "# %-6s %12s: %3d runs, cart %.2f%%, auto %.2f%%\n", $1, $2, $3, 100 * $5,
				100 * $8
			fault[$2] += $8
		}
		END { exit !(NR == 10 && fault["pair-wise"] < fault["feature-wise"]) }' faults.csv >&3
}

@test "27 of SQLite's rows break its feature model, and none of the other systems'" {
	for system in "${SYSTEMS[@]}"; do
		cotenant eval "$CONFIGS/$system.csv" --feature-model "$CONFIGS/$system.xml" \
			--learner cart --folds 2 2>>notes.txt
	done
	[[ $(grep 'rows break' notes.txt) == "$CONFIGS/SQLite.csv: 27 of 4553 rows break "*same: ]]
}

@test "Apache's measurements score the same as SPL Conqueror's XML and as CSV" {
	for file in Apache.csv Apache-measurements.xml; do
		cotenant eval "$CONFIGS/$file" --feature-model "$CONFIGS/Apache.xml" --learner cart \
			--folds 5 --json >"$file.json"
	done
	cmp Apache.csv.json Apache-measurements.xml.json
}
