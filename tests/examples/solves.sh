#!/usr/bin/env bash
# Usage: solves.sh WEFT-SOLVE BACKEND. Each solver, preconditioner and precision gives the known solution.
set -euo pipefail
# shellcheck source=tests/examples/common.sh
source "${0%/*}/common.sh"
backend=$2

# solves SOLVER PRECONDITIONER PRECISION:RTOL:TOLERANCE
solves() {
  local precision rtol tolerance
  IFS=: read -r precision rtol tolerance <<<"$3"
  local method=(--backend "$backend" --precision "$precision" --precond "$2" --solver "$1" --rtol "$rtol")
  local shown="$1, preconditioner $2, $precision precision, backend $backend.*converged"

  expect 0 "5 x 5, 15 entries, real.*$shown" spd.mtx --rhs spd_rhs.mtx --output x.mtx "${method[@]}"
  expect_values x.mtx "$tolerance" 1 2 3 4 5

  [[ $1 != cg && $1 != *-cg && $1 != minres && $2 != ic0 ]] || return 0
  expect 0 "3 x 3, 7 entries, complex.*$shown" complex.mtx --rhs complex_rhs.mtx --output x.mtx "${method[@]}"
  expect_values x.mtx "$tolerance" 1 0 0 1 1 -1
}

double=double:1e-12:1e-10 single=single:1e-5:1e-3
for precision in $double $single mixed:1e-12:1e-10 refined:1e-14:1e-12; do
  solves cg none "$precision"
  solves cg jacobi "$precision"
  solves gmres amg "$precision"
done
for solver in single-reduction-cg minres bicgstab bicg cgs fgmres lsqr; do solves "$solver" jacobi $double; done
for precond in none block-jacobi chebyshev ilu0 ic0; do solves bicg "$precond" $single; done
solves cgs ilu0 $single

# The column is b itself.
expect 0 '5 x 1.*lsqr, preconditioner none.*converged' spd_rhs.mtx --rhs spd_rhs.mtx --solver lsqr --output x.mtx \
  --backend "$backend" --explain
expect_values x.mtx 1e-12 1

expect 0 '[3-5] levels.*converged after 1?[0-9] iterations' --backend "$backend" --laplacian 20x30x40 --precond amg --explain
expect 0 '24000 x 24000, 162800 entries.*converged.*plan.*3 passes.*sliced' --backend "$backend" --laplacian 20x30x40 --explain
