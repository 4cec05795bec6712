#!/usr/bin/env bash
# Usage: factorization.sh EXAMPLE. Tables of ratings, good and bad. Values come from a dense NumPy program.
set -euo pipefail
# shellcheck source=tests/examples/common.sh
source "${0%/*}/common.sh"
ratings=${0%/*}/data/ratings

expect 0 '^Usage: example_factorization' --help
expect 0 'held-out RMSE after 10 epochs: 0\.330445004' --epochs 10
expect 2 '--held-out needs a file' --held-out 0.1

# All of these hold the same ratings.
fitted='^4 users, 4 items, 10 ratings for training, 2 held out.*30 epochs: 0\.926457133.*30 epochs: 0\.873207726'
gzip -c "$ratings/movielens.csv" >movielens.csv.gz
for file in "$ratings"/* movielens.csv.gz; do expect 0 "$fitted" "$file"; done
OMP_NUM_THREADS=1 program=$MPIEXEC expect 0 "$fitted" -n 3 "$1" "$ratings/movielens.csv"

expect 0 '12 ratings for training, 0 held out' --held-out 0 "$ratings/movielens.csv"
expect 3 'all ratings are held out' --held-out 1 "$ratings/movielens.csv"
expect 3 '^missing.csv: No such file' missing.csv
head -c 60 movielens.csv.gz >cut.csv.gz
expect 3 '^cut.csv.gz: unexpected end of file' cut.csv.gz

# refuse TEXT MESSAGE
refuse() {
  printf '%b' "$1" >bad.csv
  expect 3 "^bad.csv$2" bad.csv
}
refuse 'user,item,rating\n' ': there are no ratings'
refuse '1,2\n' ':1: expected a user, an item and a rating'
refuse '1,2,3\r\n\r\n1,3,3,5\r\n' ':3: the line has 4 fields, but the first has 3'
refuse '1,2,good\n' ":1: the rating 'good' is not a finite number"
refuse '1,2,nan\n' ":1: the rating 'nan' is not a finite number"
refuse '1;2;3,500\n' ":1: the comma in the rating '3,500' may mark decimals or thousands"
refuse '1,2,3\n1,,3\n' ':2: the item is missing'
refuse '1,2,3\n1,3,3\n1,2,4\n' ':3: user 1 rated item 2 on line 1 too'
refuse 'user,item,time\n1,2,3\n' ':1: .*names no column for the rating'
refuse 'user,item,rating,score\n1,2,3,4\n' ':1: .*more than one column for the rating'
refuse '1,2,3\n1,"3,4\n' ':2: a quote is not closed'
refuse '1,"2"x,3\n' ':1: text follows a closing quote'
refuse '\xff\xfe1\0,\0' ': this is not text in UTF-8'

printf '1,1,1e9\n1,2,-1e9\n2,1,0\n2,2,1e9\n' >huge.csv
expect 3 'the training diverged' --held-out 0 huge.csv
