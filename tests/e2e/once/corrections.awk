# Compares the folded stacks of a release with this build's, and prints each difference that is not a correction.
# Usage: awk -v roots=N -v stacks=fp|dwarf -f corrections.awk OLD NEW
#
# A correction moves the place at which a stack is truncated, and leaves the frames below it as they were:
#   fp     A chain that counted as whole, or went on, is truncated where its frame pointers fail.
#   dwarf  A truncated stack gets more callers, and an interpreted leaf its name. A leaf in a stub that has left its
#          frame is truncated, where it had distant callers.

# The frames after the roots and after any mark, each with a ";" before it.
function frames_of(stack,    frame, depth, i, text) {
    depth = split(stack, frame, ";")
    for (i = roots + 1; i <= depth; i++)
        if (frame[i] != "[truncated]") text = text ";" frame[i]
    return text
}

function roots_of(stack,    frame, i, text) {
    split(stack, frame, ";")
    for (i = 1; i <= roots; i++) text = text ";" frame[i]
    return text
}

function is_end_of(short, long,    tail, whole) {
    if (!index(short, ";[truncated]") || roots_of(short) != roots_of(long)) return 0
    tail = frames_of(short)
    whole = frames_of(long)
    return substr(whole, length(whole) - length(tail) + 1) == tail
}

function is_correction(old, new) {
    if (stacks == "fp") return is_end_of(new, old)
    if (frames_of(old) == ";Interpreter_[j]") sub(/;Interpreter_\[j\]$/, "", old)
    return is_end_of(old, new) || (frames_of(new) == "" && is_end_of(new, old))
}

# Finds a new stack for one of the old one's samples, if need be by moving a sample that had taken it to another.
function assign(old,    new, other) {
    for (new in gained) {
        if (tried[new] == attempt || !is_correction(old, new)) continue
        tried[new] = attempt
        if (gained[new] > 0) {
            gained[new]--
            moved[old, new]++
            return 1
        }
        for (other in lost)
            if (moved[other, new] > 0 && assign(other)) {
                moved[other, new]--
                moved[old, new]++
                return 1
            }
    }
    return 0
}

{
    weight = $NF
    sub(/ [0-9]+$/, "")
    change[$0] += FNR == NR ? -weight : weight
    if (FNR == NR && index($0, "_[")) in_java += weight
}

END {
    for (stack in change)
        if (change[stack] < 0) lost[stack] = -change[stack]
        else if (change[stack] > 0) gained[stack] = change[stack]
    for (stack in lost) sources[++source_count] = stack
    for (source = 1; source <= source_count; source++) {
        stack = sources[source]
        for (left = lost[stack]; left > 0; left--) {
            attempt++
            if (assign(stack)) continue
            print "lost:", stack
            exit
        }
        if (index(stack, "_[")) corrected += lost[stack]
    }
    for (stack in gained)
        if (gained[stack] > 0) print "gained:", stack
    if (corrected > 0.05 * in_java) print corrected, "of", in_java, "Java stacks have changed"
}
