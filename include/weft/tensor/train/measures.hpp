#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "weft/dense/factor/qr.hpp"
#include "weft/tensor/einsum.hpp"
#include "weft/tensor/train/bond_scales.hpp"
#include "weft/tensor/train/train.hpp"

/// Numbers and arrays from whole trains. Each rank computes them for itself, a site at a time.
namespace weft {
namespace detail::train {

template <class T, Backend B>
Tensor<T, B> tensor_of(const B& backend, const Extents<dynamic>& extents, const std::vector<T>& values) {
  return {Space<dynamic, B, Local>(extents, backend), values};
}

template <class T, Backend B>
Tensor<T, B> contracted(const char* equation, const Tensor<T, B>& left, const Tensor<T, B>& right) {
  return einsum(equation, left, right);
}

template <class Train>
void check_same_legs(const char* operation, const Train& a, const Train& b) {
  if (a.sites() != b.sites()) fail({operation, ": the trains have ", a.sites(), " and ", b.sites(), " sites"});
  for (int site = 0; site < a.sites(); ++site) {
    const Shape left = a.shape(site), right = b.shape(site);
    if (left[2] == right[2] && left[3] == right[3]) continue;
    fail({operation, ": at site ", site, " the trains have the legs ", shape_text(std::span(left).last(2)), " and ",
          shape_text(std::span(right).last(2))});
  }
}

/// The cores of the terms at one site, along the diagonal of one array [left, right, legs].
template <class Train>
auto direct_sum(const std::vector<Train>& terms, int site) {
  std::int64_t left = 0, right = 0;
  for (const Train& term : terms) left += term.shape(site)[0], right += term.shape(site)[1];
  const std::int64_t legs = terms[0].shape(site)[2] * terms[0].shape(site)[3];
  std::vector<value_t<Train>> values(static_cast<std::size_t>(left * right * legs));
  std::int64_t next = 0;
  for (const Train& term : terms) {
    const std::int64_t row = term.shape(site)[1] * legs;
    for (std::int64_t l = 0; l < term.shape(site)[0]; ++l, next += right * legs) {
      term.source(site).read(l * row, std::span(values.data() + next, static_cast<std::size_t>(row)));
    }
    next += row;
  }
  return std::pair(std::move(values), Extents<dynamic>(left, right, legs));
}

/// The norm of the sum of `weights[t] * terms[t]`. Only the triangles of a QR sweep travel along the chain, so nothing
/// is squared, and terms that cancel leave an error of a few roundings of their size.
template <class Train>
real_t<Train> norm_of_sum(const char* operation, const std::vector<Train>& terms,
                          const std::vector<value_t<Train>>& weights) {
  using T = value_t<Train>;
  using B = typename Train::backend_type;
  const B& backend = terms[0].backend();
  const std::int64_t count = std::ssize(terms);
  std::vector<T> triangle = weights;
  std::int64_t rows = 1;
  BondScales scales(count);
  for (int site = 0; site < terms[0].sites(); ++site) {
    auto [core, extents] = direct_sum(terms, site);
    if (!std::ranges::all_of(core, [](const T& value) { return math::is_finite(kernel_t<T>(value)); })) {
      fail({operation, ": a core at site ", site, " has a NaN or an infinity"});
    }
    scales.cross(core, extents[1]);
    const Tensor<T, B> next =
        contracted("kl,lrp->kpr", tensor_of(backend, {rows, extents[0]}, triangle), tensor_of(backend, extents, core));
    const Matrix<T, B> R = qr(reshape(next, {rows * extents[2], extents[1]})).R;
    rows = R.rows();
    triangle = to_host(R);
    scales.absorb(triangle, rows);
  }

  std::int64_t largest = scales[0];
  for (std::int64_t t = 1; t < count; ++t) largest = std::max(largest, scales[t]);
  real_t<Train> length = 0;
  for (std::int64_t k = 0; k < rows; ++k) {
    T total = 0;
    for (std::int64_t t = 0; t < count; ++t) {
      total += times_power_of_two(triangle.data()[k * count + t], scales[t] - largest);
    }
    length = std::hypot(length, std::abs(total));
  }
  return times_power_of_two(length, largest);
}

}  // namespace detail::train

/// The sum of `conj(a) * b` over all entries. Neither overflows nor underflows on the way.
template <class P, class B, class D>
[[nodiscard]] P dot(const TensorTrain<P, B, D>& a, const TensorTrain<P, B, D>& b) {
  namespace train = detail::train;
  train::check_same_legs("dot", a, b);
  train::BondScales scales_of_a(1), scales_of_b(1);
  std::vector<P> overlap{P{1}};
  for (int site = 0; site < a.sites(); ++site) {
    const auto core_of = [&](const TensorTrain<P, B, D>& owner, train::BondScales& scales, bool is_conjugated) {
      const train::Shape shape = owner.shape(site);
      std::vector<P> values = train::values_of(owner.source(site));
      scales.cross(values, shape[1]);
      if constexpr (detail::Complex<P>) {
        for (P& value : values) value = is_conjugated ? std::conj(value) : value;
      }
      return train::tensor_of(a.backend(), {shape[0], shape[1], shape[2] * shape[3]}, values);
    };
    const Tensor<P, B> before = train::tensor_of(a.backend(), {a.shape(site)[0], b.shape(site)[0]}, overlap);
    const Tensor<P, B> half = train::contracted("ab,bBp->apB", before, core_of(b, scales_of_b, false));
    overlap = to_host(train::contracted("aAp,apB->AB", core_of(a, scales_of_a, true), half));
    scales_of_a.absorb(overlap, 1);
    scales_of_b.absorb(overlap, a.shape(site)[1]);
  }
  return train::times_power_of_two(overlap[0], scales_of_a[0] + scales_of_b[0]);
}

/// The Euclidean norm of all entries. Neither overflows nor underflows on the way.
template <class P, class B, class D>
[[nodiscard]] detail::real_of<P> norm(const TensorTrain<P, B, D>& a) {
  return detail::train::norm_of_sum("norm", std::vector{a}, {P{1}});
}

/// The norm of `a - b`, to within a few roundings of their norms; inner products would give only half the digits.
template <class P, class B, class D>
[[nodiscard]] detail::real_of<P> distance(const TensorTrain<P, B, D>& a, const TensorTrain<P, B, D>& b) {
  detail::train::check_same_legs("distance", a, b);
  return detail::train::norm_of_sum("distance", std::vector{a, b}, {P{1}, P{-1}});
}

/// All entries, on each rank: a row for each value of the upper legs and a column for each of the lower, with site 0
/// the slowest. An MPS gives one column.
template <class P, class B, class D>
[[nodiscard]] Matrix<P, B> to_dense(const TensorTrain<P, B, D>& a) {
  namespace train = detail::train;
  std::int64_t entries = 1;
  for (int site = 0; site < a.sites(); ++site) {
    if (__builtin_mul_overflow(entries, a.shape(site)[2] * a.shape(site)[3], &entries)) {
      detail::fail({"to_dense: this train of ", a.sites(), " sites has more than 2^63 entries"});
    }
  }
  Tensor<P, B> whole = train::tensor_of(a.backend(), {1, 1, 1}, std::vector{P{1}});
  for (int site = 0; site < a.sites(); ++site) {
    const train::Shape shape = a.shape(site);
    const Tensor<P, B> next =
        train::contracted("UDl,lrud->UuDdr", whole,
                          train::tensor_of(a.backend(), Extents<dynamic>(shape), train::values_of(a.source(site))));
    whole = Tensor<P, B>(reshape(next, {whole.extent(0) * shape[2], whole.extent(1) * shape[3], shape[1]}));
  }
  return reshape(whole, {whole.extent(0), whole.extent(1)});
}

}  // namespace weft
