// Strided slices, broadcasts, permutations and reductions along an axis, beside a plain copy. Compiled as CUDA, it
// runs on the GPU.

#include <algorithm>
#include <chrono>
#include <complex>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <string>
#include <vector>
#include <weft/weft.hpp>
#ifdef __CUDACC__
#include <weft/cuda.cuh>
#endif

namespace {

using Shape = std::vector<std::int64_t>;

#ifdef __CUDACC__
using B = weft::Cuda;
constexpr std::int64_t side = 10240;
constexpr int repeats = 5, qubits = 30;
const Shape square{16384, 16384}, odd{16411, 16381}, thin{89478485, 3};
const Shape four{131, 127, 125, 129}, six{23, 29, 25, 27, 21, 31};
#else
using B = weft::OpenMP;
constexpr std::int64_t side = 3072;
constexpr int repeats = 1, qubits = 26;
const Shape square{8192, 8192}, odd{8219, 8191}, thin{22369621, 3};
const Shape four{93, 89, 87, 91}, six{19, 23, 17, 21, 15, 27};
#endif

/// Of the best of a few rounds.
template <class Work>
double seconds(const Work& work) {
  double least = 1e30;
  for (int round = 0; round < 6; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int k = 0; k < repeats; ++k) work();
    B{}.wait();
    least = std::min(least, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / repeats);
  }
  return least;
}

/// Prints a rate in units of 10^9 a second.
template <class Work>
void report(const char* name, std::int64_t amount, const char* unit, const Work& work) {
  std::printf("  %-40s %8.1f %s\n", name, static_cast<double>(amount) / seconds(work) * 1e-9, unit);
}

template <class T>
void report_permutation(const std::string& name, const Shape& shape, const std::vector<int>& axes) {
  using Ten = weft::Tensor<T, B>;
  const Ten x = weft::uniform<T>(weft::Extents<weft::dynamic>(shape), 4);
  Ten y(x.space());
  const double copying = seconds([&] { fuse(into(y) = x); });
  y = Ten();
  const double permuting = seconds([&] { y = permute(x, axes); });
  const auto bytes = static_cast<double>(2 * x.size() * std::int64_t{sizeof(T)});
  std::printf("  %-40s %8.1f GB/s, %3.0f%% of a copy\n", name.c_str(), bytes / permuting * 1e-9,
              100 * copying / permuting);
}

template <class T>
void run_permutations(const char* precision) {
  std::printf("permutations of %s\n", precision);
  report_permutation<T>("square, {1, 0}", square, {1, 0});
  report_permutation<T>("odd, {1, 0}", odd, {1, 0});
  report_permutation<T>("(n, 3), {1, 0}", thin, {1, 0});
  report_permutation<T>("4 odd axes, {3, 2, 1, 0}", four, {3, 2, 1, 0});
  report_permutation<T>("4 odd axes, {2, 0, 3, 1}", four, {2, 0, 3, 1});
  report_permutation<T>("4 odd axes, {2, 1, 0, 3}", four, {2, 1, 0, 3});
  report_permutation<T>("6 odd axes, {5, 4, 3, 2, 1, 0}", six, {5, 4, 3, 2, 1, 0});
  report_permutation<T>("6 odd axes, {4, 1, 5, 0, 3, 2}", six, {4, 1, 5, 0, 3, 2});

  std::vector<int> reversed(qubits), shuffled(qubits);
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  for (int k = 0; k < qubits; ++k) shuffled[k] = (11 * k + 5) % qubits;
  const std::string twos = std::to_string(qubits) + " axes of 2, ";
  report_permutation<T>(twos + "reversed", Shape(qubits, 2), reversed);
  report_permutation<T>(twos + "shuffled", Shape(qubits, 2), shuffled);
  B{}.release_cache();
}

template <class T>
void run(const char* precision) {
  using Cube = weft::Array<T, 3, B>;
  using Mat = weft::Matrix<T, B>;
  constexpr std::int64_t size = 4 * side * side, bytes = size * sizeof(T);
  std::printf("%s, %lld entries\n", precision, static_cast<long long>(size));
  const Cube x = weft::uniform<T>({4, side, side}, 1);
  Cube y(x.space());
  const weft::Vector<T, B> v = weft::uniform<T>(side, 2);

  report("copy", 2 * bytes, "GB/s", [&] { fuse(into(y) = x); });
  weft::Scalar<T, B> total;
  report("sum of all", bytes, "GB/s", [&] { total = sum(x); });
  report("x + broadcast(v)", 2 * bytes, "GB/s", [&] { y = x + broadcast(v, {4, side, side}); });
  report("slice of the last axis", 2 * bytes, "GB/s",
         [&] { y.slice_along(2, 1, side) = x.slice_along(2, 0, side - 1); });
  Cube turned;
  report("permute {1, 0, 2}", 2 * bytes, "GB/s", [&] { turned = permute(x, {1, 0, 2}); });
  report("permute {0, 2, 1}", 2 * bytes, "GB/s", [&] { y = permute(x, {0, 2, 1}); });

  const auto along = [&](const char* name, const weft::Extents<3>& extents, int axis) {
    Mat totals;
    report(name, bytes + bytes / extents[axis], "GB/s", [&] { totals = sum(reshape(x, extents), axis); });
  };
  along("sum of (4, n, n) along 0", {4, side, side}, 0);
  along("sum of (4, n, n) along 1", {4, side, side}, 1);
  along("sum of (4, n, n) along 2", {4, side, side}, 2);
  along("sum of (1, n^2, 4) along 1", {1, side * side, 4}, 1);
  along("sum of (n, n, 4) along 2", {side, side, 4}, 2);
  along("sum of (n, n / 16, 64) along 2", {side, side / 16, 64}, 2);
  along("sum of (n, n / 16, 64) along 1", {side, side / 16, 64}, 1);
  Mat totals;
  report("max of (4, n, n) along 1", bytes, "GB/s", [&] { totals = max(x, 1); });
  report("norm of (4, n, n) along 1", bytes, "GB/s", [&] { totals = norm(x, 1); });
  report("norm of (4, n, n) along 2", bytes, "GB/s", [&] { totals = norm(x, 2); });

  const weft::Tensor<T, B> tensor = x;
  weft::Tensor<T, B> other;
  report("permute {1, 0, 2} of a Tensor", 2 * bytes, "GB/s", [&] { other = permute(tensor, std::vector{1, 0, 2}); });

  const Mat points = weft::uniform<T>({side, 64}, 3);
  Mat distances;
  report("cdist of (n, 64)", 3 * 64 * side * side, "Gflop/s", [&] { distances = cdist(points, points); });
}

}  // namespace

int main() {
  run<double>("double");
  run<float>("float");
  run_permutations<weft::float16>("float16");
  run_permutations<float>("float");
  run_permutations<double>("double");
  run_permutations<std::complex<double>>("complex<double>");
}
