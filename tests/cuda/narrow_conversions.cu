// On the device, the narrow types against CUDA's own and against the conversions that the host uses.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cstdint>
#include <cstring>

#include "support/backend.hpp"

namespace {

/// Rounds the float with these bits, and widens the narrow number with the last of them.
template <class Ours, class Theirs>
struct Differs {
  WEFT_FN bool operator()(std::int64_t pattern) const {
    using Format = typename Ours::format;
    using Bits = typename Ours::bits_type;
    const auto word = static_cast<std::uint32_t>(pattern);
    float x;
    memcpy(&x, &word, sizeof x);
    Theirs theirs(x);
    Bits bits;
    memcpy(&bits, &theirs, sizeof bits);
    if (Ours(x).bits() != bits || Format::template encode<std::int32_t>(x) != bits) return true;

    bits = static_cast<Bits>(word);
    memcpy(static_cast<void*>(&theirs), &bits, sizeof bits);
    const float ours = Ours::from_bits(bits), portable = Format::template decode<float>(std::int32_t{bits});
    if (ours != ours) return portable == portable || static_cast<float>(theirs) == static_cast<float>(theirs);
    return ours != portable || ours != static_cast<float>(theirs);
  }
};

template <class Ours, class Theirs>
std::int64_t differences() {
  weft::Scalar<std::int64_t, weft::Cuda> count;
  count = sum(weft::elementwise(Differs<Ours, Theirs>{}, weft::iota(std::int64_t{1} << 32)));
  return count.value();
}

TEST_CASE("narrow types convert all 2^32 floats as CUDA's do") {
  CHECK(differences<weft::float16, __half>() == 0);
  CHECK(differences<weft::bfloat16, __nv_bfloat16>() == 0);
  CHECK(differences<weft::float8_e4m3, __nv_fp8_e4m3>() == 0);
  CHECK(differences<weft::float8_e5m2, __nv_fp8_e5m2>() == 0);
}

}  // namespace
