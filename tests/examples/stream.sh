#!/usr/bin/env bash
# Usage: stream.sh EXAMPLE. Its precisions and options.
set -euo pipefail
# shellcheck source=tests/examples/common.sh
source "${0%/*}/common.sh"

for precision in fp32 fp16 bf16 fp8; do
  expect 0 'All values match' --precision $precision --size 10001
done
expect 2 "--precision must be one of fp64, .*, not 'half'" --precision half
