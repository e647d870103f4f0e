# shellcheck shell=bash
# Installs the tools that .ci/run and the tests use, where they are missing, and puts them on PATH.

tools_prefix=${XDG_CACHE_HOME:-$HOME/.cache}/gpu-repro-ci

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

# Takes a folder and a package of conda-forge.
create_conda_environment() {
    local installer
    installer=$(command -v micromamba || command -v mamba || command -v conda) || {
        echo "error: installing $2 needs micromamba, mamba or conda on PATH" >&2
        return 1
    }
    "$installer" create -q -y -p "$1" --override-channels -c conda-forge "$2"
}

# Takes COMMAND:PACKAGE pairs, for what the distribution lacks.
install_from_conda_forge() {
    local pair
    for pair in "$@"; do
        PATH=$PATH:$tools_prefix/${pair%%:*}/bin
        command -v "${pair%%:*}" >/dev/null || create_conda_environment "$tools_prefix/${pair%%:*}" "${pair#*:}"
    done
}

install_from_apt cc:gcc g++:g++ python3:python3 pip3:python3-pip shellcheck:shellcheck
install_from_apt chromium:chromium chromium:fonts-dejavu-core
install_from_conda_forge nvcc:cuda-nvcc-impl=13
install_from_apt jq:jq zip:zip unzip:unzip mungekey:munge sbatch:slurm-client slurmctld:slurmctld slurmd:slurmd
/usr/bin/python3 -c 'import junitparser' 2>/dev/null || install_from_apt junitparser:python3-junitparser
install_from_conda_forge actionlint:actionlint ruff:ruff cargo-nextest:cargo-nextest
