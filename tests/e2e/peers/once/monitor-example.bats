#!/usr/bin/env bats
# The commands of docs/example.md find the five problems of demo/tickets, a Spring Boot service under load.
load ../../helpers
load ../../monitoring

# The times on the page.
CALM=$(sed -nE 's/.* flame .*--base-time ([^ ]+).*/\1/p' "$ROOT/docs/example.md")
SALE=$(sed -nE 's/.* flame .*--time ([^ ]+).*/\1/p' "$ROOT/docs/example.md")

start_in_background() { # LOG COMMAND...
    : >"$1"
    "${@:2}" >"$1" 2>&1 3>&- &
    CHILDREN="${CHILDREN:-} $!"
}

request() { # METHOD PATH
    curl -q -sS --noproxy '*' --fail -X "$1" "$URL$2"
}

# Each visit ends in a booking, and so does each look at their number.
has_more_visits() {
    sleep 0.5
    GOAL=$((GOAL + 1))
    [ "$(request POST /shows/1/bookings)" -ge "$GOAL" ]
}

await_visits() { # COUNT
    GOAL=$(($(request POST /shows/1/bookings) + $1))
    eventually has_more_visits
}

has_seen_sale() {
    await_more_packs 1
    [ "$(perf-jvm fold -i packs 2>/dev/null | samples Prices.bestDiscount)" -ge 30 ]
}

now() {
    date +%T.%N
}

start_tickets() {
    cp -r "$ROOT/demo/tickets" .
    JAVA_HOME=$JDK MAVEN_OPTS=-XX:TieredStopAtLevel=1 \
        mvn -o -q -B "-Dmaven.repo.local=$PEER_TOOLS/spring-boot/repository" -f tickets package
    SERVER_PORT=0 start_in_background tickets.log "$JDK/bin/java" -jar tickets/target/tickets.jar
    eventually grep -q 'Started Tickets' tickets.log
    URL=http://127.0.0.1:$(sed -nE 's/.*started on port ([0-9]+).*/\1/p' tickets.log)
    start_in_background visitors.log "$JDK/bin/java" tickets/Visitors.java "$URL"
    await_visits 40
}

record_tickets() {
    start_in_background record.log perf-jvm record -e all -p tickets.jar
    local recorder=$!
    eventually grep -q Ctrl-C record.log
    await_visits 300 # after a costly start, the agent samples few allocations for some seconds
    kill -INT $recorder
    exits_with $recorder 0
}

monitor_a_sale() {
    start_monitor --match tickets.jar -e all
    await_more_packs 1
    now >calm
    await_visits 30
    now >>calm
    request PUT /sale
    now >sale
    eventually has_seen_sale
    now >>sale
    request DELETE /sale
    stop_monitor
}

setup_file() {
    enter "$BATS_FILE_TMPDIR"
    needs_isolation
    start_tickets
    perf-jvm list >jvms
    record_tickets
    monitor_a_sale
    cp visitors.log complaints
    stop_children
}

teardown_file() {
    stop_children
}

setup() {
    enter "$BATS_FILE_TMPDIR"
}

# Runs a command that the page shows, with the times of this run in place of the page's.
as_shown() { # ARGUMENT...
    local shown word words=()
    shown=$(sed -nE "s/'//g; s/^    (\\\$ )?perf-jvm //p" "$ROOT/docs/example.md")
    grep -qxF -- "$*" <<<"$shown" || fail "docs/example.md does not show: $*" || return
    for word in "$@"; do
        [ "$word" != "$CALM" ] || word=$(paste -sd, calm)
        [ "$word" != "$SALE" ] || word=$(paste -sd, sale)
        words+=("$word")
    done
    perf-jvm "${words[@]}"
}

first_row() { # of the table on standard input
    sed -nE '/^ +self +total /{n;p}' | awk '{ print $NF }'
}

@test "list shows the service and its load, and no request fails" {
    contains "$(awk '{ print $5, $6 }' jvms)" $'AGENT MAIN\nno tickets/target/tickets.jar\nno tickets/Visitors.java'
    equal "$(cat complaints)" ""
    lacks "$(cat tickets.log)" Exception
}

@test "record's summary names the methods that wait, hold the lock, allocate and leak" {
    for finding in 'Bookings.book [lock tickets.Bookings]' 'Bookings.charge [lock tickets.Bookings]' \
        'Shows.seatMap [new byte[]]' 'Bookings.printReceipt [new byte[]]'; do
        contains "$(cat record.log)" "% is from tickets.$finding"
    done
}

@test "the search compiles its pattern again and again" {
    equal "$(as_shown report --callers String.matches | first_row)" tickets.Shows.search
    table=$(as_shown report --callees Pattern.matches)
    holds "$(awk '$NF == "java.util.regex.Pattern.compile" { print $4 }' <<<"$table") >= 10" || fail "$table"
}

@test "the garbage, the wait and the leak are each at their line" {
    source=$(as_shown annotate Shows.seatMap --event alloc --source-path tickets/src/main/java)
    holds "$(awk '/map \+= / { print $1 + 0 }' <<<"$source") >= 40" || fail "$source"
    equal "$(as_shown report --event lock-holder --callers Thread.sleep | first_row)" tickets.Bookings.charge
    line=$(grep -n 'new byte' tickets/src/main/java/tickets/Bookings.java | cut -d: -f1)
    equal "$(as_shown report --event live --by line -n 1 | first_row)" "tickets.Bookings.printReceipt:$line"
}

@test "the packs show the sale's method during the sale, and as new against the time before" {
    contains "$(as_shown report -i packs --time "$SALE" -n 3)" tickets.Prices.bestDiscount
    changes=$(as_shown report -i packs --time "$SALE" --base-time "$CALM" -n 1)
    contains "$(sed -n '/^Changed/,/^$/p' <<<"$changes")" " new  tickets.Prices.bestDiscount"
    as_shown flame -i packs --time "$SALE" --base-time "$CALM"
    contains "$(cat flame.html)" "</html>"
}
