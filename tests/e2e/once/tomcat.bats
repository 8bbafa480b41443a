#!/usr/bin/env bats
# One recording of demo/shop, a Tomcat under load that was started with no JVM flag, shows each of its six problems.
load ../helpers

PAGES=(search stock restock checkout report login)

shop_line() { # TAG
    grep -n -- "// @$1\$" "$ROOT/demo/shop/Shop.java" | cut -d: -f1
}

answers() { # PAGE: in twenties
    count "^20 right answers to /$1" <shop/customers.log
}

refreshes() {
    count '^prices refreshed ' <shop/shop.log
}

has_reached() { # NUMBER COMMAND...
    [ "$("${@:2}")" -ge "$1" ]
}

# Returns when each page has had so many more twenties of answers, and the prices so many more refreshes.
await_work() { # TWENTIES REFRESHES
    local page
    local -A goals=([prices]=$(($(refreshes) + $2)))
    for page in "${PAGES[@]}"; do goals[$page]=$(($(answers "$page") + $1)); done
    for page in "${PAGES[@]}"; do eventually has_reached "${goals[$page]}" answers "$page"; done
    eventually has_reached "${goals[prices]}" refreshes
}

setup_file() {
    enter "$BATS_FILE_TMPDIR"
    JAVA_HOME=$JDK "$ROOT/demo/shop/run" shop >started 3>&- &
    local runner=$! shop recorder
    CHILDREN=$runner
    eventually grep -q '^The shop is process' started
    CHILDREN+=" $(pgrep -P $runner)"
    shop=$(sed -E 's/^The shop is process ([0-9]+).*/\1/' started)
    equal "$(tr '\0' '\n' <"/proc/$shop/cmdline" | sed -n 2p)" shop.Shop
    await_work 3 1

    perf-jvm record -e all -p "$shop" 2>record.log 3>&- &
    recorder=$!
    CHILDREN+=" $recorder"
    eventually grep -qs Ctrl-C record.log
    refreshes >refreshes-before
    await_work 6 4
    kill -INT $recorder
    exits_with $recorder 0

    await_work 1 0
    cat "/proc/$shop/task"/*/comm >threads-after || true # one may end meanwhile
    cp shop/{shop,customers}.log .
    kill $runner
    exits_with $runner 143
    CHILDREN=
}

teardown_file() {
    stop_children
}

setup() {
    enter "$BATS_FILE_TMPDIR"
}

# Of the folded lines on standard input that hold a frame of the shop's other than its servlet's, prints the outermost
# such frame with the largest sum.
top_of_shop() {
    awk -F';' '{ weight = $0; sub(/.* /, "", weight) }
        { for (i = 1; i <= NF; i++) if ($i ~ /^shop\./ && $i !~ /^shop\.Shop[.$]/) { sub(/_\[[ij]\].*/, "", $i); sum[$i] += weight; next } }
        END { for (frame in sum) printf "%.0f %s\n", sum[frame], frame }' | sort -rn | sed -n '1s/.* //p'
}

@test "the hot spot has the most CPU samples of any function, and its caller's line is right" {
    fold --event cpu
    leaders=$(sed -E 's/.*;//; s/_\[[ij]\] / /' folded | awk '{ sum[$1] += $NF } END { for (leaf in sum) print sum[leaf], leaf }' | sort -rn)
    equal "$(sed -n '1s/.* //p' <<<"$leaders")" shop.Catalog.distance
    fold --event cpu --lines
    share_is shop.Catalog.distance ";shop.Catalog.closest:$(shop_line hot-spot)_" 90 <folded
}

@test "the slow call has the most wall time of any request, waiting in native code" {
    fold --event wall --lines
    equal "$(top_of_shop <folded)" "shop.Payments.charge:$(shop_line slow-call)"
    share_is shop.Payments.charge ';[in native] ' 80 <folded
    share_is shop.Payments.charge ';org.apache.catalina.core.StandardWrapperValve.invoke:' 90 <folded
}

@test "the contended lock is most of the lock time, with its class and the waiter's line" {
    fold --event lock --lines
    share_is "" ';[lock shop.Inventory] ' 80 <folded
    share_is ';[lock shop.Inventory] ' ";shop.Inventory.count:$(shop_line lock-waiter)_" 90 <folded
}

@test "the lock's holder is the one who restocks, at the line of its slow step" {
    fold --event lock-holder --lines
    share_is "" ";shop.Inventory.restock:$(shop_line lock-holder)_" 75 <folded
    share_is ';[lock shop.Inventory] ' ";shop.Inventory.restock:$(shop_line lock-holder)_" 90 <folded
}

@test "the report is most of the allocated bytes, at its line" {
    fold --event alloc --lines
    share_is "" ";shop.Reports.sales:$(shop_line allocation)_" 80 <folded
    share_is shop.Reports.sales ';[new byte[]] ' 90 <folded
}

@test "the leak is most of the live bytes, at its line, though little of those allocated" {
    fold --event live --lines
    share_is "" ";shop.Sessions.open:$(shop_line leak)_" 75 <folded
    share_is shop.Sessions.open ';[new byte[]] ' 90 <folded
    fold --event alloc
    holds "$(samples shop.Sessions.open <folded) < 0.1 * $(samples <folded)"
}

@test "--time finds the spike at the times that the shop logged, and none of it between two" {
    # The first that ended during the recording may have begun before it.
    times=$(awk -v before="$(cat refreshes-before)" '/^prices refreshed / && ++seen > before + 1 { print $4, $6 }' shop.log)
    read -r start end next_start _ < <(paste -sd' ' <<<"$times")
    fold --event cpu
    overall=$(awk "BEGIN { print $(samples shop.Prices.refresh <folded) / $(samples <folded) }")

    fold --event cpu --lines --time "$start,$end"
    equal "$(top_of_shop <folded)" "shop.Prices.refresh:$(shop_line spike)"
    holds "$(samples shop.Prices.refresh <folded) / $(samples <folded) > 1.5 * $overall"

    fold --event cpu --time "$(awk "BEGIN { printf \"%.3f,%.3f\", $end + 0.01, $next_start - 0.01 }")"
    lacks "$(cat folded)" shop.Prices.forecast
}

@test "every answer was right, the shop printed only its own lines, and the sampler has gone" {
    equal "$(cut -d' ' -f1-3 customers.log | sort -u)" "20 right answers"
    equal "$(cut -d' ' -f1 shop.log | uniq | paste -sd' ')" "port prices"
    contains "$(cat threads-after)" prices
    lacks "$(cat threads-after)" perf-jvm
}
