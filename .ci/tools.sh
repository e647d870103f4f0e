# shellcheck shell=bash
# Installs the tools that .ci/run and the tests use, where they are missing, and puts them on PATH.

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

# Takes COMMAND:PACKAGE pairs.
install_from_apt() {
    local pair missing=()
    for pair in "$@"; do
        command -v "${pair%%:*}" >/dev/null || missing+=("${pair#*:}")
    done
    if [ ${#missing[@]} -gt 0 ]; then
        as_root apt-get update -qq
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
    fi
}

install_from_apt cc:gcc g++:g++ python3:python3 pip3:python3-pip shellcheck:shellcheck
