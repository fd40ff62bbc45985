#!/usr/bin/env bats
# `place` against measured pairs. docs/evidence/accuracy.md has the method and credits the data.

load ../e2e/common

DATA=${COTENANT_DATA:-$BATS_TEST_DIRNAME/../../../shared/data}/colocation

# For each of 200 subsets of 8, N.workloads, and N.train without any pair within the subset. The
# generator is Park and Miller's, so that every awk draws the same.
draw_subsets() {
	awk -F, '
		NR == 1 { header = $0; next }
		{ rows[NR] = $0; victim[NR] = $1; aggressor[NR] = $2 }
		!($1 in known) { known[$1]; names[count++] = $1 }
		END {
			for (state = subset = 1; subset <= 200; subset++) {
				split("", chosen)
				print "workload" >(file = subset ".workloads")
				for (size = 0; size < 8;) {
					name = names[(state = state * 16807 % 2147483647) % count]
					if (!(name in chosen)) { chosen[name]; size++; print name >file }
				}
				close(file)
				print header >(file = subset ".train")
				for (row = 2; row <= NR; row++)
					if (!(victim[row] in chosen && aggressor[row] in chosen))
						print rows[row] >file
				close(file)
			}
		}' features.csv
}

# The gain of the plans over random pairing, in percent of that of the best of all 105 pairings.
recovered() {
	awk -F, '
		function cost(i, j) { return pd[name[i], name[j]] + pd[name[j], name[i]] }
		function best(  i, j, least, sum) {
			for (i = 0; i < 8 && taken[i]; i++);
			if (i == 8) return 0
			taken[i] = 1; least = 1e9
			for (j = i + 1; j < 8; j++) {
				if (taken[j]) continue
				taken[j] = 1; sum = cost(i, j) + best(); taken[j] = 0
				if (sum < least) least = sum
			}
			taken[i] = 0
			return least
		}
		NR == FNR { pd[$1, $2] = $3; next }
		FNR > 1 { name[FNR - 2] = $1; host[FNR - 2] = $2 }
		FNR == 9 {
			for (i = 0; i < 8; i++) for (j = 0; j < i; j++) {
				random += cost(i, j) / 7
				if (host[i] == host[j]) { placed += cost(i, j); pairs++ }
			}
			ideal += best()
		}
		END { if (pairs == 800) printf "%.1f\n", 100 * (random - placed) / (random - ideal) }
	' "$DATA/pairs.csv" ./*.plan
}

@test "pairing by a model that has not seen the pairs recovers 80% of the best pairing's gain" {
	cotenant features --profiles "$DATA/profiles.csv" --pairs "$DATA/pairs.csv" >features.csv
	draw_subsets
	printf '%s\n' host,cpus a,2 b,2 c,2 d,2 >hosts.csv
	for subset in {1..200}; do
		cotenant train "$subset.train" --learner "${LEARNER:-interaction}" -o model.json 2>log
		cotenant place model.json --profiles "$DATA/profiles.csv" --objective mean \
			--workloads "$subset.workloads" --hosts hosts.csv --format csv >"$subset.plan"
	done
	percent=$(recovered)
	echo "# recovered $percent%" >&3
	((${percent%.*} >= 80))
}
