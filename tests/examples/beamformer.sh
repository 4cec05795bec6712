#!/usr/bin/env bash
# Usage: beamformer.sh EXAMPLE. Its precisions and options.
set -euo pipefail
# shellcheck source=tests/examples/common.sh
source "${0%/*}/common.sh"

for precision in fp32 tf32 fp16; do
  expect 0 'All values match' --precision $precision
done
expect 0 'sum of the power: [1-9]' --snapshots 3 --sensors 5 --beams 7 --frequencies 2
expect 2 "--backend must be one of .*cpu, not 'fpga'" --backend fpga
