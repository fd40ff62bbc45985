#!/usr/bin/env bats
# top in a real terminal, which is a tmux of the test's own, and into a pipe.

load common

# perf_output TENANTS CPI: 180 seconds at a CPI of 1. In the last 10 of each 30, app-3 is busy and
# web has CPI.
perf_output() {
	awk -v tenants="$1" -v cpi="$2" 'BEGIN {
		for (t = 1; t <= 180; t++)
			for (i = 1; i <= tenants; i++) {
				name = i == 1 ? "web" : i == 2 ? "数据库服务器的主要副本之一" : "app-" i
				work = i != 3 ? 1e9 : (t - 1) % 30 >= 20 ? 5e9 : 1e3
				cycles = i == 1 && (t - 1) % 30 >= 20 ? cpi * work : work
				printf "%d.000000000,%.0f,,cycles,%s,1000000000,100.00,,\n", t, cycles, name
				printf "%d.000000000,%.0f,,instructions,%s,1000000000,100.00,,\n", t, work, name
			}
	}'
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	perf_output 3 1.5 >few.csv
	perf_output 3 1 >quiet.csv
	perf_output 1000 1.5 | head -n 40000 >many.csv
	for name in few quiet many; do
		cotenant import $name.csv -o $name
	done
}

terminal() {
	LC_ALL=C.UTF-8 tmux -u -f /dev/null -S "$BATS_TEST_TMPDIR/tmux" "$@"
}

# top goes first: a hang-up that meets the leak sanitizer's check at exit leaves it spinning.
teardown() {
	! grep -qsF "$COTENANT" "/proc/$(cat pid 2>/dev/null)/cmdline" || kill -9 "$(<pid)" || true
	terminal kill-server 2>/dev/null || true
}

# start ARGUMENT...: runs top at 80x24. Its shell notes the terminal's modes before and after.
start() {
	cat >session <<-'END'
		stty -g >before
		echo earlier text
		sh -c 'echo $$ >pid; exec "$@"' sh "$COTENANT" top "$@"
		code=$?
		stty -g >after
		echo "status $code"
		read -r _
	END
	terminal new-session -d -x 80 -y 24 sh session "$@"
}

press() {
	terminal send-keys "$@"
}

# shows PATTERN: waits for a line like it, and leaves the screen in a file.
shows() {
	for _ in {1..600}; do
		terminal capture-pane -p >screen
		! LC_ALL=C.UTF-8 grep -Eq -- "$1" screen || return 0
		sleep 0.02
	done
	cat screen
	return 1
}

is_restored() {
	shows "status $1"
	grep -q 'earlier text' screen
	cmp before after
	[[ $(terminal display -p '#{alternate_on} #{cursor_flag}') == '0 1' ]]
}

@test "the victim leads the list, and the screen names the baseline" {
	start "$BATS_FILE_TMPDIR/few"
	press 0
	shows '^No tenant is seen to be slowed'
	press '$'
	shows 'Baseline: L=learned'
	shows '^/web .* 1\.50 50\.0% L .*█ /app-3'
	[[ $(sed -n 2p screen) == '/web is slowed by /app-3: degraded by 50%' ]]
	[[ $(sed -n 7p screen) == /web* ]]
	press Enter
	shows 'Baseline: .* 1\.00, learned'
	press e
	shows '^50\.000 +60\.000 +/web +degradation +50% /app-3'
	press End Up Enter
	shows '^149\.000s '
	press '?'
	shows '^KEYS'
	press q
	is_restored 0
}

@test "a name cannot command the terminal" {
	cp "$BATS_FILE_TMPDIR/few" hostile
	sqlite3 hostile "UPDATE tenant SET name = char(27) || 'c' || id, cgroup = char(27) || ']2;X' || char(7)"
	start hostile
	press '$'
	shows '^\\x1bc1 .*█ \\x1bc3'
	press Enter
	shows '\\x1b\]2;X\\x07'
}

@test "time goes to where it is told" {
	start "$BATS_FILE_TMPDIR/few" --baseline "$BATS_FILE_TMPDIR/quiet"
	press t 170s Enter
	shows '^/web .* 50\.0% T'
	press Left
	shows '^/web .* 0\.0% T'
	press t soon Enter
	shows 'That is no time'
	press Space + + + + + +
	shows 'END$'
}

@test "wide characters keep the columns straight at any size" {
	start "$BATS_FILE_TMPDIR/few"
	press '$'
	shows '…主要副本之一 '
	for size in 120x40 10x3 50x12; do
		terminal resize-window -x "${size%x*}" -y "${size#*x}"
		[[ $size != 10x3 ]] || { shows 'Too small' && continue; }
		shows "^.{$((${size%x*} - 3))}[A-Z]{3}$"
		shows '之一 .* 0\.0% L'
		widths=$(sed -n 's/% L.*//p' screen | while read -r line; do
			LC_ALL=C.UTF-8 wc -L <<<"$line"
		done | sort -u | wc -l)
		((widths == 1))
	done
}

@test "a thousand tenants scroll, sort and filter" {
	start "$BATS_FILE_TMPDIR/many" --sort tenant
	press 0 End
	shows ' 1000/1000$'
	shows '^/web '
	press / app-99 Enter
	shows ' 1/11$'
	press r
	shows 'TENANT▼'
	shows '^/app-99 '
	[[ $(sed -n 7p screen) == '/app-999 '* ]]
}

@test "NO_COLOR leaves no colour" {
	colour=$'\e\\[([0-9]+;)*[34][0-7]m'
	for value in '' 1; do
		NO_COLOR=$value start "$BATS_FILE_TMPDIR/few"
		shows '^/web'
		terminal capture-pane -ep >"screen$value.ansi"
		teardown
		rm tmux
	done
	grep -Eq "$colour" screen.ansi
	run -1 grep -Eq "$colour" screen1.ansi
}

@test "signals leave the terminal as it was" {
	ulimit -c 0
	for ending in TERM:0 INT:0 HUP:0 QUIT:131 ABRT:134; do
		start "$BATS_FILE_TMPDIR/few"
		shows '^/web'
		kill -s "${ending%:*}" "$(<pid)"
		is_restored "${ending#*:}"
		terminal kill-server
		rm tmux
	done
}

@test "an error appears on the restored terminal" {
	cp "$BATS_FILE_TMPDIR/many" damaged
	start damaged
	press 0
	shows PAUSED
	truncate -s 4k damaged
	press '$'
	is_restored 2
	grep -q 'cotenant: .*damaged' screen
}

# bats test_tags=threads
@test "live, it steps back while measuring goes on" {
	needs_root
	start --interval 50ms --no-counters --cgroup /
	shows 'No hardware counters'
	press 0
	shows PAUSED
	paused=$(head -1 screen)
	shows '[1-9]0? ago'
	[[ $(head -1 screen) == "$paused" ]]
	press Space
	shows 'LIVE$'
	press q
	is_restored 0
}

@test "into a pipe it prints plain lines" {
	cotenant top "$BATS_FILE_TMPDIR/few" --from -1s >rows
	[[ $(wc -l <rows) == 4 && $(sed -n 2p rows) =~ web.*1\.50\ +50\.0%\ +learned ]]
	run -1 grep -q $'\e' rows
	cotenant top "$BATS_FILE_TMPDIR/few" --tenant /web --json | jq -e '.samples |
		length == 180 and (last.degradation - 0.5 | fabs) < 1e-3'
}

# bats test_tags=threads
@test "live lines leave unknown what is not counted" {
	needs_root
	cotenant top -i 50ms -d 150ms --no-counters --cgroup / --json |
		jq -e '.samples | any(.cpu_usage > 0) and all(.degradation == null)'
}

@test "top refuses what it cannot do" {
	refuses "cannot sort by 'colour'" top "$BATS_FILE_TMPDIR/few" --sort colour
	refuses "already measured" top "$BATS_FILE_TMPDIR/few" --interval 1s
	refuses "need a trace" top --from 5m
	refuses "not a cotenant trace" top "$BATS_FILE_TMPDIR/few.csv"
}
