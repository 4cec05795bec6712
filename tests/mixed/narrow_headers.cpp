// The narrow types against CUDA's own, whose headers also run on the host. This needs no GPU.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <doctest/doctest.h>

#include <cmath>
#include <cstring>

#include "support/narrow_reference.hpp"
#include "weft/core/narrow.hpp"

namespace {

template <class Ours, class Theirs>
void compare(const test::NarrowReference& reference) {
  static_assert(sizeof(Ours) == sizeof(Theirs) && alignof(Ours) == alignof(Theirs));
  const auto differ = [](auto x) {
    const Theirs theirs(x);
    typename Ours::bits_type bits;
    std::memcpy(&bits, &theirs, sizeof bits);
    return Ours(x).bits() != bits;
  };
  int wrong_values = 0, wrong_from_float = 0, wrong_from_double = 0;
  for (int pattern = 0; pattern < reference.patterns(); ++pattern) {
    const auto bits = static_cast<typename Ours::bits_type>(pattern);
    Theirs theirs;
    std::memcpy(static_cast<void*>(&theirs), &bits, sizeof bits);
    wrong_values += !test::is_same_number(Ours::from_bits(bits), static_cast<float>(theirs));
  }
  for (const float x : reference.boundaries<float>()) wrong_from_float += differ(x);
  // From a double, but not from a float, CUDA's 8-bit types keep the sign of a NaN.
  for (const double x : reference.boundaries<double>()) wrong_from_double += !std::isnan(x) && differ(x);
  CHECK(wrong_values == 0);
  CHECK(wrong_from_float == 0);
  CHECK(wrong_from_double == 0);
}

TEST_CASE("narrow types have the bits of CUDA's, at all values and rounding boundaries") {
  compare<weft::float16, __half>(test::float16_reference);
  compare<weft::bfloat16, __nv_bfloat16>(test::bfloat16_reference);
  compare<weft::float8_e4m3, __nv_fp8_e4m3>(test::e4m3_reference);
  compare<weft::float8_e5m2, __nv_fp8_e5m2>(test::e5m2_reference);
}

}  // namespace
