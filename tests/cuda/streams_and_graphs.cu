// What only the GPU has: the user's streams, device memory and graphs.

#include <atomic>
#include <cmath>
#include <cstdint>
#include <thread>
#include <vector>

#include "cuda/stream.cuh"
#include "support/solving.hpp"

namespace {

using Vec = test::Vec<>;
using weft::detail::counters;

class Graph {
 public:
  template <class F>
  Graph(cudaStream_t stream, const F& record) : stream_(stream) {
    REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
    record();
    cudaGraph_t graph = nullptr;
    REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
    REQUIRE(cudaGraphGetNodes(graph, nullptr, &nodes) == cudaSuccess);
    REQUIRE(cudaGraphInstantiate(&executable_, graph) == cudaSuccess);
    cudaGraphDestroy(graph);
  }
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() { cudaGraphExecDestroy(executable_); }

  void launch() const { REQUIRE(cudaGraphLaunch(executable_, stream_) == cudaSuccess); }

  std::size_t nodes = 0;

 private:
  cudaStream_t stream_;
  cudaGraphExec_t executable_ = nullptr;
};

struct CgLoop {
  explicit CgLoop(const test::Csr<>& matrix) : A(matrix), x(A.domain()), r(A.range()), p(A.range()), q(A.range()) {
    r = p = 1.0;
    rr = dot(r, r);
  }

  void iterate() {
    weft::fuse(into(q) = A * p, into(pq) = dot(p, q),           //
               into(r) -= rr / pq * q, into(next) = dot(r, r),  //
               into(x) += rr / pq * p, into(p) = r + next / rr * p, into(rr) = next);
  }

  const test::Csr<>& A;
  Vec x, r, p, q;
  weft::scalar_t<Vec> rr, pq, next;
};

__global__ void fill_slowly(double* data, int count, double value) {
  for (const long long start = clock64(); clock64() - start < 20'000'000;) {
  }
  for (int i = static_cast<int>(threadIdx.x); i < count; i += static_cast<int>(blockDim.x)) data[i] = value;
}

}  // namespace

TEST_CASE("graphs: a contraction in slices is captured, and follows its operands") {
  using Tensor = weft::Tensor<double, weft::Cuda>;
  const test::Stream stream;
  Tensor A(40, 30, 50, stream.backend), B(50, 60, 40, stream.backend), D(60, 30, stream.backend),
      C(30, 30, stream.backend);
  const weft::EinsumPlan<double, weft::Cuda> plan("aib,bja,jk->ki", {A.space(), B.space(), D.space()},
                                                  {.workspace = 200'000});
  CHECK(plan.slices() > 1);
  A = 1, B = 1, D = 1;
  const Graph graph(stream.backend.stream, [&] { C += plan(A, B, D); });
  graph.launch();
  A = 2;
  graph.launch();
  CHECK(double(min(C)) == 3 * 40 * 50 * 60);
  CHECK(double(max(C)) == 3 * 40 * 50 * 60);
}

TEST_CASE("graphs: a dense product is captured, and follows the Scalar that weighs it") {
  using Half = test::Mat<weft::float16>;
  const test::Stream stream;
  Half A(512, 512, stream.backend), C(A.space());
  weft::Scalar<float, weft::Cuda> weight(1, stream.backend);
  A = 1;
  const auto step = [&] { weft::fuse(into(weight) += 1, into(C) = weight * A * A); };
  for (int k = 2; k < 20; ++k) {
    step();
    CHECK(min(C).value() == static_cast<float>(512 * k));
  }
  Graph graph(stream.backend.stream, step);
  graph.launch();
  CHECK(min(C).value() == 512 * 20);
}

TEST_CASE("a captured CG iteration is three kernels, and replays with the bits of the plain loop") {
  const test::Stream stream;
  const auto A = weft::laplacian<test::Csr<>>({70, 90}, stream.backend);
  CgLoop captured(A), plain(A);
  const Graph graph(stream.backend.stream, [&] { captured.iterate(); });
  CHECK(graph.nodes == 3);
  for (int k = 0; k < 200; ++k) graph.launch();
  for (int k = 0; k < 200; ++k) plain.iterate();
  CHECK(to_host(captured.x) == to_host(plain.x));
  CHECK(std::sqrt(captured.rr.value()) < 1e-4);
}

TEST_CASE("a graph keeps its temporaries and hidden scalars, whatever the pool does later") {
  const test::Stream stream;
  const auto A = weft::from_triplets<test::Csr<>>(2, 2, {0, 1}, {1, 0}, {1, 1}, stream.backend);
  Vec x(std::vector<double>{5, 7}, stream.backend);
  const Graph graph(stream.backend.stream, [&] { x = A * x + sum(x); });
  stream.backend.release_cache();
  std::vector<Vec> others(8, Vec(2, stream.backend));
  graph.launch();
  graph.launch();
  CHECK(to_host(x) == std::vector<double>{53, 55});
  for (const Vec& other : others) CHECK(to_host(other) == std::vector<double>{0, 0});
}

TEST_CASE("a Scalar that is first used in a capture keeps counting over launches") {
  const test::Stream stream;
  const Vec x(std::vector<double>{1, 2}, stream.backend);
  weft::scalar_t<Vec> total = 100.0;
  const Graph graph(stream.backend.stream, [&] { total += sum(x); });
  for (int k = 0; k < 3; ++k) graph.launch();
  CHECK(total.value() == 109);
}

TEST_CASE("what cannot be captured throws and leaves the capture intact") {
  const test::Stream stream;
  Vec x(3, stream.backend);
  const Vec elsewhere(3);
  const Graph graph(stream.backend.stream, [&] {
    CHECK_THROWS_WITH_AS(static_cast<void>(to_host(x)), doctest::Contains("being captured"), weft::Error);
    CHECK_THROWS_WITH_AS(x += elsewhere, doctest::Contains("being captured"), weft::Error);
    x += 1.0;
  });
  graph.launch();
  CHECK(to_host(x) == std::vector<double>{1, 1, 1});
}

TEST_CASE("work is ordered after the user's kernels, also on another operand's stream") {
  const test::Stream first, second;
  constexpr int n = 1000;
  Vec source(n, first.backend), target(n, second.backend);
  fill_slowly<<<1, 128, 0, first.backend.stream>>>(source.local().data(), n, 2.0);
  const std::int64_t waits = counters.waits;
  target += source;
  source += 1.0;
  CHECK(counters.waits == waits);
  CHECK(to_host(target) == std::vector<double>(n, 2.0));
  CHECK(to_host(source) == std::vector<double>(n, 3.0));

  const Vec adopted = target + 1.0;
  CHECK(adopted.space().backend() == second.backend);
}

TEST_CASE("a replayed solve has the bits of a queued one, while another thread synchronises the device" *
          test::host_threads()) {
  const test::Stream stream;
  const auto A = weft::laplacian<test::Csr<>>({100, 100}, stream.backend);
  const test::Csr<> elsewhere(A, weft::Cuda{});  // on another stream than x, so its solves are not replayed
  Vec b(A.range()), queued(A.domain());
  b = 1.0;
  const auto expected = test::solve(test::Method::bicgstab, elsewhere, b, queued);

  std::atomic<int> failures = 0;
  const std::jthread other([&](std::stop_token stop) {
    while (!stop.stop_requested()) failures += cudaDeviceSynchronize() != cudaSuccess;
  });
  for (int k = 0; k < 10; ++k) {
    Vec replayed(A.domain());
    CHECK(test::solve(test::Method::bicgstab, A, b, replayed).iterations == expected.iterations);
    CHECK(to_host(replayed) == to_host(queued));
  }
  CHECK(expected.iterations > 100);
  CHECK(failures == 0);
}

TEST_CASE("a view takes device memory and refuses host memory") {
  double* data = nullptr;
  REQUIRE(cudaMalloc(&data, 4 * sizeof(double)) == cudaSuccess);
  const auto device = weft::view<Vec>(data + 1, 3);
  device = 1.5;
  CHECK(sum(device).value() == 4.5);
  cudaFree(data);

  std::vector<double> host(3);
  CHECK_THROWS_WITH_AS(weft::view<Vec>(host.data(), 3), doctest::Contains("not to memory of its device"), weft::Error);
}

TEST_CASE("a GPU that is full or absent gives an error, and the next operation works") {
  CHECK_THROWS_AS(Vec(std::int64_t{1} << 42), weft::OutOfMemory);
  CHECK_THROWS_AS(Vec(3, weft::Cuda{1000}), weft::Error);
  CHECK(cudaGetLastError() == cudaSuccess);
  CHECK(to_host(Vec(2)) == std::vector<double>{0, 0});
}
