#!/usr/bin/env bash
# Usage: command_line.sh WEFT-SOLVE. Defaults, messages and exit statuses.
set -euo pipefail
# shellcheck source=tests/examples/common.sh
source "${0%/*}/common.sh"

expect 0 'Usage: weft-solve.*Exit status' --help
expect 0 '^weft-solve [0-9]+\.[0-9]+\.[0-9]+$' --version

expect 0 'cg, preconditioner jacobi, double precision, backend openmp' spd.mtx --output=x.mtx
expect_values x.mtx 1e-6 1 1 1 1 1
expect 0 'method: gmres' complex.mtx
expect 0 'backend serial.*converged' spd.mtx --backend serial
expect 0 'converged' /dev/stdin <spd.mtx
expect 0 'method: gmres' spd.mtx --restart 2
expect 0 'complex' --laplacian 3 --rhs complex_rhs.mtx --output x.mtx
expect_values x.mtx 1e-6 2.5 1 3 0 2.5 -2

"$program" --laplacian 1 --output /dev/stdout >log
[[ $(<log) == matrix:*converged*%%MatrixMarket*1 ]] || fail "/dev/stdout did not add x to the log: $(<log)"

cp spd_rhs.mtx 'a<b.mtx'
expect 0 '^spy: +5 x 1, 5 entries, drawn in A.svg$' 'a<b.mtx' --spy A.svg
[[ $(<A.svg) == '<svg'*'a&lt;b.mtx'*'5 x 1, 5 entries'*'</svg>' ]] || fail "the picture is wrong: $(<A.svg)"
expect 0 '^spy: +3 x 3, 7 entries, drawn in A.svg$' complex.mtx --spy=A.svg
expect 0 'spy: +12 x 12.*converged' --laplacian 3x4 --spy A.svg --rtol 1e-6
[[ $(<A.svg) == *'Laplacian 3x4'* ]] || fail "the picture has no title: $(<A.svg)"
expect 3 'must be square' spd_rhs.mtx --spy A.svg --output x.mtx
expect 3 'absent/A.svg' spd.mtx --spy absent/A.svg

expect 1 'limit' --laplacian 50x50 --max-iterations 3 --plot c.svg
[[ $(<c.svg) == '<svg'*'Laplacian 50x50'*'iteration_limit after 3'*'</svg>' ]] || fail "the plot is wrong: $(<c.svg)"
[[ $(grep -cE '[0-9],[0-9.]+$' c.svg) == 4 ]] || fail "the plot does not have four points: $(<c.svg)"
expect 0 'converged after 3000' --laplacian 6000 --plot c.svg
(($(wc -c <c.svg) < 20000)) || fail "the plot grows with the iterations"
expect 0 'converged' 'a<b.mtx' --solver lsqr --plot c.svg
[[ $(<c.svg) == *'a&lt;b.mtx'* && $(<c.svg) != *nan* ]] || fail "the plot is wrong: $(<c.svg)"
expect 3 'absent/c.svg' spd.mtx --plot absent/c.svg

printf '%%%%MatrixMarket matrix array real general\n2 1\n1\n0\n' >first_axis.mtx
expect 1 'indefinite.*try --solver gmres' exchange.mtx --rhs first_axis.mtx --precond none
expect 0 'converged' exchange.mtx --rhs first_axis.mtx --precond none --solver gmres

expect 2 'either a matrix file or --laplacian'
expect 2 'either a matrix file or --laplacian' spd.mtx --laplacian 4
expect 2 'goes after --rhs' spd.mtx spd_rhs.mtx
expect 2 'unknown option --tolerance' spd.mtx --tolerance 1
expect 2 "--solver must be cg, .* or lsqr, not 'lu'" spd.mtx --solver lu
expect 2 "--partition must be even or balanced, not 'rows'" spd.mtx --partition rows
expect 2 '--rtol needs a value' spd.mtx --rtol
expect 2 '--output needs a value' spd.mtx --output --explain
expect 2 '--explain takes no value' spd.mtx --explain=yes
expect 2 '--restart is only for gmres' spd.mtx --solver cg --restart 5
expect 2 '--block-size is only for' spd.mtx --block-size 2
expect 2 'adjoint of the preconditioner' spd.mtx --solver bicg --precond amg
expect 2 '--restart must be' spd.mtx --restart 0
expect 2 '--max-iterations must be' spd.mtx --max-iterations 1.5
for rtol in -1 nan inf 1e-8x; do expect 2 "--rtol must be.*'$rtol'" spd.mtx --rtol "$rtol"; done
for grid in 0 4x x4 4x-4 2x2x2x2 4,4; do expect 2 "--laplacian must be.*'$grid'" --laplacian "$grid"; done

expect 3 'absent.mtx' absent.mtx
expect 3 'a pipe cannot be read twice' <(cat spd.mtx)
expect 3 'must be square, but is 5 x 1' spd_rhs.mtx
expect 3 'has 3 entries, but the matrix has 5 rows' spd.mtx --rhs complex_rhs.mtx
expect 3 'row 0.*try --precond none' exchange.mtx
expect 3 'pivot of row 0.*try --precond none' exchange.mtx --precond ilu0
expect 3 'absent/x.mtx' spd.mtx --output absent/x.mtx
expect 3 'Index' --laplacian 100000x100000
head -n 6 spd.mtx >truncated.mtx
expect 3 'truncated.mtx' truncated.mtx
