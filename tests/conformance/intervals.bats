#!/usr/bin/env bats
# Intervals against rows that the model has not seen, pooled over the reference sets.

load ../e2e/common

DATA=${COTENANT_DATA:-$BATS_TEST_DIRNAME/../../../shared/data}

# deal FILE NAME: up to 150 rows, and at most two thirds, go to NAME.train, and up to 200 others to
# NAME.test, so that no large set outweighs the rest.
deal() {
	awk -v name="$2" '
		/^[ \t\r]*(%|$)/ { next }
		/^@/ || (NR == 1) { print >(name ".train"); print >(name ".test"); next }
		{ rows[++count] = $0 }
		END {
			seed = 1
			learned = count > 225 ? 150 : int(2 * count / 3)
			for (i = 1; i <= count && i <= learned + 200; i++) {
				seed = seed * 48271 % 2147483647
				pick = i + seed % (count - i + 1)
				print rows[pick] >(name (i <= learned ? ".train" : ".test"))
				rows[pick] = rows[i]
			}
		}' "$1"
}

# holds_nine_in_ten LEARNER
holds_nine_in_ten() {
	for train in *.train; do
		cotenant train "$train" -o model.json --learner "$1" 2>/dev/null
		cotenant predict model.json "${train%.train}.test" --coverage 90% --json |
			jq --arg y "$(jq -r .target model.json)" '.rows[] | .low <= .[$y] and .[$y] <= .high'
	done >held.json
	jq -s '(map(select(.)) | length) / length' held.json >share.json
	printf '# %-12s %.3f of %d rows\n' "$1" "$(<share.json)" "$(wc -l <held.json)" >&3
	jq -e '. >= 0.85 and . <= 0.95' share.json
}

@test "each learner's 90% intervals hold 85-95% of held-out rows" {
	cotenant features --profiles "$DATA/colocation/profiles.csv" \
		--pairs "$DATA/colocation/pairs.csv" >pairs.csv
	for file in pairs.csv "$DATA"/arff/{airline,autompg,cpu,housing}.arff \
		"$DATA"/configs/{Apache,BDBC,BDBJ,Dune,LLVM,SQLite,x264}.csv; do
		deal "$file" "${file##*/}"
	done
	learners=$(cotenant train --help | sed -n 's/^The learners are: //p')
	[[ $learners == *cart* ]]
	for learner in $learners; do
		holds_nine_in_ten "$learner"
	done
}
