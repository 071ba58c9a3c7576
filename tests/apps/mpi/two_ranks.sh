#!/usr/bin/env bash
# two_ranks.sh MPIEXEC QPNC_MPI QPNC: two ranks say what qpnc says, and an error on one ends both.
set -euo pipefail
mpiexec=$1 shared=$2 alone=$3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# shellcheck source=tests/apps/mpi/environment.sh
source "$(dirname "$0")/environment.sh"

fail() {
  echo "$1" >&2
  cat "$scratch"/* >&2
  exit 1
}

# same STATUS ARGUMENT...: both give this status, the same output and the same errors.
same() {
  local expected=$1 one=0 two=0
  shift
  "$alone" "$@" >"$scratch/one" 2>"$scratch/one-errors" || one=$?
  "$mpiexec" -n 2 "$shared" "$@" >"$scratch/two" 2>"$scratch/two-errors" || two=$?
  [[ $one == "$expected" && $two == "$expected" ]] || fail "statuses $one and $two for $*"
  diff "$scratch/one" "$scratch/two" || fail "outputs differ for $*"
  diff <(grep '^[a-z]\+\[' "$scratch/one-errors") <(grep '^[a-z]\+\[' "$scratch/two-errors") || fail "errors differ for $*"
}

"$alone" lattice.qpn --memory 3K --explain >"$scratch/one"
grep -q slices "$scratch/one" || fail "the lattice is not sliced"
same 0 lattice.qpn --memory 3K
same 0 sweeps.qpn --seed 1 --format json
same 0 search.qpn --seed 1 --format json
same 1 sweeps.qpn --seed 1 -D bound=0.7
[[ $(grep -c 'error\[' "$scratch/two-errors") == 1 ]] || fail "a failed point must give one message"
same 1 long_output.qpn
same 1 long_output.qpn --format csv --explain

# Records. Each rank scores a half, and the second half alone has a mistake or an impossible record.
awk 'BEGIN { srand(1); print "id,S[0],S[1],S[2],S[3],S[4],S[5],S[6],S[7],S[8],S[9],S[10],S[11],Off"
  for (r = 0; r < 400; ++r) { line = r
    for (i = 0; i < 12; ++i) { bit = rand() < 0.8 ? bit : rand() < 0.5; line = line "," (rand() < 0.3 ? "" : bit + 0) }
    print line "," (r == 300 ? 1 : 0) } }' >"$scratch/records.csv"
head -n 300 "$scratch/records.csv" >"$scratch/possible.csv"
score=(hidden.qpn --data "$scratch/records.csv" -q 'logP(record)' -q 'map(S[0], S[1] | record)')
same 0 "${score[@]}" -q 'E(S[2] + table(record, "id") | record)'
same 1 "${score[@]}" -q 'log(250 - table(record, "id")) + 1 / (table(record, "id") - 100)'
same 0 hidden.qpn --fit "$scratch/possible.csv" -q 'P(S[5] | S[4] = 1)'
cat hidden.qpn - >"$scratch/loop.qpn" <<'END'
import "records.csv" as records;
for r in records[296..304] { query hidden : logP(r); }
END
same 0 "$scratch/loop.qpn"
grep -q 'warning\[impossible' "$scratch/two-errors" || fail "an impossible record must be told"

if "$mpiexec" -n 1 "$shared" sweeps.qpn : -n 1 "$shared" missing.qpn >"$scratch/two" 2>"$scratch/two-errors"; then
  fail "a file that one rank lacks must fail the run"
fi
[[ $(grep -c 'error\[' "$scratch/two-errors") == 1 ]] || fail "a file that one rank lacks must give one message"
grep -q 'missing.qpn.*on rank 1' "$scratch/two-errors" || fail "the message must name the file and the rank"
