#!/usr/bin/env bash
# Usage: pagerank.sh EXAMPLE. Graph files, good and bad. Values are those of SciPy's direct solver.
set -euo pipefail
# shellcheck source=tests/examples/common.sh
source "${0%/*}/common.sh"
graphs=${0%/*}/data/graphs

expect 0 '^Usage: example_pagerank' --help

# All files hold one graph, under different names.
gzip -c "$graphs/snap.txt" >snap.txt.gz
gzip -c "$graphs/weighted.mtx" >weighted.mtx.gz
cat "$graphs/snap.txt" - <<<$'0\t5' >repeated.txt
tr '\t' ' ' <"$graphs/snap.txt" >spaces.txt
sed $'s/$/\t\r/' "$graphs/snap.txt" >trailing_tab.txt
for file in "$graphs/snap.txt" snap.txt.gz repeated.txt spaces.txt trailing_tab.txt; do
  expect 0 $'^7 nodes, 11 links, 1 dangling\nnode 30: 0\\.282462163.*node 1001: 0\\.0296664641$' "$file"
done
expect 0 'node 3: 0\.282462163$' --top 1 --unweighted weighted.mtx.gz
expect 0 'node c: 0\.282462163$' --top 1 --unweighted "$graphs/weighted.csv"
expect 0 'node 3: 0\.262939941$' --top 1 "$graphs/weighted.mtx"
expect 0 'node c: 0\.262939941$' --top 1 --weighted "$graphs/weighted.csv"
expect 0 'node 200: 0\.25182149$' --top 1 --undirected snap.txt.gz
expect 0 'node 30: 0\.218405537$' --top 1 --damping 0.5 snap.txt.gz
OMP_NUM_THREADS=1 program=$MPIEXEC expect 0 'node 30: 0\.282462163' -n 3 "$1" snap.txt.gz

mkfifo "pipe.$$"
expect 3 'a pipe cannot be read twice' "pipe.$$"
rm "pipe.$$"
expect 2 'at most 1' --damping 85
expect 2 'give only one' --weighted --unweighted snap.txt.gz

# refuse TEXT MESSAGE [OPTION]
refuse() {
  printf '%b' "$1" >bad.txt
  expect 3 "^bad.txt$2" "${@:3}" bad.txt
}
banner='%%MatrixMarket matrix coordinate real general\n'
refuse '# nothing\n' ': there are no links'
refuse '1\n' ':1: expected two nodes'
refuse '1 2\n2 3 4\n' ':2: the line has 3 fields'
refuse '1 2 1082040961\n' ':1: .*give --weighted or --unweighted'
refuse '1 2\n' ':1: --weighted needs a third field' --weighted
refuse '1 2 1\n2 1 -1\n' ':2: the weight is negative' --weighted
refuse 'follower followed\n1 2\n' ':1: .*if it is a header, begin it with #'
refuse "${banner}2 3 0\n" ': .*this one is 2 x 3'
refuse "${banner}2 2 1\n1 2 -1\n" ': a weight is negative'
refuse "${banner}2 2 1\n1 3 1\n" ':3: the column index 3'
