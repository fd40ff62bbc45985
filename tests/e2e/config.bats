#!/usr/bin/env bats
# `config count` and `config sample`.

load common

# By hand: two engines, times no compression or one of two kinds, times tls or not, is 12. The two
# with memory, zstd and either tls are ruled out, as is the one with disk, lz4 and no tls: 9.
server() {
	cat >server.uvl <<-'EOF'
		features
		  server {abstract}
		    mandatory
		      engine {abstract}
		        alternative
		          memory
		          disk
		    optional
		      tls
		      legacy
		      compress
		        alternative
		          lz4
		          zstd
		constraints
		  zstd => disk
		  disk & lz4 => tls
		  legacy => memory & disk
	EOF
}

@test "count gives the configurations, and the features in all or none" {
	server
	cotenant config count server.uvl --json | jq -e '.features == 9 and .configurations == 9
		and .core == ["server", "engine"] and .dead == ["legacy"]'
	run -0 cotenant config count server.uvl --on zstd
	[[ $output == *"Configurations  2"*"disk, compress, zstd"*"memory, legacy, lz4" ]]
}

@test "a count is exact up to 2^53, and a logarithm beyond" {
	[[ $(echo "p cnf 53 0" | cotenant config count - --json) == *": 9007199254740992,"* ]]
	echo "p cnf 2000 0" | cotenant config count - --json |
		jq -e '.configurations == null and (.configurations_log10 - 602.06 | fabs) < 0.01'
}

@test "a contradiction names the constraints that conflict, and no others" {
	server
	refuses "line 16: zstd => disk" config sample server.uvl --on zstd,tls --off disk
	run -1 cotenant config count server.uvl --on zstd,tls --off disk
	[[ $output == *"--off disk"*"--on zstd"* && $output != *tls* ]]
	printf '  tls\n  !tls\n' >>server.uvl
	run -1 --separate-stderr cotenant config count server.uvl --json
	jq -e '.configurations == 0' <<<"$output"
	# shellcheck disable=SC2154 # run sets it.
	[[ $stderr == *"model is contradictory"*"line 19"*"line 20"* && $stderr != *zstd* ]]
}

@test "a sample has no repeats, follows its seed, and ends with the space" {
	server
	cotenant config sample server.uvl -n 50 -o all.csv 2>log
	grep -q "only 9" log
	[[ $(head -n 1 all.csv) == memory,disk,tls,legacy,compress,lz4,zstd ]]
	[[ $(sort -u all.csv | wc -l) == 10 && $(wc -l <all.csv) == 10 ]]
	cotenant config sample server.uvl -n 9 | cmp - all.csv
	[[ $(cotenant config sample server.uvl -n 9 --seed 2) != "$(<all.csv)" ]]
	cotenant config sample server.uvl --on tls --off compress --json |
		jq -e '.configurations | length == 2 and all(.tls == 1 and .compress == 0)'
}

@test "configurations that differ only in an abstract feature are drawn once" {
	printf 'features\n r\n  optional\n   extras {abstract}\n    optional\n     a\n' >model.uvl
	cotenant config count model.uvl --json | jq -e '.configurations == 3 and .distinct == 2'
	[[ $(cotenant config sample model.uvl | sort | xargs) == "1,0 1,1 r,a" ]]
}

@test "feature-wise adds one feature at a time, and pair-wise covers every pair in few rows" {
	echo "p cnf 40 0" >free.dimacs
	cotenant config sample free.dimacs --strategy feature-wise --json |
		jq -e '.configurations | map(add) == [0] + [range(40) | 1] and (unique | length) == 41'
	cotenant config sample free.dimacs --strategy pair-wise --json | jq -e '
		.configurations | map([.[]]) | length <= 16 and
		([range(40) as $i | range($i) as $j | map([.[$i, $j]]) | unique | length] | min) == 4'
}

@test "a tree of 1,000 features is sampled" {
	awk -v features=1000 -v constraints=12 -v seed=1 \
		-f "$BATS_TEST_DIRNAME/../../tools/bench/lib/tree.awk" >tree.uvl
	[[ $(cotenant config sample tree.uvl -n 20 | sort -u | wc -l) == 21 ]]
}

@test "mistakes are refused" {
	server
	refuses "no action 'cont'" config cont server.uvl
	refuses "cotenant config count FEATURE_MODEL" config count
	refuses ssl config count server.uvl --on ssl
	refuses "both on and off" config count server.uvl --on tls --off tls
	refuses "only for uniform" config sample server.uvl --strategy pair-wise -n 3
	refuses "is an input" config sample server.uvl -o server.uvl
}

# By construction a run takes 10 with the small disk, 30 with the large, and 1 more with the cache.
@test "a name with a comma goes wherever a name does" {
	printf '%s\n' features ' host' '  mandatory' '   disk' '    alternative' '     "1,5 TB"' \
		'     "3,0 TB"' '  optional' '   "cache, warm"' >host.uvl
	cotenant config count host.uvl --on '1,5 TB,cache, warm' --json | jq -e '.configurations == 1'
	cotenant config count host.uvl --off 'cache, warm,3,0 TB' --json |
		jq -e '.configurations == 1'
	run -0 cotenant config sample host.uvl -n 1 --on 'disk=3,0 TB' --off 'cache, warm'
	[[ $output == $'host,disk,"1,5 TB","3,0 TB","cache, warm"\n1,1,0,1,0' ]]
	for runs in 2 4; do
		cotenant config tune host.uvl --runs $runs --trials 0 --measure printed \
			--default '3,0 TB,cache, warm' -- echo '{{1,5 TB?1:3}}{{cache, warm}}'
	done
	[[ $(tail -n +2 tune.csv | sed 's/.*,//' | sort | xargs) == '10 11 30 31' ]]
	cotenant train tune.csv --feature-model host.uvl --learner linear -o model.json
	cotenant predict model.json --feature-model host.uvl --select '3,0 TB,cache, warm' --json |
		jq -e '.predicted - 31 | fabs < 0.01'
	[[ $(cotenant config best host.uvl model.json -n 1) == *'1,5 TB'* ]]
}
