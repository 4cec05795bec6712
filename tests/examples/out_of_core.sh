#!/usr/bin/env bash
# Usage: out_of_core.sh EXAMPLE. Its options, and problems that are larger than a limit which the kernel enforces.
set -euo pipefail
# shellcheck source=tests/examples/common.sh
source "${0%/*}/common.sh"

rm -rf scratch && mkdir scratch
expect 0 'disk [1-9].*converged.*All values match' --solver gmres --unknowns 20000 --rows 301 --depth 207 \
  --gpu-memory 4MB --host-memory 4MB --scratch scratch --output product.npy
[[ $(stat -c %s product.npy) == $((128 + 8 * 301 * 301)) ]] || fail "product.npy is not 301 x 301"
expect 3 'beside 8 vectors, needs at least [0-9]+ bytes' --gpu-memory 1MB --host-memory 1MB
expect 0 'disk 0.*All values match' --gpu-memory detect --host-memory detect --unknowns 5000 --rows 50
expect 2 '--host-memory: "12M" is no size' --host-memory 12M

# CUDA's libraries alone map more than the limit below.
expect 2 'must be one of' --backend none
[[ $output != *cuda* ]] || exit 0

# Of this, OpenBLAS reserves 128 MiB and MPI some more. The sparse matrix and the dense result have 280 MB each.
ulimit -s 1024
ulimit -d $((256 * 1024))
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
capped=(--scratch scratch)
expect 3 'out of host memory' "${capped[@]}" --host-memory 1GB --unknowns 700000 --rows 0
expect 0 'disk [1-9].*All values match' "${capped[@]}" --host-memory 70MB --unknowns 700000 --rows 0
expect 0 'All values match' "${capped[@]}" --host-memory 20MB --unknowns 0 --rows 5900 --depth 8
[[ -z $(ls -A scratch) ]] || fail "files are left in the scratch directory"
