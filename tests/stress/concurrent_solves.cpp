// Several host threads use weft at once, and each must get the bits that it gets alone.

#include <doctest/doctest.h>

#include <cstdint>
#include <functional>
#include <future>
#include <latch>
#include <optional>
#include <string>
#include <vector>
#include <weft/io.hpp>

#include "problems.hpp"
#include "support/scratch.hpp"

namespace {

using test::B;
using Csr = test::Csr<>;
using Vec = test::Vec<>;
using Values = std::vector<double>;

constexpr int threads = 4, rounds = 3;
/// Enough unknowns for OpenMP to split a pass over a vector, and enough entries for the reader to start threads.
constexpr std::int64_t side = 130, n = side * side;

/// On a GPU, a stream that is ordered against no other.
class OwnBackend {
 public:
  OwnBackend(const OwnBackend&) = delete;
  OwnBackend& operator=(const OwnBackend&) = delete;
#ifdef __CUDACC__
  OwnBackend() { REQUIRE(cudaStreamCreateWithFlags(&backend.stream, cudaStreamNonBlocking) == cudaSuccess); }
  ~OwnBackend() { cudaStreamDestroy(backend.stream); }
#else
  OwnBackend() = default;
#endif

  B backend;
};

using Work = std::function<Values(int thread, const B& backend)>;

/// `prepare` makes anew what the threads share, so that they also meet where its caches are filled.
void check_together_as_alone(const Work& work, const std::function<void()>& prepare = [] {}) {
  const std::vector<OwnBackend> own(threads);
  std::vector<Values> alone;
  prepare();
  for (int t = 0; t < threads; ++t) alone.push_back(work(t, own[t].backend));
  for (int round = 0; round < rounds; ++round) {
    prepare();
    std::latch start(threads);
    std::vector<std::future<Values>> together;
    for (int t = 0; t < threads; ++t) {
      together.push_back(std::async(std::launch::async, [&, t] {
        start.arrive_and_wait();
        return work(t, own[t].backend);
      }));
    }
    for (int t = 0; t < threads; ++t) CHECK_MESSAGE((together[t].get() == alone[t]), "thread ", t, ", round ", round);
  }
}

Vec numbers_on(const B& backend, int seed) {
  Vec x(Vec::space_type(n, backend));
  x = weft::uniform<double>(n, seed);
  return x;
}

template <class M>
Values solution(const Csr& A, const Vec& b, const M& preconditioner, const B& backend) {
  Vec x(Vec::space_type(n, backend));
  CHECK(cg(A, b, x, {.rtol = 1e-6}, preconditioner).converged());
  return to_host(x);
}

/// One type for all that are not fused, so that the solver is compiled once for them.
template <class M>
auto erased(const M& preconditioner) {
  using Apply = std::function<void(weft::View<const Vec>, weft::View<Vec>)>;
  return weft::make_operator(Vec::space_type(preconditioner.domain()),
                             Apply([&](weft::View<const Vec> x, weft::View<Vec> y) { y = preconditioner * x; }));
}

/// `make(A)` gives the preconditioner.
template <class Make>
void check_shared(const Make& make) {
  Csr A;
  Vec b;
  std::optional<decltype(make(A))> shared;
  check_together_as_alone([&](int, const B& backend) { return solution(A, b, erased(*shared), backend); },
                          [&] {
                            A = test::diffusion(side, 2);
                            b = numbers_on({}, 0);
                            shared.emplace(make(A));
                          });
}

}  // namespace

TEST_CASE("threads that share nothing write, read, build and solve") {
  const test::Scratch scratch;
  check_together_as_alone([&](int thread, const B& backend) {
    const std::string path = scratch.path(std::to_string(thread) + (thread % 2 == 0 ? ".mtx" : ".mtx.gz"));
    weft::write_matrix_market(path, test::diffusion(side, 1 + thread, backend));
    const Csr A = weft::read_matrix_market<Csr>(path, backend);
    const Vec b = numbers_on(backend, thread);
    Values all = solution(A, b, weft::Jacobi(A), backend);
    for (const Values& more :
         {solution(A, b, erased(weft::Amg(A)), backend), solution(A, b, erased(weft::Ilu0(A)), backend)}) {
      all.insert(all.end(), more.begin(), more.end());
    }
    return all;
  });
}

TEST_CASE("threads share a matrix that has cached nothing yet") {
  for (const bool has_long_row : {false, true}) {
    CAPTURE(has_long_row);
    Csr A;
    const auto build = [&] {
      weft::Assembler<Csr> assembler(n, n);
      test::add_diffusion(assembler, side, 2);
      if (has_long_row) test::add_hub(assembler, n);
      A = assembler.finish();
    };
    check_together_as_alone(
        [&](int thread, const B& backend) {
          const Vec b = numbers_on(backend, thread);
          Vec y(b.space());
          for (int k = 0; k < 4; ++k) y += A * b + adjoint(A) * b;
          const Csr copy = A, formed = adjoint(A) + A * tril(triu(copy));
          y += formed * b + copy * b;
          return solution(A, y, weft::Jacobi(A), backend);
        },
        build);
  }
}

TEST_CASE("threads share a Pattern") {
  const auto entries = to_host(test::diffusion(side, 2));
  std::optional<weft::Pattern<Csr>> pattern;
  check_together_as_alone(
      [&](int thread, const B& backend) {
        Csr A = pattern->assemble(entries.v);
        A.use_layout(weft::Layout::sliced);
        pattern->assemble(entries.v, A);
        A *= 1 + thread;
        return solution(A, numbers_on(backend, thread), weft::Jacobi(A), backend);
      },
      [&] { pattern.emplace(n, n, entries.i, entries.j); });
}

TEST_CASE("threads share a preconditioner, the matrix and b") {
  SUBCASE("Jacobi") {
    check_shared([](const Csr& A) { return weft::Jacobi(A); });
  }
  SUBCASE("BlockJacobi") {
    check_shared([](const Csr& A) { return weft::BlockJacobi(A, 2); });
  }
  SUBCASE("Chebyshev") {
    check_shared([](const Csr& A) { return weft::Chebyshev(A); });
  }
  SUBCASE("Amg") {
    check_shared([](const Csr& A) { return weft::Amg(A); });
  }
  // On a GPU the triangular solves of one factor have one workspace.
  if (!test::on_device) SUBCASE("Ilu0") {
      check_shared([](const Csr& A) { return weft::Ilu0(A); });
    }
}
