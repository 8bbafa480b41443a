#!/bin/bash
# Sourced: an apt for either processor, with lists of its own, which needs no root and changes nothing in the system.

# Whichever system builds. Debian 13's libelf.a and libdw.a do not link: they lack eu_tsearch and its kin.
DEBIAN_SUITE=bookworm

# Prints the first archive with this label in apt's sources, if there is one.
debian_configured() { # LABEL
    # shellcheck disable=SC2016 # apt expands it
    apt-get indextargets --format '$(REPO_URI)' "Label: $1" 'Identifier: Packages' | sed -n 1p
}

# Prints "URL SUITE" for DEBIAN_MIRROR, or else for the main archive and that of security updates in apt's sources.
debian_archives() {
    if [ -n "${DEBIAN_MIRROR:-}" ]; then
        echo "$DEBIAN_MIRROR $DEBIAN_SUITE"
        return
    fi
    debian_configured Debian | sed "s/\$/ $DEBIAN_SUITE/"
    debian_configured Debian-Security | sed "s/\$/ $DEBIAN_SUITE-security/"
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
