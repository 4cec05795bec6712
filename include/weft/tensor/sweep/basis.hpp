#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "weft/dense/factorisations.hpp"
#include "weft/dense/product/lower.hpp"
#include "weft/dist/on_team.hpp"
#include "weft/tensor/sweep/worker.hpp"

namespace weft::detail::sweep {

/// How many of these singular values, which descend, reach the cutoff. At least one is kept.
template <class Values>
std::int64_t kept_by(double cutoff, const Values& singular_values) {
  const auto values = to_host(singular_values);
  const auto reaches = [&](double value) { return cutoff == 0 || (value > 0 && value >= cutoff * values[0]); };
  return std::max<std::int64_t>(1, std::count_if(values.begin(), values.end(), reaches));
}

/// Orthonormal rows that span those of a sketch, of which each device has made its share.
template <class P, class B>
class Basis {
 public:
  explicit Basis(Worker<P, B>& worker) : worker_(worker) {}

  /// Writes them to `basis` on all devices, and returns their number. `sketch` has room for all its rows.
  std::int64_t find(P* sketch, std::int64_t length, P* basis) {
    const std::int64_t columns = worker_.stack.columns();
    std::optional<Qr<Matrix<P, B>>> factors;
    if (!by_cholesky(sketch, length, factors)) {
      worker_.exchange("gathers a sketch", sketch, length, [&](int from, int to) {
        return to == 0 ? even_share(columns, from, worker_.team->size()) : IndexRange{0, 0};
      });
    }

    std::int64_t count = 0;
    worker_.on_first([&] {
      // Householder reflections give an orthonormal Q even if the sketch lacks rank, as is usual near the left end.
      if (!factors) factors = qr(transpose(worker_.matrix(sketch, columns, length)));
      Matrix<P, B>& Q = factors->Q;
      if (worker_.options.cutoff > 0 && !worker_.stack.truncates()) {
        const auto parts = svd(factors->R);
        Q = Matrix<P, B>(Q * parts.U.slice_along(1, 0, kept_by(worker_.options.cutoff, parts.s)));
      }
      worker_.matrix(basis, count = Q.cols(), length) = transpose(Q);
    });
    count = worker_.greatest(count);
    worker_.exchange("shares a core", basis, length,
                     [&](int from, int) { return IndexRange{0, from == 0 ? count : 0}; });
    return count;
  }

 private:
  /// Leaves the factors with the first device. After failing twice or more in a row, it is not tried for a while.
  bool by_cholesky(P* sketch, std::int64_t length, std::optional<Qr<Matrix<P, B>>>& factors) {
    using Split = Matrix<P, B, OnTeam>;
    const std::int64_t columns = worker_.stack.columns();
    if (!is_several(worker_.team.get()) || length < columns) return false;
    if (sites_to_skip_ > 0) return --sites_to_skip_, false;

    const auto space = [&](std::int64_t rows, std::int64_t cols, const Map& map) {
      return typename Split::space_type(rows, cols, worker_.backend, OnTeam(worker_.team, map));
    };
    Split Y(Access{}, space(length, columns, Map()));
    Y = transpose(view<Split>(sketch + worker_.share_of(columns).first * length, space(columns, length, Map())));
    const auto found = factor::CholeskyQr<Split>::attempt(Y);
    failures_ = found ? 0 : failures_ + 1;
    if (failures_ >= 2) sites_to_skip_ = 1 << std::min(failures_ - 1, 4);
    if (!found) return false;

    Y = Split();
    Split Q(Access{}, space(length, columns, Map::whole())), R(Access{}, space(columns, columns, Map::replicated()));
    found->store_q(Q);
    found->store_r(R);
    worker_.on_first([&] {
      factors = {worker_.matrix(Q.local().data(), length, columns), worker_.matrix(R.local().data(), columns, columns)};
    });
    return true;
  }

  Worker<P, B>& worker_;
  int failures_ = 0, sites_to_skip_ = 0;
};

}  // namespace weft::detail::sweep
