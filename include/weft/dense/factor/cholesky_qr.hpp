#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "weft/backend/gemm/multiply.hpp"
#include "weft/dense/factor/copies.hpp"
#include "weft/dense/factor/ordered_sum.hpp"
#include "weft/dense/factor/site.hpp"

namespace weft::detail::factor {

/// Whether a matrix is not wide, and no rank holds all of it.
template <Dense X>
bool is_tall_and_split(const X& A) {
  const Partition* const partition = partition_of(A.space());
  return partition != nullptr && A.rows() >= A.cols() && partition->grid().places() > partition->grid().copies;
}

template <Dense X>
const char* reason_to_gather(const X& A) {
  return is_tall_and_split(A) ? ", by Householder reflections, since CholeskyQR declined it" : "";
}

/// What one pass of CholeskyQR has found.
struct PassFindings {
  double trace, squared_distance;  ///< of the Gram matrix, the latter from the identity
  double last_pivot;
  int code;
};

template <class W>
struct DiagonalEntry {
  Entries<const W> matrix;

  WEFT_FN double operator()(std::int64_t, std::int64_t k) const { return math::real(matrix(k, k)); }
};

/// Of a Hermitian matrix, from its lower triangle.
template <class W>
struct SquareOffIdentity {
  Entries<const W> matrix;

  WEFT_FN double operator()(std::int64_t j, std::int64_t i) const {
    const W difference = matrix(i, j) - W(i == j ? 1 : 0);
    return (i == j ? 1 : 2) * math::real(difference * math::conj(difference));
  }
};

struct ListedTerm {
  const double* terms;

  WEFT_FN double operator()(std::int64_t, std::int64_t k) const { return terms[k]; }
};

struct StoreTotal {
  double* totals;

  WEFT_FN void operator()(std::int64_t line, double total) const { totals[line] = total; }
};

template <class W>
struct ShiftDiagonal {
  Entries<W> matrix;
  const double* trace;
  double factor;

  WEFT_FN void operator()(std::int64_t k) const { matrix(k, k) = matrix(k, k) + W(factor * *trace); }
};

/// Shifted CholeskyQR, in double precision, of a matrix that several ranks hold. A pass sums G = Yᴴ Y over the ranks,
/// factors G = Rᴴ R on each, and makes Y R⁻¹ the next Y. Row-major Y and R are the column-major panels Yᵀ and Rᵀ, so
/// nothing is transposed. All members but `r` are collective.
template <Dense X>
class CholeskyQr {
  using B = backend_of<X>;
  using S = storage_t<precision_of<X>>;

 public:
  using Wide = complex_if<double, S>;

  /// Nothing unless A is tall and split, and far enough from losing rank.
  static std::optional<CholeskyQr> attempt(const X& A) {
    if (!is_tall_and_split(A)) return std::nullopt;
    CholeskyQr factors(A);
    const auto m = static_cast<double>(A.rows()), s = static_cast<double>(A.cols());
    // The shift lets the first pass succeed however ill-conditioned Y is, and leaves the others an easier Y.
    if (!factors.pass(11 * (m * s + s * (s + 1)) * (math::epsilon<double> / 2))) return std::nullopt;
    for (int unshifted = 0; unshifted < 2; ++unshifted) {
      const std::optional<double> distance = factors.pass(0);
      if (!distance) break;
      if (*distance <= 0.1) return factors;
    }
    return std::nullopt;
  }

  Entries<const Wide> r() const { return entries_of(r_).transposed().constant(); }

  void store_q(array_for<X>& Q) const { store(y_, Q); }

  void store_r(array_for<X>& R) const {
    abort_on_exception(team(), [&] { copy<Wide>(backend_, by_rows(Access::data(R), order()), r(), {Keep::upper}); });
  }

  /// Q times a row-major square matrix that each rank has.
  void store_q_times(const Wide* square, array_for<X>& U) const {
    Panel<Wide> product;
    on_all_ranks(&team(), [&] { product = times(y_, square); });
    store(product, U);
  }

 private:
  explicit CholeskyQr(const X& A) : backend_(A.space().backend()), rows_(by_whole_rows(*partition_of(A.space()))) {
    const Partition& given = *partition_of(A.space());
    const bool moves = !is_same_memory(&given, rows_.get());
    Buffer<S> moved;
    on_all_ranks(&team(), [&] {
      y_ = {backend_, A.cols(), rows_->share(0).owned};
      if (moves) moved = {backend_, rows_->held()};
    });
    Entries<const S> own = by_rows<const S>(Access::data(A), y_.cols, Access::stride(A));
    if (moves) {
      move_entries(backend_, "redistribution", given, Memory::at(own.data, Access::stride(A)), *rows_,
                   Memory::at(moved.data()), Width::of<S>());
      own = by_rows<const S>(moved.data(), y_.cols);
    }
    abort_on_exception(team(), [&] { copy<Wide>(backend_, entries_of(y_).transposed(), own); });
  }

  /// Whole rows with no overlap, on the same ranks.
  static Partition::Pointer by_whole_rows(const Partition& given) {
    if (given.axis(1).parts == 1) return given.bare().shared_from_this();
    RankGrid grid{{}, 1, given.grid().ranks};
    grid.axes.push_back(Axis::even(given.axis(0).extent, grid.places()));
    grid.axes.push_back(Axis::even(given.axis(1).extent, 1));
    return std::make_shared<Partition>(given.placing(), std::move(grid));
  }

  Team& team() const { return rows_->team(); }
  std::int64_t order() const { return y_.rows; }

  template <class T>
  Entries<T> by_rows(T* data, std::int64_t rows, std::int64_t stride = 1) const {
    return {data, rows, order(), order() * stride, stride};
  }

  /// The product of row-major matrices, the second of which is square.
  Panel<Wide> times(const Panel<Wide>& left, const Wide* square) const {
    const std::int64_t rows = left.cols, n = order();
    Panel<Wide> product(backend_, n, rows);
    multiply_dense(backend_, Gemm<Wide, Wide, Wide, Wide>{{1, rows, n, n},
                                                          Matrices<const Wide>::packed(left.data(), rows, n),
                                                          Matrices<const Wide>::packed(square, n, n).transposed(),
                                                          Matrices<Wide>::packed(product.data(), rows, n),
                                                          {Wide(1)},
                                                          {Wide(0)}});
    return product;
  }

  /// The distance of G from the identity, in Frobenius's norm, or nothing if a pivot is not positive.
  std::optional<double> pass(double shift) {
    Panel<Wide> g;
    on_all_ranks(&team(), [&] {
      g = {backend_, order(), order()};
      Engine<B>::for_each(backend_, order() * order(), 1, ClearEntry<Wide>{g.data()});
      if (y_.cols > 0 && rows_->is_first_copy()) Lapack<B>::gram(backend_, y_, g);
    });
    sum_in_rank_order(team(), backend_, reinterpret_cast<double*>(g.data()), order() * order() * (Complex<S> ? 2 : 1));
    PassFindings found{};
    on_all_ranks(&team(), [&] { found = factor_gram(g, shift); });

    // Ranks whose libraries round differently would each divide by an R of its own, which the last pivot gives away.
    const auto bits = std::bit_cast<std::int64_t>(found.last_pivot);
    std::int64_t votes[] = {found.code != 0 || !std::isfinite(found.last_pivot), bits, ~bits};
    team().max(votes);
    if (votes[0] != 0 || votes[1] != ~votes[2]) return std::nullopt;

    on_all_ranks(&team(), [&] {
      if (y_.cols > 0) Lapack<B>::divide(backend_, g, y_);
      r_ = r_.rows > 0 ? times(g, r_.data()) : std::move(g);
    });
    return std::sqrt(found.squared_distance);
  }

  PassFindings factor_gram(Panel<Wide>& g, double shift) const {
    const Buffer<PassFindings> findings(backend_, 1);
    const Buffer<double> squares(backend_, order());
    PassFindings* const found = findings.data();
    const Entries<Wide> gram = entries_of(g);
    fold_lines<Sum>(backend_, 1, order(), DiagonalEntry<Wide>{gram.constant()}, StoreTotal{&found->trace});
    fold_lines<Sum>(backend_, order(), order(), SquareOffIdentity<Wide>{gram.constant()}, StoreTotal{squares.data()});
    fold_lines<Sum>(backend_, 1, order(), ListedTerm{squares.data()}, StoreTotal{&found->squared_distance});
    if (shift > 0) Engine<B>::for_each(backend_, order(), 1, ShiftDiagonal<Wide>{gram, &found->trace, shift});
    Lapack<B>::cholesky(backend_, g, &found->code);
    copy<Wide>(backend_, gram, gram, {Keep::lower});  // cuSOLVER may use the other triangle as workspace
    Engine<B>::copy(backend_, &found->last_pivot, g.data() + order() * order() - 1, sizeof(double));
    return downloaded(backend_, found);
  }

  /// From this rank's rows, as a transposed panel, to an array with the map of A.
  void store(const Panel<Wide>& panel, array_for<X>& result) const {
    const Partition& wanted = *partition_of(result.space());
    const bool moves = !is_same_memory(&wanted, rows_.get());
    Buffer<S> own;
    on_all_ranks(&team(), [&] {
      if (moves) own = {backend_, rows_->held()};
      copy<Wide>(backend_, by_rows(moves ? own.data() : Access::data(result), panel.cols),
                 entries_of(panel).transposed());
    });
    if (!moves) return;
    move_entries(backend_, "redistribution", *rows_, Memory::at(own.data()), wanted, Memory::at(Access::data(result)),
                 Width::of<S>());
  }

  B backend_;
  Partition::Pointer rows_;  ///< of Y
  Panel<Wide> y_, r_;
};

}  // namespace weft::detail::factor
