#pragma once

#include <cstdint>

#include "weft/backend/buffer.hpp"
#include "weft/core/math.hpp"
#include "weft/plan/terms.hpp"

/// Loops over a term in another order than that of a pass: along an axis, or into strided memory. These are the forms
/// for a device, whose neighbouring threads take neighbouring entries. For a CPU's, see host/sweeps.hpp.
namespace weft::detail {

/// An array as three axes, of which the second is folded.
struct FoldShape {
  std::int64_t outer, length, inner;
};

/// Where totals go: as they are to `partial`, or if that is null, finished to `result`.
template <class T, class Finish, class S>
struct FoldOutput {
  using finish_type = Finish;
  using stored = S;
  T* partial;
  S* result;

  WEFT_FN WEFT_INLINE void store(std::int64_t i, const T& total) const {
    if (partial != nullptr) {
      partial[i] = total;
    } else {
      result[i] = convert<S>(Finish{}(total));
    }
  }
};

struct DeviceSweeps {
  static constexpr int in_flight = 4;

  struct Side {
    template <class F, class... Args>
    WEFT_FN WEFT_INLINE static auto call(const F& f, const Args&... args) {
      return f(args...);
    }
  };

  struct AtEntry {
    std::int64_t i;

    template <class Term>
    WEFT_FN WEFT_INLINE typename Term::type leaf(const Term& term) const {
      if constexpr (is_constant<Term>) {
        return term.value;
      } else {
        return convert<typename Term::type>(term[i]);
      }
    }

    template <class F, class... Args>
    WEFT_FN WEFT_INLINE typename Apply<F, Constant<Args>...>::type branch(const F& op, const Args&... args) const {
      return op(args...);
    }
  };

  template <class Term>
  WEFT_FN WEFT_INLINE static typename Term::type entry(const Term& term, std::int64_t i) {
    const AtEntry visitor{i};
    return fold(term, visitor);
  }

  /// Of the entries i, i + step and so on below `last`.
  template <class Fold, class Term>
  WEFT_FN WEFT_INLINE static auto total_of(const Term& whole, std::int64_t i, std::int64_t last, std::int64_t step) {
    const auto term = hoist<Side>(whole);
    const Fold f{};
    typename Term::type total = Fold::template identity<typename Term::type>();
    WEFT_NO_UNROLL
    for (; i + (in_flight - 1) * step < last; i += in_flight * step) {
      const auto a = entry(term, i), b = entry(term, i + step), c = entry(term, i + 2 * step),
                 d = entry(term, i + 3 * step);
      total = f(total, f(f(a, b), f(c, d)));
    }
    WEFT_NO_UNROLL
    for (; i < last; i += step) total = f(total, entry(term, i));
    return total;
  }

  /// A few lanes fold each piece of a row.
  template <class Fold, class Term, class Output>
  struct RowPieces {
    using T = typename Term::type;
    Term term;
    Output output;
    std::int64_t length, pieces, piece_length;
    Divisor by_pieces;

    WEFT_FN T share(std::int64_t piece, int lane, int lanes) const {
      const std::int64_t row = piece / by_pieces, start = (piece - row * pieces) * piece_length;
      return total_of<Fold>(term, row * length + start + lane, row * length + math::min(start + piece_length, length),
                            lanes);
    }
    WEFT_FN T add(const T& a, const T& b) const { return Fold{}(a, b); }
    WEFT_FN void store(std::int64_t piece, const T& total) const { output.store(piece, total); }
  };

  /// Pieces take the indices of the axis in turn, so a slab is rows of `width` entries, and a thread folds a column.
  template <class Fold, class Term, class Output>
  struct Columns {
    Term term;
    Output output;
    std::int64_t slab_size, width;
    Divisor by_width;

    WEFT_FN void operator()(std::int64_t k) const {
      const std::int64_t slab = k / by_width, first = slab * slab_size;
      output.store(k, total_of<Fold>(term, first + k - slab * width, first + slab_size, width));
    }
  };

  /// Enough to fill a device, and to keep each sum short. It depends on the shape alone, so sums repeat.
  template <class T>
  static std::int64_t pieces_of(const FoldShape& shape) {
    if (shape.inner == 1) return math::max<std::int64_t>(1, math::ceil_div(shape.length, 4096));
    const std::int64_t to_fill = math::min(shape.length / 32, (std::int64_t{1} << 19) / (shape.outer * shape.inner));
    return math::max(math::max<std::int64_t>(1, to_fill), math::ceil_div(shape.length, 512));
  }

  /// Writes the totals of each piece of the axis, as an array `outer` x `pieces` x `inner`.
  template <class Fold, class B, class Term, class Output>
  static void fold_pieces(const B& backend, const Term& term, const FoldShape& shape, std::int64_t pieces,
                          const Output& output) {
    if (shape.inner == 1) {
      const std::int64_t length = pieces > 1 ? 4096 : shape.length;
      const RowPieces<Fold, Term, Output> rows{term, output, shape.length, pieces, length, Divisor::of(pieces)};
      return Engine<B>::fold_groups(backend, shape.outer * pieces, length, rows);
    }
    const std::int64_t width = pieces * shape.inner;
    Engine<B>::for_each(
        backend, shape.outer * width, shape.length / pieces,
        Columns<Fold, Term, Output>{term, output, shape.length * shape.inner, width, Divisor::of(width)});
  }

  template <class S, class Term, int Rank>
  struct Scatter {
    static constexpr int spacing = 256;
    Term whole;
    std::int64_t count;
    S* data;
    Offsets<Rank> offsets;

    WEFT_FN void operator()(std::int64_t k) const {
      const auto term = hoist<Side>(whole);
      const std::int64_t first = k / spacing * spacing * in_flight + k % spacing;
      typename Term::type values[in_flight]{};
      WEFT_UNROLL
      for (int u = 0; u < in_flight; ++u) {
        if (first + u * spacing < count) values[u] = entry(term, first + u * spacing);
      }
      WEFT_UNROLL
      for (int u = 0; u < in_flight; ++u) {
        if (first + u * spacing < count) data[offsets(first + u * spacing)] = convert<S>(values[u]);
      }
    }
  };

  /// Writes entry i to `data[offsets(i)]`.
  template <class B, class Term, class S, int Rank>
  static void scatter(const B& backend, const Term& term, std::int64_t count, S* data, const Offsets<Rank>& offsets) {
    using Work = Scatter<S, Term, Rank>;
    Engine<B>::for_each(backend, math::ceil_div(count, Work::spacing * in_flight) * Work::spacing, in_flight,
                        Work{term, count, data, offsets});
  }
};

}  // namespace weft::detail
