// Reports the time and memory of each family of operations at a usual size and at ten times that. An argument selects
// the rows whose names contain it.

#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>
#include <weft/fft.hpp>
#include <weft/io.hpp>
#include <weft/lapack.hpp>
#include <weft/out_of_core.hpp>

#include "growth_meter.hpp"
#include "problems.hpp"

namespace {

using test::growth::Case;
using test::growth::Meter;
using Csr = test::Csr<>;
using Vec = test::Vec<>;
using Mat = test::Mat<>;
using Tensor = weft::Tensor<double, test::B>;
using Size = std::int64_t;

/// A matrix with ten times the entries has 10^1.5 times the arithmetic in a product or a factorisation.
constexpr double cubic = 31.6;

Mat random_matrix(Size rows, Size cols) { return weft::uniform<double>({rows, cols}, 1); }

void add_dense_cases(std::vector<Case>& cases) {
  cases.push_back({"vector pass", 4000000, 40000000, [](Size n, const Meter& measure) {
                     const Vec x = weft::uniform<double>(n);
                     measure([&] { const Vec y = x / norm(x) + 1; });
                   }});
  const auto square = [&](const char* name, Size n, double arithmetic, void (*job)(const Mat&)) {
    const auto run = [job](Size order, const Meter& measure) {
      const Mat A = random_matrix(order, order);
      measure([&] { job(A); });
    };
    cases.push_back({name, n, n * 3162 / 1000, run, arithmetic});
  };
  square("dense product", 500, cubic, [](const Mat& A) { const Mat C = A * A; });
  square("dense solve", 500, cubic, [](const Mat& A) { (void)solve(A, weft::ones(A.rows())); });
  square("qr", 400, cubic, [](const Mat& A) { (void)qr(A); });
  square("svd", 250, cubic, [](const Mat& A) { (void)svd(A); });
  cases.push_back({"fft", 400000, 4000000,
                   [](Size n, const Meter& measure) {
                     const Vec x = weft::uniform<double>(n);
                     measure([&] { (void)weft::rfft(x); });
                   },
                   11.8});
}

void add_sparse_cases(std::vector<Case>& cases) {
  // A hub is one row and one column with an entry for every unknown, where a cost for each pair of entries would show.
  enum Shapes : std::uint8_t { grid, grid_and_hub };
  using Job = std::function<void(const Csr&, const Meter&)>;
  const auto add = [&](const std::string& name, Shapes shapes, const Job& job) {
    for (int has_hub = 0; has_hub <= (shapes == grid_and_hub ? 1 : 0); ++has_hub) {
      const auto run = [=](Size side, const Meter& measure) {
        weft::Assembler<Csr> assembler(side * side, side * side);
        test::add_diffusion(assembler, side, 0.01);
        if (has_hub != 0) test::add_hub(assembler, side * side);
        job(assembler.finish(), measure);
      };
      cases.push_back({has_hub != 0 ? name + ", hub" : name, 400, 1264, run});
    }
  };
  const auto simple = [&](const char* name, Shapes shapes, void (*job)(const Csr&)) {
    add(name, shapes, [job](const Csr& A, const Meter& measure) { measure([&] { job(A); }); });
  };

  add("assembly", grid_and_hub, [](const Csr& A, const Meter& measure) {
    const auto entries = to_host(A);
    measure([&] {
      weft::Assembler<Csr> assembler(A.rows(), A.cols());
      for (std::size_t k = entries.v.size(); k-- > 0;) assembler.add(entries.i[k], entries.j[k], entries.v[k]);
      (void)assembler.finish();
    });
  });
  simple("conversion", grid, [](const Csr& A) { const weft::Csc<float, test::B, test::D, std::int64_t> C(A); });
  simple("inspection", grid_and_hub, [](const Csr& A) { Csr(A).use_layout(weft::Layout::sliced); });
  add("sparse times vector", grid_and_hub, [](const Csr& A, const Meter& measure) {
    const Vec x = weft::uniform<double>(A.cols());
    for (int k = 0; k < 3; ++k) const Vec y = A * x;
    measure([&] { const Vec y = A * x; });
  });
  simple("sparse times sparse", grid, [](const Csr& A) { const Csr C = A * A; });
  simple("sum with transpose", grid_and_hub, [](const Csr& A) { const Csr C = A + adjoint(A); });
  simple("submatrix", grid_and_hub, [](const Csr& A) { (void)submatrix(A, {0, A.rows() / 2}, {1, A.cols()}); });
  simple("reordering", grid_and_hub, [](const Csr& A) { (void)permute(A, reverse_cuthill_mckee(A)); });
  simple("20 iterations of cg", grid, [](const Csr& A) {
    Vec x, b = weft::uniform<double>(A.rows());
    (void)cg(A, b, x, {.max_iterations = 20}, weft::Jacobi(A));
  });
  simple("20 iterations of gmres", grid, [](const Csr& A) {
    Vec x, b = weft::uniform<double>(A.rows());
    (void)gmres(A, b, x, {.max_iterations = 20});
  });
  simple("Ilu0", grid_and_hub, [](const Csr& A) { const weft::Ilu0 M(A); });
  simple("Amg", grid_and_hub, [](const Csr& A) { const weft::Amg M(A); });
  simple("Amg with blocks", grid_and_hub, [](const Csr& A) { const weft::Amg M(A, {.block_size = 2}); });
  add("cg with Amg, to 1e-8", grid, [](const Csr& A, const Meter& measure) {
    const weft::Amg M(A);
    const Vec b = weft::uniform<double>(A.rows());
    measure([&] {
      Vec x;
      (void)cg(A, b, x, {.rtol = 1e-8}, M);
    });
  });
  add("write and read a file", grid, [](const Csr& A, const Meter& measure) {
    const auto path = std::filesystem::temp_directory_path() / ("weft-growth-" + std::to_string(getpid()) + ".mtx");
    measure([&] {
      weft::write_matrix_market(path, A);
      (void)weft::read_matrix_market<Csr>(path);
    });
    std::filesystem::remove(path);
  });
  cases.push_back({"stack of many blocks", 300, 3000, [](Size count, const Meter& measure) {
                     const std::vector<Csr> parts(static_cast<std::size_t>(count), test::diffusion(10, 1));
                     measure([&] { (void)vstack(parts); });
                   }});
}

void add_tensor_cases(std::vector<Case>& cases) {
  cases.push_back({"einsum", 100, 1000, [](Size n, const Meter& measure) {
                     const Tensor A = weft::normal({n, Size{96}, Size{128}}, 1), K = weft::normal({128, 80}, 2);
                     measure([&] { const Tensor C = weft::einsum("abk,kc->cab", A, K); });
                   }});
  cases.push_back({"compression of a train", 40, 400, [](Size sites, const Meter& measure) {
                     std::vector<Tensor> operator_cores, state_cores;
                     for (int j = 0; j < sites; ++j) {
                       const int left = j > 0 ? 8 : 1, right = j + 1 < sites ? 8 : 1;
                       operator_cores.emplace_back(weft::normal({left, right, 2, 2}, j));
                       state_cores.emplace_back(weft::normal({left, right, 2}, 1000 + j));
                       // Keeps the norm of the product within range.
                       operator_cores.back() /= 4;
                       state_cores.back() /= 4;
                     }
                     const weft::TensorTrain<double, test::B> H(operator_cores), psi(state_cores);
                     measure([&] { (void)weft::apply(H, psi, {.bond = 16}); });
                   }});
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<Case> cases;
  add_dense_cases(cases);
  add_sparse_cases(cases);
  add_tensor_cases(cases);
  test::growth::print_heading();
  for (const Case& each : cases) {
    if (argc < 2 || each.name.find(argv[1]) != std::string::npos) report(each);
  }
  return 0;
}
