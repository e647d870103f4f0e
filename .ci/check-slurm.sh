#!/usr/bin/env bash
# Runs slurm/run-on-nodes.sh as real jobs, under a private Slurm on loopback. The cards are the libcuda fixture's.
# Takes the built gpu-repro.
set -euo pipefail

repository=$(realpath "$(dirname "$0")/..")
PATH=$(dirname "$(realpath "${1:?usage: check-slurm.sh GPU_REPRO}")"):$PATH:/usr/sbin
state=$(mktemp -d)
daemons=() blocker='' failed_line=''

clean_up() {
    local code=$?
    [ "$code" -eq 0 ] || tail -n 20 "$state"/*.log "$state"/work/*/*/*.log >&2 || true
    [ -z "$blocker" ] || { scancel "$blocker" && await queue_is_empty; } || true
    [ ${#daemons[@]} -eq 0 ] || kill "${daemons[@]}" || true
    wait
    rm -rf "$state"
    # Last, so that the logs do not bury it.
    [ -z "$failed_line" ] || echo "error: $0 failed at line $failed_line" >&2
}
trap clean_up EXIT
trap 'failed_line=$LINENO' ERR

start() {
    "$@" >"$state/$1.log" 2>&1 &
    daemons+=($!)
}

await() {
    for _ in {1..600}; do
        "$@" && return
        sleep 0.2
    done
    echo "error: gave up waiting for: $*" >&2
    return 1
}

node_is_idle() { [ "$(sinfo --noheader --nodes=up --format=%T 2>/dev/null)" = idle ]; }
queue_is_empty() { [ -z "$(squeue --noheader)" ]; }

start_slurm() {
    local ports
    read -ra ports < <(python3 -c '
import socket
held = [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]
print(*(one.getsockname()[1] for one in held))')
    chmod 755 "$state"
    mkdir "$state/controller" "$state/node"
    export SLURM_CONF=$state/slurm.conf
    cat >"$SLURM_CONF" <<CONF
ClusterName=check
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=${ports[0]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
MessageTimeout=60
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=up NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=${ports[1]}
NodeName=off NodeHostname=off NodeAddr=127.0.0.1 Port=${ports[2]} State=DOWN Reason="new riser"
PartitionName=all Nodes=up,off Default=YES
CONF
    mungekey --create --keyfile="$state/munge.key"
    start munged --foreground --socket="$state/munge.socket" --key-file="$state/munge.key" \
        --pid-file="$state/munged.pid" --seed-file="$state/munged.seed"
    await test -S "$state/munge.socket"
    start slurmctld -D
    start slurmd -D -N up
    await node_is_idle
}

# Takes the exit code, a pattern for each line that must be printed, `--`, and the script's arguments.
expect() {
    local wanted=$1 code=0 patterns=() pattern printed
    while shift && [ "$1" != -- ]; do patterns+=("$1"); done
    printed=$("$repository/slurm/run-on-nodes.sh" "${@:2}" 2>&1) || code=$?
    echo "$printed"
    [ "$code" = "$wanted" ] || { echo "error: expected exit code $wanted, not $code" >&2 && return 1; }
    for pattern in "${patterns[@]}"; do
        grep -q -- "$pattern" <<<"$printed" || { echo "error: expected a line like: $pattern" >&2 && return 1; }
    done
}

# The site's own settings are not for this cluster.
unset "${!SLURM_@}" "${!SBATCH_@}" "${!SQUEUE_@}" "${!SINFO_@}" CUDA_VISIBLE_DEVICES
start_slurm

mkdir "$state/lib" "$state/work"
cc -shared -fPIC -Wl,-Bsymbolic -o "$state/lib/libcuda.so" "$repository"/tests/fixtures/libcuda/*.c
# An empty file hides a real NVML.
touch "$state/lib/libnvidia-ml.so" "$state/lib/libnvidia-ml.so.1"
export LD_LIBRARY_PATH=$state/lib LIBCUDA_FIXTURE_LOG=$state/calls.txt LIBCUDA_FIXTURE_CARDS=2
cd "$state/work"
cat >"my case.yaml" <<'CASE'
title: A sync succeeds
steps: [{ sync: device, as: wait }]
symptom: [main.wait.error == none]
expected: reproduced
CASE
runs="100%j of 'my' runs"

expect 0 '^up: ok' -- up "$runs" "my case.yaml"
for file in up/device-0/complete.json up/device-1/complete.json up.log; do
    test -s "$runs"/*/"$file"
done
expect 1 '^up: FAILED with exit code 1' -- up "$runs" "my case.yaml" --set expected=absent
grep -q 'my case' "$runs/history.html"
expect 3 '^up: ok' '^off: NO RESULT: the node is down.*new riser' '^typo1: NO RESULT' -- 'up,off,typo[1-2]' "$runs" "my case.yaml"
LIBCUDA_FIXTURE_FAULTS='cuInit 1+ fail 803' expect 3 '^up: FAILED with exit code 3' -- up "$runs" "my case.yaml"
SBATCH_PARTITION=none expect 3 '^up: NO RESULT: .*partition' -- up "$runs"

cat >timed.yaml <<'CASE'
title: A sync takes time
steps: [{ sync: device, as: wait }]
symptom: [main.wait.wall < 1 min]
expected: reproduced
CASE
expect 0 '^up: ok' -- --check up checked timed.yaml
[ "$(jq .rounds checked/*/up/device-0/cases/timed.json)" = 5 ]
# Start times are in whole seconds, and this night must start after the other.
sleep 1
LIBCUDA_FIXTURE_CARDS=1 expect 1 '^up: ok' 'up, .* is missing' -- --check --wait 600 up checked timed.yaml --min-rounds 2
grep -q 'is missing' checked/history.html

LIBCUDA_FIXTURE_FAULTS='cuCtxSynchronize 1+ hang' expect 3 '^up: NO RESULT: cancelled' -- --wait 5 up "$runs" "my case.yaml"
await queue_is_empty

blocker=$(sbatch --parsable --exclusive --output=/dev/null --wrap='sleep 600')
expect 3 '^up: NO RESULT: cancelled after 2 s; .*PENDING' -- --wait 2 up "$runs" "my case.yaml"
scancel "$blocker" && blocker=
await queue_is_empty
echo "The Slurm script passes."
