#!/bin/bash
# Sourced: an apt for either processor, with lists of its own, which needs no root and changes nothing in the system.

# Prints "URL SUITE" for each of Debian's archives in apt's sources, or for DEBIAN_MIRROR.
debian_archives() {
    if [ -n "${DEBIAN_MIRROR:-}" ]; then
        echo "$DEBIAN_MIRROR stable"
        return
    fi
    # shellcheck disable=SC2016 # apt expands it
    apt-get indextargets --format '$(REPO_URI) $(RELEASE)' 'Origin: Debian' 'Identifier: Packages' | sort -u
}

debian_open() { # EMPTY_FOLDER ARCHITECTURE
    local folder=$1 architecture=$2 archives archive
    archives=$(debian_archives)
    if [ -z "$archives" ]; then
        echo "perf-jvm: apt knows no mirror of Debian; run \"apt-get update\", or set DEBIAN_MIRROR" >&2
        return 1
    fi
    mkdir -p "$folder/lists/partial" "$folder/cache"
    touch "$folder/status"
    while read -r archive; do
        printf '%s [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] %s main\n' deb "$archive" deb-src "$archive"
    done <<<"$archives" >"$folder/sources.list"
    debian_options=(-qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
        -o "Dir::Etc::sourcelist=$folder/sources.list" -o Dir::Etc::sourceparts=- -o "Dir::Cache=$folder/cache"
        -o "Dir::State::lists=$folder/lists" -o "Dir::State::status=$folder/status" -o "APT::Sandbox::User=$(id -un)")
    debian_get update
}

debian_get() { # ARGUMENT...
    apt-get "${debian_options[@]}" "$@"
}
