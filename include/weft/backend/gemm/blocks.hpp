#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "weft/backend/buffer.hpp"
#include "weft/backend/gemm/entries.hpp"

namespace weft::detail {

/// A product as calls of the backend's BLAS. That is one call if it takes the operands as they are. Those that it
/// does not take, for their type, strides, alignment or size, are copied a block at a time.
template <class B, class T, class SA, class SB, class SC>
class BlockedGemm {
  using Types = typename Blas<B>::template Types<T, SA, SB>;
  using WA = typename Types::Left;
  using WB = typename Types::Right;
  using Sum = typename Types::Sum;
  static constexpr bool can_write = std::is_same_v<Sum, T> && Blas<B>::template writes<WA, SC>;

 public:
  BlockedGemm(const B& backend, const Gemm<T, SA, SB, SC>& gemm)
      : backend_(backend),
        gemm_(gemm),
        arena_(gemm.arena),
        rules_(Blas<B>::template rules<WA>(gemm.shape, gemm.allows_tf32)) {
    const GemmShape& shape = gemm.shape;
    a_ = in_place<WA>(gemm.a, shape.rows, false);
    b_ = in_place<WB>(gemm.b, shape.cols, true);
    choose_blocks(rules_.most);
    if (a_ && b_ && writes_result()) return;
    GemmShape most = rules_.most_staged;
    const std::int64_t room = arena_.left() - std::min(Blas<B>::workspace_bytes, arena_.left() / 2);
    for (choose_blocks(most); copies().bytes() > room && halve(most);) choose_blocks(most);
    const Copies counts = copies();
    a_copy_ = arena_.take<WA>(backend, counts.a);
    b_copy_ = arena_.take<WB>(backend, counts.b);
    sums_ = arena_.take<Sum>(backend, counts.sums);
    totals_ = arena_.take<total_t<T>>(backend, counts.totals);
  }

  void run() {
    const GemmShape& all = gemm_.shape;
    for (std::int64_t b = 0; b < all.batch; b += block_.batch) {
      for (std::int64_t i = 0; i < all.rows; i += block_.rows) {
        for (std::int64_t j = 0; j < all.cols; j += block_.cols) {
          run_block({b, i, j, 0}, {std::min(block_.batch, all.batch - b), std::min(block_.rows, all.rows - i),
                                   std::min(block_.cols, all.cols - j), 0});
        }
      }
    }
  }

 private:
  /// The entries of each buffer.
  struct Copies {
    std::int64_t a, b, sums, totals;

    std::int64_t bytes() const {
      const auto of = [](std::int64_t count, std::int64_t width) { return Arena::rounded(count * width); };
      return of(a, sizeof(WA)) + of(b, sizeof(WB)) + of(sums, sizeof(Sum)) + of(totals, sizeof(total_t<T>));
    }
  };

  Copies copies() const {
    const std::int64_t results = writes_result() ? 0 : block_.batch * block_.rows * block_.cols;
    return {a_ ? 0 : block_.batch * block_.rows * block_.depth, b_ ? 0 : block_.batch * block_.cols * block_.depth,
            results, !Floating<T> && rounds() > 1 ? results : 0};
  }

  /// False if the blocks are as small as they get.
  bool halve(GemmShape& most) const {
    constexpr std::int64_t least = 16;
    most = block_;
    if (most.batch > 1) return (most.batch /= 2) > 0;
    std::int64_t& longest = most.depth > std::max(most.rows, most.cols) ? most.depth
                            : most.rows > most.cols                     ? most.rows
                                                                        : most.cols;
    return std::exchange(longest, math::ceil_div(longest, 2 * least) * least) > least;
  }

  std::int64_t padded(std::int64_t extent) const {
    return extent == 1 && rules_.takes_vector ? 1 : math::ceil_div(extent, rules_.granule) * rules_.granule;
  }

  void choose_blocks(GemmShape most) {
    // Past these depths a sum of products of limbs could be rounded, or overflow.
    if constexpr (!Floating<T>) {
      constexpr int in_float = std::is_signed_v<real_of<SA>> && std::is_signed_v<real_of<SB>> ? 1024 : 256;
      const std::int64_t products = std::is_same_v<real_of<Sum>, float> ? in_float : Integer<Sum> ? 1 << 16 : 1 << 20;
      most.depth = std::min(most.depth, Complex<T> ? products / 2 : products);
    }
    const auto evenly = [](std::int64_t extent, std::int64_t limit) {
      return extent <= limit ? extent
                             : std::min(limit, math::ceil_div(extent, 64 * math::ceil_div(extent, limit)) * 64);
    };
    const GemmShape& all = gemm_.shape;
    block_ = {std::min(all.batch, most.batch), padded(evenly(all.rows, most.rows)), padded(evenly(all.cols, most.cols)),
              padded(evenly(all.depth, most.depth))};
  }

  /// How many calls add to a block of the result.
  std::int64_t rounds() const {
    return math::ceil_div(gemm_.shape.depth, block_.depth) * limbs_of<T, SA> * limbs_of<T, SB>;
  }

  template <class S>
  bool fits(const S* data, std::int64_t lines, std::int64_t length, std::int64_t pitch,
            std::int64_t batch_pitch) const {
    if (gemm_.shape.batch == 1) batch_pitch = 0;
    return length <= pitch && pitch <= rules_.most_pitch && batch_pitch >= 0 && padded(lines) == lines &&
           padded(length) == length && padded(pitch) == pitch && batch_pitch % rules_.granule == 0 &&
           reinterpret_cast<std::intptr_t>(data) % rules_.alignment == 0;
  }

  template <class W, class S>
  std::optional<BlasFactor<W>> in_place([[maybe_unused]] const Matrices<const S>& m, [[maybe_unused]] std::int64_t rows,
                                        [[maybe_unused]] bool conjugates_by_depth) const {
    if constexpr (std::is_same_v<W, S>) {
      for (const bool by_depth : {true, false}) {
        const Matrices<const S> lines = by_depth ? m : m.transposed();
        const std::int64_t count = by_depth ? rows : gemm_.shape.depth, length = by_depth ? gemm_.shape.depth : rows;
        const std::int64_t pitch = count > 1 ? lines.row_pitch : length;
        const bool is_allowed =
            (by_depth || !rules_.only_by_depth) && (!m.is_conjugated || by_depth == conjugates_by_depth);
        if (is_allowed && (length == 1 || lines.col_pitch == 1) && fits(m.data, count, length, pitch, m.batch_pitch)) {
          return BlasFactor<W>{m.data, m.batch_pitch, pitch, by_depth, m.is_conjugated};
        }
      }
    }
    return std::nullopt;
  }

  bool writes_result() const {
    const auto& [shape, a, b, c, alpha, beta, allows_tf32, arena] = gemm_;
    if (!can_write || (rounds() > 1 && (!std::is_same_v<SC, T> || alpha.cell != nullptr))) return false;
    if (Integer<T> && !(rounds() == 1 && alpha.is(1) && (beta.is(0) || beta.is(1)))) return false;
    return (shape.cols == 1 || c.col_pitch == 1) && fits(c.data, shape.rows, shape.cols, c.row_pitch, c.batch_pitch);
  }

  /// The entries of a factor from `first` on, as BLAS takes them.
  template <class W, class S>
  BlasFactor<W> factor(const std::optional<BlasFactor<W>>& whole, const Matrices<const S>& first, W* copy,
                       std::int64_t batch, std::int64_t rows, std::int64_t depth, int limb) const {
    if constexpr (std::is_same_v<W, S>) {
      if (whole) return {first.data, whole->batch_pitch, whole->pitch, whole->by_depth, whole->is_conjugated};
    }
    const bool lies_across = rows > 1 && first.row_pitch == 1 && (first.col_pitch != 1 || depth == 1);
    const bool by_depth = rules_.only_by_depth || !lies_across;
    const std::int64_t lines = by_depth ? rows : depth, length = by_depth ? depth : rows;
    const auto out = Matrices<W>::packed(copy, padded(lines), padded(length));
    const FactorEntry<W, T, S> entry{by_depth ? first : first.transposed(), lines, length, limb};
    Blas<B>::fill(backend_, batch, padded(lines), padded(length), out, entry, by_depth && lies_across);
    return {copy, out.batch_pitch, out.row_pitch, by_depth, false};
  }

  void run_block(const GemmShape& at, GemmShape size) {
    const Matrices<SC> c = gemm_.c.from(at.batch, at.rows, at.cols);
    const auto sums = Matrices<Sum>::packed(sums_.data(), padded(size.rows), padded(size.cols));
    RunningTotal<T, Sum> total{{}, {sums.data, sums.batch_pitch, sums.row_pitch, 1}};
    const Weight<Sum> zero{Sum{}}, one{convert<Sum>(1)};
    bool is_first = true;
    for (std::int64_t k = 0; k < gemm_.shape.depth; k += block_.depth) {
      size.depth = std::min(block_.depth, gemm_.shape.depth - k);
      const GemmShape shape{size.batch, padded(size.rows), padded(size.cols), padded(size.depth)};
      for (int p = 0; p < limbs_of<T, SA>; ++p) {
        const auto a =
            factor(a_, gemm_.a.from(at.batch, at.rows, k), a_copy_.data(), size.batch, size.rows, size.depth, p);
        // Higher limbs would only add to bits that the result does not have.
        for (int q = 0; q < limbs_of<T, SB> && p + q < limbs_of<T, T>; ++q, is_first = false) {
          const auto b =
              factor(b_, gemm_.b.from(at.batch, at.cols, k), b_copy_.data(), size.batch, size.cols, size.depth, q);
          if constexpr (can_write) {
            if (sums.data == nullptr) {
              const Weight<T>& beta = is_first ? gemm_.beta : one;
              Blas<B>::multiply(backend_,
                                BlasCall<T, WA, WB, SC>{shape, a, b, c, gemm_.alpha, beta, gemm_.allows_tf32, arena_});
              continue;
            }
          }
          if constexpr (!Floating<T>) {
            if (!is_first) set_aside(total, size);
            total.scale = std::uint64_t{1} << ((p + q) * limb_bits);
          }
          const Weight<Sum>& beta = Floating<T> && !is_first ? one : zero;
          Blas<B>::multiply(backend_,
                            BlasCall<Sum, WA, WB, Sum>{shape, a, b, sums, one, beta, gemm_.allows_tf32, arena_});
        }
      }
    }
    if (sums.data == nullptr) return;
    const ResultEntry<T, SC, RunningTotal<T, Sum>> entry{total, c, gemm_.alpha, gemm_.beta};
    Blas<B>::fill(backend_, size.batch, size.rows, size.cols, c, entry, false);
  }

  /// Frees the sums for the next call.
  void set_aside(RunningTotal<T, Sum>& total, const GemmShape& size) const {
    const auto totals = Matrices<total_t<T>>::packed(totals_.data(), size.rows, size.cols);
    Blas<B>::fill(backend_, size.batch, size.rows, size.cols, totals, total, false);
    total.earlier = {totals.data, totals.batch_pitch, totals.row_pitch, 1};
  }

  const B& backend_;
  const Gemm<T, SA, SB, SC>& gemm_;
  Arena arena_;
  BlasRules rules_;
  GemmShape block_;
  std::optional<BlasFactor<WA>> a_;
  std::optional<BlasFactor<WB>> b_;
  Buffer<WA> a_copy_;
  Buffer<WB> b_copy_;
  Buffer<Sum> sums_;
  Buffer<total_t<T>> totals_;
};

}  // namespace weft::detail
