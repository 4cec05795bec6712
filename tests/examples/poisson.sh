#!/usr/bin/env bash
# Usage: poisson.sh EXAMPLE. Its options. The value is that of SciPy's direct solver.
set -euo pipefail
# shellcheck source=tests/examples/common.sh
source "${0%/*}/common.sh"

expect 0 '^Usage: example_poisson' --help
expect 0 'largest error: 0\.000211755107' --points 21
expect 2 '--points must be a whole number of at least 4' --points 2
