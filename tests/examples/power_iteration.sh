#!/usr/bin/env bash
# Usage: power_iteration.sh EXAMPLE. Its options, and the command line that the examples share. Values are SciPy's.
set -euo pipefail
# shellcheck source=tests/examples/common.sh
source "${0%/*}/common.sh"

expect 0 '^Usage: example_power_iteration' --help
expect 0 'after 7 steps: 6\.29072792' --side 5 --steps=7
expect 2 "--side must be a whole number of at least 2, not '2.5'" --side 2.5
expect 2 '--steps needs a value' --steps
expect 2 '--steps is given twice' --steps 1 --steps 2
expect 2 "unexpected argument '--size'" --size 5
