#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <string>

#include "weft/core/philox.hpp"
#include "weft/sparse/formula.hpp"

namespace weft {
namespace detail {

/// A random permutation of the positions below `size`, so that its first items are distinct without a table of them.
struct Shuffle {
  std::uint64_t seed, size;
  int half_bits;

  /// A Feistel network permutes the numbers of twice `half_bits` bits, and is applied until one is below `size`.
  WEFT_FN std::int64_t operator()(std::int64_t k) const {
    const std::uint64_t mask = (std::uint64_t{1} << half_bits) - 1;
    auto position = static_cast<std::uint64_t>(k);
    do {
      std::uint64_t high = position >> half_bits, low = position & mask;
      for (std::uint64_t round = 0; round < 4; ++round) {
        const std::uint64_t mixed = high ^ (philox(seed, low, 2 + round).first & mask);
        high = low;
        low = mixed;
      }
      position = high << half_bits | low;
    } while (position >= size);
    return static_cast<std::int64_t>(position);
  }
};

template <class S, class Index>
struct DrawEntry {
  Shuffle shuffle;
  std::int64_t first, cols;
  Index *i, *j;
  S* values;

  WEFT_FN void operator()(std::int64_t k) const {
    const std::int64_t position = shuffle(first + k);
    i[k] = static_cast<Index>(position / cols);
    j[k] = static_cast<Index>(position % cols);
    values[k] = convert<S>(Uniform<S>{shuffle.seed}(position));
  }
};

}  // namespace detail

/// A matrix with `round(density * rows * cols)` entries at distinct positions, each uniform in [0, 1). It depends on
/// these arguments alone.
template <detail::SparseMatrix M>
M random(std::int64_t rows, std::int64_t cols, double density, std::uint64_t seed = 0,
         const typename M::backend_type& backend = {}, const typename M::distribution_type& distribution = {}) {
  using S = detail::storage_t<typename M::precision_type>;
  using Where = detail::site_for<M>;
  using Global = typename Where::Global;
  static_assert(detail::Floating<S>, "weft: a random matrix has a floating-point precision");
  const detail::Frame frame(rows, cols, distribution);
  return detail::at_site<Where>(backend, [&](Where site) {
    site.evaluation.join(frame.range.get());
    std::int64_t count = 0;
    detail::Buffer<Global> i, j;
    detail::Buffer<S> values;
    detail::check_frame<typename M::index_type>(frame, [&] {
      if (!(density >= 0 && density <= 1))
        detail::fail({"the density must be from 0 to 1, but is ", std::to_string(density)});
      const std::int64_t size = Extents<2>(rows, cols).size();
      const double wanted = std::nearbyint(density * static_cast<double>(size));
      const std::int64_t total = wanted < static_cast<double>(size) ? static_cast<std::int64_t>(wanted) : size;
      const IndexRange mine =
          frame.ranks() ? detail::even_share(total, frame.team().rank(), frame.team().size()) : IndexRange{0, total};
      detail::check_fits_index<typename M::index_type>(count = mine.size(), "entries");
      const auto positions = static_cast<std::uint64_t>(size);
      const detail::Shuffle shuffle{seed, positions, static_cast<int>(std::bit_width(positions | 63) + 1) / 2};
      i = {backend, count};
      j = {backend, count};
      values = {backend, count};
      detail::Engine<typename M::backend_type>::for_each(
          backend, count, 100,
          detail::DrawEntry<S, Global>{shuffle, mine.first, cols, i.data(), j.data(), values.data()});
    });
    return detail::matrix_from<M>(site, detail::Assembly(site, frame, count, i.data(), j.data()).rows(values.data()));
  });
}

}  // namespace weft
