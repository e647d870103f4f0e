#!/usr/bin/env bash
# Runs gpu-repro on every card of each node in a list, as one Slurm job a node, and gathers the runs.
set -euo pipefail

usage() {
    cat <<'TEXT'
Usage: run-on-nodes.sh [--check] [--wait SECONDS] NODES FOLDER [ARGUMENT...]

  NODES     a Slurm host list, such as 'gpu[01-08],gpu12'
  FOLDER    gets <time>/<node>/ for each node, and history.html over all that it holds
  ARGUMENT  goes to `gpu-repro run`
  --check   also fails where the night is worse than earlier ones in FOLDER (`gpu-repro history --check`)
  --wait    cancels the jobs that have not ended by then [default: 14400]

The nodes must see FOLDER, the working folder and gpu-repro (from PATH) at the same paths.
Timings take 5 processes each, unless GPU_REPRO_MIN_ROUNDS or --min-rounds says otherwise.
SBATCH_PARTITION, SBATCH_GRES, SBATCH_TIMELIMIT and the like reach sbatch.
Exit codes: 0 all as expected, 1 a case failed or got worse, 2 bad usage, 3 an error or a node with no result.
TEXT
}

refuse() {
    echo "error: $1" >&2
    exit 2
}

wait_seconds=14400 check=
while true; do
    case ${1:-} in
    -h | --help) usage && exit ;;
    --check) check=yes && shift ;;
    --wait) wait_seconds=${2:-} && shift $(($# < 2 ? 1 : 2)) ;;
    *) break ;;
    esac
done
[ $# -ge 2 ] || { usage >&2 && exit 2; }
[[ $wait_seconds =~ ^[1-9][0-9]*$ ]] || refuse "--wait takes a number of seconds, not '$wait_seconds'"
command -v sbatch >/dev/null || refuse "sbatch is not on PATH"
program=$(command -v gpu-repro) || refuse "gpu-repro is not on PATH"
program=$(realpath --no-symlinks -- "$program")
mapfile -t nodes < <(scontrol show hostnames "$1" | awk '!seen[$0]++')
[[ -n $1 && ${#nodes[@]} -gt 0 ]] || refuse "'$1' names no node"
folder=$(realpath --canonicalize-missing --no-symlinks -- "$2")
[[ $folder != *\\* ]] || refuse "Slurm cannot write a log to a path with a backslash: $folder"
shift 2

# As a variable, so that an argument overrides it.
export GPU_REPRO_MIN_ROUNDS=${GPU_REPRO_MIN_ROUNDS:-5}

night=$folder/$(date -u +%Y-%m-%dT%H-%M-%SZ)-$$
mkdir -p "$night" || refuse "cannot make $night"
# By node: the job while it is queued or running, and how it was last seen or why there is none.
declare -A job_of=() state_of=()

# Slurm accepts a job for a node that is down, and keeps it queued for ever.
submit() {
    local node=$1 state id
    shift
    state=$(sinfo --all --noheader --Node --nodes="$node" --format='%T (%E)' | sed -n 1p) || state="not answered for"
    if [[ -z $state || $state =~ ^(down|drain|fail|inval|future) ]]; then
        state_of[$node]="the node is ${state:-in no partition}"
    elif id=$(sbatch --parsable --nodelist="$node" --output="${night//%/%%}/$node.log" \
        "$(dirname "$(realpath "$0")")/node.sbatch" "$night/$node.exit" \
        "$program" run --device all --require-gpu --label "$node" --out "$night/$node" "$@" 2>"$night/$node.log"); then
        job_of[$node]=${id%%;*}
    else
        state_of[$node]=$(tail -n 1 "$night/$node.log")
    fi
}

# A controller that does not answer is asked again later.
poll() {
    local listed node state
    listed=$(squeue --all --noheader --me --states=all --format='%i %T (%r)') || return 0
    for node in "${!job_of[@]}"; do
        state=$(sed -n "s/^${job_of[$node]} //p" <<<"$listed")
        state_of[$node]="job ${job_of[$node]} is ${state:-gone}"
        [[ $state =~ ^(PENDING|CONFIGURING|RUNNING|COMPLETING|SUSPENDED) ]] || unset "job_of[$node]"
    done
}

# Prints a line for the node, and returns its exit code.
report() {
    local node=$1 code
    if [ -n "${job_of[$node]:-}" ]; then
        echo "$node: NO RESULT: cancelled after $wait_seconds s; ${state_of[$node]:-Slurm does not answer}"
    elif ! code=$(cat "$night/$node.exit" 2>/dev/null); then
        echo "$node: NO RESULT: ${state_of[$node]}"
    elif [ "$code" = 0 ]; then
        echo "$node: ok" && return 0
    else
        echo "$node: FAILED with exit code $code; see $night/$node.log"
        [[ $code =~ ^[12]$ ]] && return "$code"
    fi
    return 3
}

trap '[ ${#job_of[@]} -eq 0 ] || scancel "${job_of[@]}"' EXIT
for node in "${nodes[@]}"; do
    submit "$node" "$@"
done
echo "Waiting for the jobs of ${#job_of[@]} of ${#nodes[@]} nodes. Runs and logs go to $night"
for ((pause = 1, deadline = SECONDS + wait_seconds; ${#job_of[@]} > 0 && SECONDS < deadline; pause += pause < 30)); do
    sleep $((pause < deadline - SECONDS ? pause : deadline - SECONDS))
    poll
done

worst=0
for node in "${nodes[@]}"; do
    report "$node" || worst=$(($? > worst ? $? : worst))
done >"$night/nodes.txt"
cat "$night/nodes.txt"

if page=$("$program" history "$folder" --format html); then
    echo "$page" >"$folder/history.html"
    echo "The history is in $folder/history.html"
else
    worst=$((worst ? worst : 3))
fi
if [ -n "$check" ]; then
    "$program" history "$folder" --check >"$night/history.txt" || {
        worst=$(($? == 1 ? (worst ? worst : 1) : 3))
        echo "$(head -n 1 "$night/history.txt"); see $night/history.txt"
    }
fi
exit "$worst"
