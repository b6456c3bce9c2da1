#!/bin/sh
# Submits three shards to the Slurm that is running, requeues the first, and waits for the merge.
#   requeue.sh SUBMIT [FLAG-OF-FUZZ...]
set -eu

wait_for() {
    tries=0
    until [ -s "$1" ]; do
        tries=$((tries + 1))
        [ "$tries" -le 6000 ] || { squeue && echo "there is still no $1" >&2 && exit 1; }
        sleep 0.05
    done
}

submit=$1
shift
jobs=$("$submit" 'array 100%' 3 "$@")
wait_for 'array 100%/shard-1/progress.json'
scontrol requeue "${jobs% *}_1"
wait_for 'array 100%/exit-code'
