#!/usr/bin/env bash
# One node's job: run-on-nodes.sh submits it with the file for the exit code, then the command.
# SBATCH_* variables override these lines.
#SBATCH --job-name=gpu-repro
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --time=90
#SBATCH --no-requeue

"${@:2}"
code=$?
echo "$code" >"$1"
exit "$code"
