#!/usr/bin/env bash
# Usage: ranks.sh WEFT-SOLVE BACKEND. Under $MPIEXEC, three ranks give one answer, one report and one exit status.
set -euo pipefail
# shellcheck source=tests/examples/common.sh
source "${0%/*}/common.sh"
backend=$2
weft_solve=$program
program=on_ranks

# Each rank notes its status and succeeds, so that the launcher neither kills the others nor adds to the output.
cat >rank.sh <<'END'
rank=${OMPI_COMM_WORLD_RANK:-$PMI_RANK}
# NCCL refuses two ranks on one GPU unless it takes them for different hosts.
export NCCL_HOSTID=weft-test-$rank NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1
"${@//@RANK@/$rank}"
echo $? >"status.$rank"
END

# @RANK@ in an argument becomes the rank. Returns the status that all ranks have, or else 99.
on_ranks() {
  rm -f status.*
  timeout 120 "$MPIEXEC" -n 3 bash rank.sh "$weft_solve" --backend "$backend" "$@" </dev/null || return 99
  [[ $(<status.0) == "$(<status.1)" && $(<status.0) == "$(<status.2)" ]] || return 99
  return "$(<status.0)"
}

# expect_once STATUS PATTERN ARGUMENT...: as expect, and no line is repeated.
expect_once() {
  expect "$@"
  [[ -z $(sort <<<"$output" | grep . | uniq -d) ]] || fail "several ranks printed the same"
}

expect_once 0 "5 x 5, 15 entries, real.*backend $backend, 3 ranks.*converged" spd.mtx --rhs spd_rhs.mtx --rtol 1e-12 \
  --output x.mtx
expect_values x.mtx 1e-10 1 2 3 4 5

gzip -kf complex.mtx
expect_once 0 'complex.*gmres.*converged' complex.mtx.gz --rhs complex_rhs.mtx --partition balanced --rtol 1e-12 \
  --output x.mtx.gz
gzip -df x.mtx.gz
expect_values x.mtx 1e-10 1 0 0 1 1 -1

expect 1 '400 x 400, 1920 entries.*limit.*plan.*3 passes' --laplacian 20x20 --max-iterations 3 --explain
expect_once 2 'unknown option --tolerance' spd.mtx --tolerance 1
cp spd.mtx on_0.mtx
cp spd.mtx on_2.mtx
expect_once 3 'on_1.mtx: cannot open.*on rank 1' on_@RANK@.mtx
[[ $backend != cuda ]] || exit 0 # each start takes seconds, and the rest does not depend on the backend

expect_once 0 '^spy: +5 x 1' spd_rhs.mtx --spy together.svg
"$weft_solve" spd_rhs.mtx --spy alone.svg >/dev/null
cmp together.svg alone.svg || fail "three ranks draw another picture than one"
expect_once 0 '^weft-solve [0-9.]+$' --version
printf '%%%%MatrixMarket matrix array real general\n2 1\n1\n0\n' >first_axis.mtx
expect_once 1 'try --solver gmres' exchange.mtx --rhs first_axis.mtx --precond none
expect_once 3 'several ranks cannot read a pipe' /dev/stdin
expect_once 3 'has 3 entries, but the matrix has 5 rows' spd.mtx --rhs complex_rhs.mtx
expect_once 3 'row 0.*try --precond none' exchange.mtx
expect_once 3 'absent/x.mtx' spd.mtx --output absent/x.mtx
head -n 6 spd.mtx >truncated.mtx
expect_once 3 'truncated.mtx:6: the file ends after' truncated.mtx
