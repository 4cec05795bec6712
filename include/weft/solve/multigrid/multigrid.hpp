#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <mutex>
#include <new>
#include <ostream>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/dense/values.hpp"
#include "weft/solve/multigrid/generalised_inverse.hpp"
#include "weft/solve/multigrid/level.hpp"
#include "weft/sparse/dense.hpp"
#include "weft/sparse/inverse_diagonal.hpp"
#include "weft/sparse/pattern.hpp"

namespace weft {

/// The preconditioner of one V-cycle. Each level's matrix is Pᴴ A P of the one before, kept as an `M`, which may have a
/// lower precision than the system. It holds a copy of A. Threads that apply it at once take turns.
template <detail::SparseMatrix M>
class Multigrid {
  static_assert(detail::Floating<value_t<M>>, "weft: this preconditioner needs a floating-point matrix");
  static_assert(!detail::Narrow<detail::real_of<value_t<M>>>,
                "weft: narrow types have too few digits for the levels of multigrid; keep those as float");

 protected:
  using Level = detail::Level<M>;
  using Vec = typename Level::Vec;

 public:
  /// Prolongation l takes a vector of level l + 1 to level l, and its domain places that level.
  template <detail::SparseMatrix Given>
  Multigrid(const Given& A, const std::vector<M>& prolongations, const MultigridOptions& options = {})
      : Multigrid(detail::Access{}, A, options) {
    detail::without_bad_alloc([&] {
      for (const M& P : prolongations) add_level(P);
      finish();
    });
  }

  /// Takes new values, or a new pattern, of the same shape. The prolongations stay, and on the same pattern nothing is
  /// allocated from the second call on. If A is refused, the preconditioner is as it was. If memory runs out, it must
  /// be updated again before it is applied.
  template <detail::SparseMatrix Given>
  void update(const Given& A) try {
    Level& first = levels_.front();
    if (detail::shape_of(A) != detail::shape_of(first.A)) {
      detail::fail_shapes("an update of a multigrid hierarchy", detail::shape_of(first.A), detail::shape_of(A));
    }
    first.plan.assign(first.A, checked(A));
    first.prepare(nullptr, options_);
    for (std::size_t l = 1; l < levels_.size(); ++l) project(l);
    finish();
  } catch (const std::bad_alloc&) {
    detail::fail_heap_exhausted();
  }

  auto domain() const { return levels_.front().inverse_diagonal.space(); }
  auto range() const { return domain(); }

  template <detail::Dense X, detail::Dense Y>
  void apply(const X& b, Y&& x) const {
    using Compute = detail::host_t<detail::compute_of<X>>;
    const std::lock_guard lock(work_vectors_);
    const Level& first = levels_.front();
    if constexpr (std::is_same_v<detail::array_for<X>, Vec>) {
      cycle(0, b);
      x = first.x;
    } else if constexpr (detail::Complex<Compute> && !detail::Complex<value_t<M>>) {
      cycle(0, first.b = cast<value_t<Vec>>(real(b)));
      x = cast<Compute>(first.x);
      cycle(0, first.b = cast<value_t<Vec>>(imag(b)));
      x += Compute(0, 1) * cast<Compute>(first.x);
    } else {
      cycle(0, first.b = cast<value_t<Vec>>(b));
      x = cast<Compute>(first.x);
    }
  }

  int levels() const { return static_cast<int>(levels_.size()); }

  /// The entries of the matrices of all levels, over those of the first.
  double complexity() const {
    double entries = 0;
    for (const Level& level : levels_) entries += static_cast<double>(level.A.nnz());
    return entries > 0 ? entries / static_cast<double>(levels_.front().A.nnz()) : 1;
  }

  /// A line for each level. Does not communicate.
  friend std::ostream& operator<<(std::ostream& out, const Multigrid& multigrid) {
    char line[96];
    std::snprintf(line, sizeof line, "%d level%s, complexity %.2f\n%7s %12s %14s %6s", multigrid.levels(),
                  multigrid.levels() == 1 ? "" : "s", multigrid.complexity(), "level", "rows", "entries", "ranks");
    out << line;
    for (const Level& level : multigrid.levels_) {
      const detail::Partition* const partition = detail::partition_of(level.inverse_diagonal.space());
      std::snprintf(line, sizeof line, "\n%7td %12lld %14lld %6d", &level - multigrid.levels_.data(),
                    static_cast<long long>(level.A.rows()), static_cast<long long>(level.A.nnz()),
                    partition != nullptr ? partition->grid().places() : 1);
      out << line;
    }
    return out << (multigrid.positions_ ? ", solved exactly" : ", smoothed");
  }

 protected:
  /// The first level alone.
  template <class Given>
  Multigrid(detail::Access, const Given& A, const MultigridOptions& options) : options_(options) {
    detail::check_options(options);
    detail::without_bad_alloc([&] {
      levels_.emplace_back().A = checked(A);
      levels_[0].prepare(nullptr, options_);
    });
  }

  const Level& last_level() const { return levels_.back(); }

  void add_level(M P, double correction_weight = 1) {
    Level& fine = levels_.back();
    if (P.rows() != fine.A.rows()) {
      detail::fail(
          {"prolongation ", levels_.size() - 1, " has ", P.rows(), " rows, but its level has ", fine.A.rows()});
    }
    fine.P = std::move(P);
    fine.correction_weight = static_cast<typename Level::Real>(correction_weight);
    fine.R = adjoint(fine.P);
    levels_.emplace_back();
    project(levels_.size() - 1);
  }

  /// Inverts the last level, if it is small. That is a dense problem, which every rank solves on its host.
  void finish() {
    const Level& last = levels_.back();
    const std::int64_t n = last.A.rows();
    if (n == 0 || n > options_.direct_rows) return;
    const auto space = last.x.space();
    const bool contributes = space.distribution().rank() == 0;
    if (!positions_) {
      std::vector<std::int64_t> i, j;
      for (std::int64_t k = 0; k < n * n && contributes; ++k) {
        i.push_back(k / n);
        j.push_back(k % n);
      }
      positions_ = std::make_shared<const Pattern<M>>(detail::Access{}, detail::Frame::between(space, space), i, j,
                                                      space.backend());
    }
    const auto dense = to_host(to_dense(last.A));
    auto inverse =
        detail::generalised_inverse(std::vector<value_t<Vec>>(dense.begin(), dense.end()), to_host(last.noise));
    if (!contributes) inverse.clear();
    positions_->assemble(inverse, inverse_);
    inverse_.use_layout(Layout::rows);
  }

 private:
  /// Each copy of a hierarchy has its own.
  struct Mutex : std::mutex {
    Mutex() = default;
    Mutex(const Mutex&) noexcept : std::mutex() {}
    Mutex& operator=(const Mutex&) noexcept { return *this; }  // NOLINT(bugprone-unhandled-self-assignment)
  };

  template <class Given>
  static M checked(const Given& given) {
    detail::check_square("multigrid", detail::shape_of(given));
    M A(given);
    detail::inverse_diagonal_of(A, [](std::int64_t row) {
      detail::fail({"multigrid cannot divide by the diagonal entry of row ", row,
                    ": it is missing, zero, not finite or too close to zero (rows count from 0)"});
    });
    if (!std::isfinite(norm(A).value()))
      detail::fail({"multigrid cannot use a matrix with entries that are not finite"});
    return A;
  }

  void project(std::size_t l) {
    const Level& fine = levels_[l - 1];
    levels_[l].plan.assign(levels_[l].A, fine.R * (fine.A * fine.P));
    levels_[l].prepare(&fine, options_);
  }

  /// Leaves its result in the x of the level.
  void cycle(std::size_t l, const View<const Vec>& b) const {
    const Level& level = levels_[l];
    const bool is_last = l + 1 == levels_.size();
    if (is_last && positions_) {
      level.x = inverse_ * b;
      return;
    }
    level.smooth(b, false, options_);
    if (is_last) return;
    const Level& coarse = levels_[l + 1];
    fuse(into(level.other) = b - level.A * level.x, into(coarse.b) = level.R * level.other);
    cycle(l + 1, coarse.b);
    level.x += level.correction_weight * (level.P * coarse.x);
    level.smooth(b, true, options_);
  }

  MultigridOptions options_;
  std::vector<Level> levels_;
  std::shared_ptr<const Pattern<M>> positions_;  ///< of `inverse_`; null if the last level is smoothed
  M inverse_;
  mutable Mutex work_vectors_;  ///< guards those of the levels
};

}  // namespace weft
