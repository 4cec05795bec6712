#!/usr/bin/env bash
# Usage: quench.sh EXAMPLE. Its options, on a short chain whose exact value comes from NumPy.
set -euo pipefail
# shellcheck source=tests/examples/common.sh
source "${0%/*}/common.sh"

expect 0 '2 devices.*<Z> at site 3: 0\.5667375' --sites 6 --bond 8 --steps 10 --devices 2 --host-memory 1GB --scratch .
expect 3 'at site [0-9]+ needs [0-9]+ bytes' --gpu-memory 1000 --host-memory 1000
expect 2 '--host-memory: ' --host-memory plenty
expect 2 '--sites must be a whole number of at least 2' --sites 1
