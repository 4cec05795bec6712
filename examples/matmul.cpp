// C = A B, where each rank has all of A and some columns of B and C, so that nothing travels.

#include <cmath>
#include <complex>
#include <cstdint>
#include <type_traits>
#include <weft/lapack.hpp>

#include "common/choices.hpp"
#include "common/report.hpp"
#include "common/run.hpp"
#include "common/stopwatch.hpp"

namespace example {
namespace {

constexpr const char* help = R"(Usage: example_matmul [--precision P] [--backend B] [--rows N] [--cols N]

Times the product of a square matrix A with a matrix B, and checks every entry of it.

  --precision P  fp64 (default), fp32, tf32, fp16, bf16, fp8, int8, complex-fp64 or complex-fp16
  --backend B    cuda (the default, if it is built) or cpu
  --rows N       of A, B and C (default: 512)
  --cols N       of B and C, on all ranks together (default: as many as rows)
)";

template <class P, class Backend>
int multiply(std::int64_t rows, std::int64_t cols) {
  using weft::Map;
  constexpr bool is_integer = std::is_integral_v<P>;
  using Matrix = weft::Matrix<P, Backend, D>;
  const D everywhere(Map::replicated()), by_columns(Map{Map::whole(), Map::block()});
  Matrix A(rows, rows, Backend{}, everywhere), B(rows, cols, Backend{}, by_columns);
  weft::Matrix<std::conditional_t<is_integer, std::int32_t, P>, Backend, D> C(B.space());

  const auto j = weft::iota(rows), k = weft::iota(cols);
  const auto signs = 1 - 2 * (j - j / 2 * 2);
  const auto levels = broadcast(1 + k - k / 4 * 4, {rows, cols});
  A = weft::cast<P>(broadcast(signs, {rows, rows}));
  B = weft::cast<P>(weft::multiply(broadcast(reshape(signs, {rows, 1}), {rows, cols}), levels));

  // The mean, which makes C equal to the levels. Within A, 1 / rows would be too small for 8 bits.
  const auto scale = static_cast<weft::real_t<decltype(C)>>(is_integer ? 1 : 1 / static_cast<double>(rows));
  const auto product = [&] { C = scale * (A * B); };
  product();  // loads the library's kernels
  const double seconds = on_slowest_rank(seconds_of(Backend{}, product));
  const double flops = (std::is_convertible_v<weft::value_t<Matrix>, double> ? 2 : 8) *
                       static_cast<double>(rows * rows) * static_cast<double>(cols);
  print("Gflop/s", std::round(flops / seconds / 1e8) / 10);

  const auto ratio = divide(weft::cast<double>(abs(C)), weft::cast<double>(levels));
  Checks checks;
  const double expected = is_integer ? static_cast<double>(rows) : 1;
  checks.expect("least of C / levels", min(ratio), expected, 1e-6);
  checks.expect("greatest of C / levels", max(ratio), expected, 1e-6);
  return checks.conclude();
}

int run_command(Arguments& arguments) {
  const std::int64_t rows = arguments.number<std::int64_t>("--rows", 1, 1 << 22).value_or(512);
  const std::int64_t cols = arguments.number<std::int64_t>("--cols", 1).value_or(rows);
  const auto body = [&]<class P, class Backend>(std::type_identity<P>, std::type_identity<Backend>) {
    arguments.finish();
    return multiply<P, Backend>(rows, cols);
  };
  return with_precision_and_backend(arguments, body, Choice<double>{"fp64"}, Choice<float>{"fp32"},
                                    Choice<weft::Precision<float, weft::tf32>>{"tf32"}, Choice<weft::float16>{"fp16"},
                                    Choice<weft::bfloat16>{"bf16"}, Choice<weft::float8_e4m3>{"fp8"},
                                    Choice<std::int8_t>{"int8"}, Choice<std::complex<double>>{"complex-fp64"},
                                    Choice<weft::complex<weft::float16>>{"complex-fp16"});
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) { return example::run(argc, argv, example::help, example::run_command); }
