#!/usr/bin/env bash
# Usage: contraction.sh EXAMPLE. Its sample and options.
set -euo pipefail
# shellcheck source=tests/examples/common.sh
source "${0%/*}/common.sh"

expect 0 'norm: 33.267492.*norm: 51.9310855.*All values match' --cut Ej
expect 0 'All values match' --sample 14
expect 0 'All values match' --sample 22 --workspace 64
expect 2 '--sample must be a whole number of at least 14 and at most 32' --sample 33
expect 2 '--workspace must be a whole number' --workspace much
