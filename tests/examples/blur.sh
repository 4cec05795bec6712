#!/usr/bin/env bash
# Usage: blur.sh EXAMPLE. Its options. The values are those of SciPy's fftconvolve.
set -euo pipefail
# shellcheck source=tests/examples/common.sh
source "${0%/*}/common.sh"

expect 0 '^Usage: example_blur' --help
for method in direct fft; do
  for precision in fp64 fp32 fp16; do
    expect 0 'All values match' --method $method --precision $precision
  done
  expect 0 'sum: 651266761.maximum: 105090\.13.first pixel: 6400.' --rows 301 --cols 200 --kernel 20 --blurs 3 --method $method
done
expect 0 'All values match' --backend cpu

echo old >blurred.png
expect 3 'overflows this precision' --rows 301 --cols 200 --kernel 20 --blurs 3 --precision fp16 --output blurred.png
[[ $(<blurred.png) == old ]] || fail "a failed run changed the picture"
expect 0 'All values match' --output blurred.png
[[ $(od -An -tx1 -w24 -N24 blurred.png) == *'89 50 4e 47 '*' 00 00 00 30 00 00 00 40' ]] || fail "it is no PNG of 48 x 64"
rm blurred.png
expect 3 'cannot write' --output missing/blurred.png

expect 2 'a kernel of 32 does not fit within the image' --rows 31
expect 2 '--method must be one of' --method fast
