# shellcheck shell=bash
# What the tests of the programs share. Their first argument is the program.

program=$1
cp "${BASH_SOURCE[0]%/*}"/data/*.mtx .

fail() {
  printf '%s %s\n%s\nFAILED: %s\n' "${program##*/}" "$last_arguments" "$output" "$1"
  exit 1
}

# expect STATUS PATTERN ARGUMENT...: runs the program and checks its exit status and what it printed.
expect() {
  local status=0
  last_arguments=${*:3}
  output=$("$program" "${@:3}" 2>&1) || status=$?
  ((status == $1)) || fail "the exit status is $status, not $1"
  [[ $output =~ $2 ]] || fail "the output does not match '$2'"
  [[ $output != *$'\r'* ]] || fail "it drew a progress line without a terminal"
}

# expect_values FILE TOLERANCE NUMBER...: checks the body of an array file, and removes it.
expect_values() {
  awk -v tolerance="$2" -v expected="${*:3}" '
    BEGIN { count = split(expected, values) }
    /^%/ || !seen_sizes++ { next }
    { for (k = 1; k <= NF; ++k) if ($k ~ /nan/ || ($k - values[++n]) ^ 2 > tolerance ^ 2) wrong = 1 }
    END { exit wrong || n != count }' "$1" || fail "expected ${*:3} in $(cat "$1")"
  rm "$1"
}
