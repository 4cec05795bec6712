#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/backend/host/narrow_lanes.hpp"
#include "weft/backend/row_product.hpp"

namespace weft::detail::host {

// Internal linkage, and a parameter of `Pack`: files built for different instruction sets may be linked together.
#if defined(__AVX512F__)
constexpr int register_bytes = 64;
#elif defined(__AVX__)
constexpr int register_bytes = 32;
#else
constexpr int register_bytes = 16;
#endif

/// The same for every instruction set, so that the order of a sum does not depend on it.
inline constexpr int pack_lanes = 8;

/// Asks for what a stream through `data[i]` will need soon. The steps of a pass take turns, so each stream comes in
/// bursts, between which the hardware's own prefetcher would leave memory idle.
template <bool ForWriting = false, class T>
WEFT_INLINE void prefetch_ahead(const T* data, std::int64_t i, std::uintptr_t distance = 2048) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(data) + static_cast<std::uintptr_t>(i) * sizeof(T);
  __builtin_prefetch(reinterpret_cast<const void*>(address + distance),
                     ForWriting);  // NOLINT(performance-no-int-to-ptr)
}

template <class T>
concept Packable = std::is_same_v<T, float> || std::is_same_v<T, double>;
/// What packs load and store.
template <class S>
concept PackStorage = Packable<S> || Narrow<S>;

/// Eight numbers, in as many SIMD registers as that takes.
template <class T, int RegisterBytes = register_bytes>
struct Pack {
  static constexpr int width = std::min(pack_lanes, RegisterBytes / int{sizeof(T)});
  static constexpr int parts = pack_lanes / width;
  using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  // NOLINTBEGIN(modernize-use-using): g++ ignores these attributes on a dependent alias
  typedef T Register __attribute__((vector_size(width * sizeof(T))));
  typedef T Unaligned __attribute__((vector_size(width * sizeof(T)), aligned(sizeof(T))));
  typedef Bits Mask __attribute__((vector_size(width * sizeof(T))));
  // NOLINTEND(modernize-use-using)

  Register part[parts];

  WEFT_INLINE static Pack all(T value) {
    Pack result;
    WEFT_UNROLL
    for (int p = 0; p < parts; ++p) result.part[p] = value - Register{};  // unlike +, this keeps a negative zero
    return result;
  }

  template <class S>
  WEFT_INLINE static Pack load(const S* data) {
    if constexpr (Narrow<S> && !std::is_same_v<T, float>) {
      float widened[pack_lanes];
      Pack<float, RegisterBytes>::load(data).store(widened);
      return load(widened);
    }
    Pack result{};
    WEFT_UNROLL
    for (int p = 0; p < parts; ++p) {
      if constexpr (std::is_same_v<S, T>) {
        result.part[p] = *reinterpret_cast<const Unaligned*>(data + p * width);
      } else if constexpr (Narrow<S> && std::is_same_v<T, float>) {
        result.part[p] = NarrowLanes<S, width>::load(data + p * width);
      } else {
        WEFT_UNROLL
        for (int l = 0; l < width; ++l) result.part[p][l] = static_cast<T>(data[p * width + l]);
      }
    }
    return result;
  }

  template <class S, class Column>
  WEFT_INLINE static Pack gather(const S* data, const Column* places) {
    Pack result{};
    WEFT_UNROLL
    for (int p = 0; p < parts; ++p) {
      result.part[p] = gather_part(data, places + p * width, std::make_index_sequence<width>{});
    }
    return result;
  }

  template <class S, class Column, std::size_t... Lane>
  WEFT_INLINE static Register gather_part(const S* data, const Column* places, std::index_sequence<Lane...>) {
    return Register{static_cast<T>(data[places[Lane]])...};
  }

  template <class S>
  WEFT_INLINE void store(S* data) const {
    WEFT_UNROLL
    for (int p = 0; p < parts; ++p) {
      if constexpr (std::is_same_v<S, T>) {
        *reinterpret_cast<Unaligned*>(data + p * width) = part[p];
      } else if constexpr (Narrow<S> && std::is_same_v<T, float>) {
        NarrowLanes<S, width>::store(data + p * width, part[p]);
      } else {
        WEFT_UNROLL
        for (int l = 0; l < width; ++l) data[p * width + l] = static_cast<S>(part[p][l]);
      }
    }
  }

  WEFT_INLINE T operator[](int lane) const { return part[lane / width][lane % width]; }

  /// Zero, even for a NaN, in the lanes whose bit is clear.
  WEFT_INLINE Pack only(std::uint32_t bits) const {
    Pack result;
    WEFT_UNROLL
    for (int p = 0; p < parts; ++p) {
      Mask lane_bits{};
      WEFT_UNROLL
      for (int l = 0; l < width; ++l) lane_bits[l] = 1 << (p * width + l);
      result.part[p] = (lane_bits & static_cast<Bits>(bits & 0xff)) != 0 ? part[p] : Register{};
    }
    return result;
  }

  WEFT_INLINE Pack rounded() const {
    Pack result = *this;
    WEFT_UNROLL
    for (int p = 0; p < parts; ++p) keep_rounded(result.part[p]);
    return result;
  }

  /// `f` of whole registers.
  template <class F, class... More>
  WEFT_INLINE Pack map(const F& f, const More&... more) const {
    Pack result;
    WEFT_UNROLL
    for (int p = 0; p < parts; ++p) result.part[p] = f(part[p], more.part[p]...);
    return result;
  }

#define WEFT_PACK_OPERATOR(op)                                               \
  friend WEFT_INLINE Pack operator op(const Pack& a, const Pack& b) {        \
    Pack result;                                                             \
    WEFT_UNROLL                                                              \
    for (int p = 0; p < parts; ++p) result.part[p] = a.part[p] op b.part[p]; \
    return result;                                                           \
  }
  WEFT_PACK_OPERATOR(+)
  WEFT_PACK_OPERATOR(-)
  WEFT_PACK_OPERATOR(*)
  WEFT_PACK_OPERATOR(/)
#undef WEFT_PACK_OPERATOR
};

}  // namespace weft::detail::host
