#pragma once

#include <cstdint>
#include <type_traits>

namespace weft::detail {

/// What a copy needs to know of a number type.
struct Width {
  std::int64_t bytes;
  int alignment;

  template <class S>
  static constexpr Width of() {
    return {sizeof(S), alignof(S)};
  }
};

/// Bytes of any type that one instruction moves.
template <int Bytes>
struct __attribute__((may_alias)) Word {
  using Part =
      std::conditional_t<(Bytes > 2), std::uint32_t, std::conditional_t<Bytes == 2, std::uint16_t, std::uint8_t>>;
  alignas(Bytes) Part parts[Bytes / sizeof(Part)];
};

/// Calls `f(Word<bytes>{})`, for a power of two up to 16.
template <class F>
void with_word(int bytes, const F& f) {
  if (bytes == 16) return f(Word<16>{});
  if (bytes == 8) return f(Word<8>{});
  if (bytes == 4) return f(Word<4>{});
  if (bytes == 2) return f(Word<2>{});
  f(Word<1>{});
}

}  // namespace weft::detail
