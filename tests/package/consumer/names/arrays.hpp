#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <string_view>

#include "common.hpp"

namespace names {

template <class = void>
void number_types() {
  const weft::float16::bits_type one = weft::float16(1).bits();
  expect(weft::float16::from_bits(one) == weft::bfloat16(1) && weft::float8_e4m3(2) == weft::float8_e5m2(2));
  const weft::complex<double> z(3, 4);
  expect(z.real() == 3 && z.imag() == 4);

  using Mixed = weft::Array<weft::Precision<float, double>, 1, weft::OpenMP, weft::Local>;
  static_assert(std::same_as<weft::value_t<Mixed>, float> && std::same_as<Mixed::value_type, float>);
  static_assert(std::same_as<weft::real_t<Mixed>, double> && std::same_as<weft::scalar_t<Vec>, weft::Scalar<double>>);
  static_assert(std::same_as<weft::value_t<weft::Vector<weft::Precision<float, weft::tf32>>>, float>);
  static_assert(std::same_as<Vec::precision_type, double> && std::same_as<Vec::backend_type, weft::Serial>);
  static_assert(std::same_as<Vec::distribution_type, weft::Local> && Mat::rank == 2);
  static_assert(std::same_as<Vec::space_type, weft::Space<1, weft::Serial, weft::Local>>);
  static_assert(std::same_as<weft::View<const Vec>::element_type, const double>);
  static_assert(std::same_as<Csr::index_type, std::int32_t>);
}

template <class = void>
void arrays() {
  weft::Matrix<double> M{{1, 2}, {3, 4}};
  expect(M.rows() == 2 && M.cols() == 2 && M.size() == 4 && M.order() == 2 && M.extent(1) == 2);
  swap(M.row(0), M.row(1));
  expect(weft::to_host(M.col(0)) == Values{3, 1} && M.local()[1] == 4);
  const weft::StridedView<Mat> last_column = M.slice_along(1, 1, 2);
  expect(weft::sum(last_column).value() == 6 && M.slice(0, 1).size() == 2);

  Values mine{1, 2, 3};
  weft::view<Vec>(mine.data(), 3) = weft::iota(3);
  expect(mine == Values{0, 1, 2});

  const weft::Extents<weft::dynamic> shape = weft::Extents<weft::dynamic>::of(M.space().extents());
  const weft::Tensor<double> T = weft::broadcast(weft::permute(weft::reshape(M, shape), {1, 0}), {3, 2, 2});
  expect(T.size() == 3 * shape.size() && weft::max(weft::cdist(M, M)).value() == std::sqrt(8.0));
  M.space().backend().wait();
  M.space().backend().release_cache();
}

struct Twice {
  WEFT_FN double operator()(double value) const { return 2 * value; }
};

template <class = void>
void formulas() {
  const Vec x{1, 4};
  expect(weft::to_host(weft::divide(weft::multiply(x, x), weft::sqrt(x))) == Values{1, 8});
  expect(weft::to_host(weft::minimum(x, 2) + weft::maximum(weft::abs(-x), 2)) == Values{3, 6});
  expect(weft::to_host(weft::round(weft::exp(weft::log(x)))) == Values{1, 4});
  expect(near(weft::min(weft::pow(weft::sin(x), 2) + weft::pow(weft::cos(x), 2)), 1));
  expect(weft::to_host(weft::where(x > 2, weft::elementwise(Twice{}, x), weft::zeros(2))) == Values{0, 8});
  expect(weft::to_host(weft::real(weft::conj(x)) + weft::imag(x)) == Values{1, 4});
  expect(weft::dot(weft::cast<float>(x), weft::ones(2)).value() == 5);
  expect(weft::max(weft::uniform(9)).value() < 1 && weft::norm(weft::normal(9)).value() > 0);
  const Mat M{{1, 2}, {3, 4}};
  expect(weft::to_host(weft::eval(weft::transpose(M) + weft::adjoint(M))) == Values{2, 6, 4, 8});
}

template <class = void>
void statements() {
  Vec x{3, 4};
  weft::Scalar<double> total;
  const weft::Plan plan = weft::explain(weft::into(x) *= 2, weft::into(total) = weft::sum(x));
  expect(plan.passes == 1 && plan.temporaries == 0 && plan.exchanges == 0 && plan.bytes > 0 && !plan.details.empty());
  weft::fuse(weft::into(x) *= 2, weft::into(total) = weft::sum(x));
  expect(total.value() == 14);
}

inline void ignore_message(std::string_view /*message*/) {}

template <class = void>
void errors() {
  static_assert(std::derived_from<weft::OutOfMemory, weft::Error>);
  const weft::LogHandler usual = weft::set_log_handler(ignore_message);
  expect(weft::set_log_handler(usual) == ignore_message);
  try {
    Vec x(2);
    x = weft::ones(3);
    expect(false);
  } catch (const weft::Error& error) {
    expect(std::string_view(error.what()).starts_with("shapes do not match"));
  }
}

}  // namespace names
