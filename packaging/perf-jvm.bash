#!/bin/bash
# Bash completion for perf-jvm. Commands and flags are read from its own help, so they cannot fall behind.

_perf_jvm() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]} choices=
    if [ "$COMP_CWORD" -eq 1 ]; then
        choices="$("$1" --help | sed -n 's/^  \([a-z]*\) .*/\1/p') --help --version"
    elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *" -- "* ]]; then
        case $before in
        --stacks) choices="fp dwarf" ;;
        -e | --event)
            choices="cpu wall lock alloc live lock-holder"
            [[ $command != record && $command != monitor ]] || choices="${choices% *} all"
            # In a list, the last name is completed.
            [[ $word != *,* ]] || choices=${word%,*},${choices// / ${word%,*},}
            ;;
        --weight) choices="samples period" ;;
        --during) choices="gc contention" ;;
        --by) choices="method line class package thread process kind" ;;
        --sort) choices="self total" ;;
        --format)
            choices="text json"
            [ "$command" != events ] || choices+=" trace"
            ;;
        -p | --pid | attach | detach | resume) choices=$(grep -ls /libjvm.so /proc/[0-9]*/maps | cut -d/ -f3) ;;
        *) [[ $word != -* ]] || choices="$("$1" "$command" --help 2>/dev/null | grep -oE '^  -[-a-zA-Z]+') --help" ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _perf_jvm perf-jvm
