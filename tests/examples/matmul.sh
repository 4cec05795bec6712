#!/usr/bin/env bash
# Usage: matmul.sh EXAMPLE. Its precisions and options.
set -euo pipefail
# shellcheck source=tests/examples/common.sh
source "${0%/*}/common.sh"

for precision in fp32 tf32 fp16 bf16 fp8 int8 complex-fp64 complex-fp16; do
  expect 0 'All values match' --precision $precision --rows 67 --cols 45
done
expect 0 'All values match' --backend cpu --rows 1
expect 2 '--rows must be a whole number of at least 1' --rows 0
