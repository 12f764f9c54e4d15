#!/usr/bin/env bash
# check_run.sh LOCKSTEP SOLVERS WORKLOAD [OPTION...] runs a workload as a new user would, with first-use checks and an
# empty store. Every problem must be verified, on a solver that matches the regular expression, with no warning.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
fail() { echo "FAILED: $*" >&2 && exit 1; }

status=0
LOCKSTEP_CACHE_DIR=$work/cache LOCKSTEP_PROVE=1 LOCKSTEP_LOG=warning "$1" run "${@:3}" -i 1 --json \
    >"$work/results" 2>"$work/log" || status=$?
cat "$work/results" "$work/log"
((status == 0)) || fail "the exit status is $status"
[[ -s $work/results ]] || fail "nothing ran"
! grep '^lockstep: warning' "$work/log" || fail "there were warnings"
! grep -v '"error": *[0-9]' "$work/results" || fail "those results were not verified"
! grep -vE "\"solver\": *\"($2)\"" "$work/results" || fail "those ran on a solver that is not $2"
echo "$(wc -l <"$work/results") problems were verified."
