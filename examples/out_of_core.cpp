// A sparse solve and a dense product whose matrices are larger than the memory that they are given.

#include <unistd.h>

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <iostream>
#include <limits>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>
#include <weft/io.hpp>
#include <weft/lapack.hpp>
#include <weft/out_of_core.hpp>

#include "common/choices.hpp"
#include "common/progress_bar.hpp"
#include "common/report.hpp"
#include "common/run.hpp"

namespace example {
namespace {

constexpr const char* help = R"(Usage: example_out_of_core [OPTION]...

Solves a sparse system, and multiplies two dense matrices into a .npy file. No matrix is ever in memory as a whole.

  --unknowns N        of the sparse system, which has 33 entries in a row (default: 50000; 0 leaves it out)
  --solver S          cg (default) or gmres
  --rows N            and columns of the dense result (default: 1000; 0 leaves it out)
  --depth N           of the dense product (default: 600)
  --output FILE       keeps the dense result
  --gpu-memory SIZE   such as 36GB or "2 GiB", or detect (default: 12MB)
  --host-memory SIZE  likewise (default: 12MB)
  --scratch FOLDER    for what fits neither (default: TMPDIR or /tmp)
  --backend B         cuda (the default, if it is built) or cpu
)";

/// A source of the entries `entry(position)`. Real data would come from an NpySource or an Hdf5Source.
template <class F>
struct Generated {
  using value_type = std::invoke_result_t<F, std::int64_t>;
  weft::Extents<weft::dynamic> shape;
  F entry;

  const auto& extents() const { return shape; }
  void read(std::int64_t first, std::span<value_type> out) const {
    for (value_type& value : out) value = entry(first++);
  }
};

template <class F>
Generated<F> generated(const weft::Extents<weft::dynamic>& shape, F entry) {
  return {shape, entry};
}

/// Unknowns on a ring, each tied to those at the distances 1, 4, 9, ..., 256. Row i sums to 100 (1 + i % 7).
template <class Backend>
void solve(std::int64_t n, bool uses_gmres, const weft::Resources& resources, Checks& checks) {
  constexpr std::int64_t reach = 16, length = 2 * reach + 1, restart = 5;
  const auto offsets = generated(n + 1, [](std::int64_t row) { return row * length; });
  const auto columns = generated(n * length, [n](std::int64_t k) {
    const std::int64_t step = k % length - reach;
    return (k / length + step * std::abs(step) + reach * reach * n) % n;
  });
  const auto values = generated(n * length, [](std::int64_t k) {
    return k % length == reach ? static_cast<double>(2 * reach + 100 * (1 + k / length % 7)) : -1.0;
  });

  ProgressBar bar;
  const weft::StreamedCsrOptions options{resources, uses_gmres ? restart + 8 : 8, std::ref(bar)};
  std::cout << "Sparse system\n" << weft::plan_streamed_csr<double>(n, n, n * length, options, Backend{}) << '\n';
  const weft::StreamedCsr<double, Backend> A(n, offsets, columns, values, options);

  using Vector = weft::Vector<double, Backend>;
  const Vector diagonal = A.diagonal(), b = diagonal - 2.0 * reach;
  const auto jacobi = weft::make_operator(
      A.domain(), [&](weft::View<const Vector> r, weft::View<Vector> z) { z = divide(r, diagonal); });
  Vector x(A.domain());
  const weft::SolveResult result = uses_gmres ? weft::gmres(A, b, x, {.rtol = 1e-10, .restart = restart}, jacobi)
                                              : weft::cg(A, b, x, {.rtol = 1e-10}, jacobi);
  std::cout << result << '\n' << A.report() << '\n';
  checks.expect("least of x", min(x), 1, 1e-7);
  checks.expect("greatest of x", max(x), 1, 1e-7);
}

template <class Backend>
void multiply(std::int64_t n, std::int64_t depth, const std::string& path, const weft::Resources& resources,
              Checks& checks) {
  const auto A = generated({n, depth}, [](std::int64_t k) { return static_cast<double>(k % 11 - 5); });
  const auto B = generated({depth, n}, [](std::int64_t k) { return static_cast<double>(k % 13 - 6); });

  ProgressBar bar;
  const weft::StreamedProductOptions options{resources, std::ref(bar)};
  std::cout << "Dense product\n" << weft::plan_streamed_product<double>(n, depth, n, options, Backend{}) << '\n';
  std::cout << weft::streamed_product(A, B, weft::NpySink(path), options, Backend{}) << '\n';

  // C w = A (B w), exactly, since all are whole numbers.
  const auto times = [](const auto& matrix, const std::vector<double>& w) {
    std::vector<double> row(w.size()), product;
    for (std::int64_t i = 0; i < matrix.extents()[0]; ++i) {
      matrix.read(i * std::ssize(row), row);
      product.push_back(std::inner_product(row.begin(), row.end(), w.begin(), 0.0));
    }
    return product;
  };
  std::vector<double> w(n);
  for (std::int64_t j = 0; j < n; ++j) w[j] = static_cast<double>(1 + j % 17);
  const std::vector<double> found = times(weft::NpySource<double>(path), w), expected = times(A, times(B, w));
  double wrong = 0;
  for (std::int64_t i = 0; i < n; ++i) wrong += found[i] != expected[i] ? 1 : 0;
  checks.expect("wrong rows of C", wrong, 0);
}

std::optional<weft::Bytes> budget(Arguments& arguments, const std::string& option) try {
  const std::string text = arguments.text(option).value_or("12MB");
  if (text == "detect") return std::nullopt;
  return weft::Bytes(text);
} catch (const weft::Error& error) {
  throw UsageError(option + ": " + error.what());
}

/// Removes the file at the end, unless the user has named it.
struct ResultFile {
  bool is_kept;
  std::string path;

  ~ResultFile() {
    if (std::error_code ignored; !is_kept) std::filesystem::remove(path, ignored);
  }
};

int run_command(Arguments& arguments) {
  const auto size = [&](const char* option, std::int64_t usual) {
    return arguments.number<std::int64_t>(option, 0, std::numeric_limits<std::int32_t>::max()).value_or(usual);
  };
  const std::int64_t unknowns = size("--unknowns", 50'000), rows = size("--rows", 1000), depth = size("--depth", 600);
  const std::string solver = arguments.text("--solver").value_or("cg");
  if (solver != "cg" && solver != "gmres") throw UsageError("--solver must be cg or gmres, not '" + solver + "'");
  const weft::Resources resources{budget(arguments, "--gpu-memory"), budget(arguments, "--host-memory"),
                                  arguments.text("--scratch").value_or(std::filesystem::temp_directory_path())};
  const std::optional<std::string> output = arguments.text("--output");
  const ResultFile file{output.has_value(),
                        output.value_or(resources.scratch_dir / ("product-" + std::to_string(getpid()) + ".npy"))};

  const auto body = [&]<class Backend>(std::type_identity<Backend>) {
    arguments.finish();
    Checks checks;
    if (unknowns > 0) solve<Backend>(unknowns, solver == "gmres", resources, checks);
    if (rows > 0) multiply<Backend>(rows, depth, file.path, resources, checks);
    return checks.conclude();
  };
  return with_precision_and_backend(
      arguments, [&](auto, auto backend) { return body(backend); }, Choice<double>{"fp64"});
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) { return example::run(argc, argv, example::help, example::run_command); }
