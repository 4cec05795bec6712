#!/usr/bin/env bash
# Usage: solves.sh WEFT-SOLVE BACKEND. Every method in every precision gives the known solution.
set -euo pipefail
# shellcheck source=tests/examples/common.sh
source "${0%/*}/common.sh"
backend=$2

for precision in double:1e-12:1e-10 mixed:1e-12:1e-10 single:1e-5:1e-3; do
  IFS=: read -r precision rtol tolerance <<<"$precision"
  for precond in none jacobi; do
    for solver in cg bicgstab gmres; do
      method=(--backend "$backend" --precision "$precision" --precond "$precond" --solver "$solver" --rtol "$rtol")
      shown="$solver, preconditioner $precond, $precision precision, backend $backend.*converged"

      expect 0 "5 x 5, 15 entries, real.*$shown" spd.mtx --rhs spd_rhs.mtx --output x.mtx "${method[@]}"
      expect_values x.mtx "$tolerance" 1 2 3 4 5

      [[ $solver != cg ]] || continue
      expect 0 "3 x 3, 7 entries, complex.*$shown" complex.mtx --rhs complex_rhs.mtx --output x.mtx "${method[@]}"
      expect_values x.mtx "$tolerance" 1 0 0 1 1 -1
    done
  done
done

expect 0 '24000 x 24000, 162800 entries.*converged.*plan.*3 passes.*sliced' --backend "$backend" --laplacian 20x30x40 --explain
