// A table of weft's dense products in each precision, beside direct calls of the vendor's library.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>
#include <weft/weft.hpp>

#include "harness/stopwatch.hpp"

namespace bench {

/// c = alpha a b + beta c for row-major, consecutive matrices, of which b may be stored as its transpose.
struct GemmCall {
  int batch, m, n, k;
  bool transposes_b;
  double alpha, beta;
  const void *a, *b;
  void* c;
};

/// Queues the call, or returns false if the vendor has no such product.
using Peer = std::function<bool(const GemmCall&)>;
using Work = std::function<void()>;

struct Times {
  double weft, peer;
};

/// Medians, of work that has run before. The two take turns, since a GPU slows down as it gets warm.
inline Times time_both(const Work& wait, const Work& weft, const Work& peer, int rounds = 9) {
  const auto seconds = [&](const Work& work, int calls) {
    return seconds_of([&] {
             for (int call = 0; call < calls; ++call) work();
             wait();
           }) /
           calls;
  };
  const int calls = std::clamp(static_cast<int>(0.01 / seconds(weft, 1)), 1, 1000);
  std::vector<double> samples[2];
  for (int round = 0; round < rounds; ++round) {
    for (const int who : {round % 2, 1 - round % 2})
      samples[who].push_back(who == 0 || peer ? seconds(who == 0 ? weft : peer, calls) : 0);
  }
  for (auto& each : samples) std::ranges::sort(each);
  return {samples[0][rounds / 2], samples[1][rounds / 2]};
}

/// A rate, and the speed-up over the peer.
inline std::string cell(double amount, const Times& times) {
  char text[64];
  const double rate = amount / times.weft;
  const int length = std::snprintf(text, sizeof text, rate < 100 ? "%.3g" : "%.0f", rate);
  if (times.peer > 0) std::snprintf(text + length, sizeof text - length, " (%.2f×)", times.peer / times.weft);
  return text;
}

struct ProductSizes {
  int side, batch, member_side;
  double unit;  ///< flops
};

inline void print_product_heading(const ProductSizes& sizes) {
  std::printf("| Precision | α A Bᵀ + β C, %d³ | A B | A B, %d³ | %d of %d³ | A x, GB/s | Error |\n", sizes.side,
              sizes.side - 1, sizes.batch, sizes.member_side);
  std::printf("|---|---|---|---|---|---|---|\n");
}

/// One row of the table, for factors of precision `P` and results of precision `Out`.
template <class B, class P, class Out = P>
class ProductRow {
  static constexpr bool is_complex = weft::detail::Complex<weft::detail::compute_t<P>>;
  static constexpr bool is_integer = !weft::detail::Floating<weft::detail::compute_t<P>>;
  using Exact = std::conditional_t<is_complex, std::complex<double>, double>;
  using Factor = weft::real_t<weft::Vector<Out>>;

 public:
  /// Throws if weft's results, or the peer's, are further than `tolerance` from those in `double`.
  static void print(const char* name, const ProductSizes& sizes, double tolerance, const Peer& peer) {
    ProductRow row(peer);
    const int n = sizes.side, s = sizes.member_side;
    const double flops = (is_complex ? 8 : 2) / sizes.unit, bytes = 1e-9 * sizeof(weft::value_t<weft::Vector<P>>);
    const std::string cells[] = {
        cell(flops * n * n * n, row.update(n)), cell(flops * n * n * n, row.product<2, 2>({n, n}, {n, n})),
        cell(flops * (n - 1) * (n - 1) * (n - 1), row.product<2, 2>({n - 1, n - 1}, {n - 1, n - 1})),
        cell(flops * sizes.batch * s * s * s, row.product<3, 3>({sizes.batch, s, s}, {sizes.batch, s, s})),
        cell(bytes * 4 * n * n, row.product<2, 1>({2 * n, 2 * n}, {2 * n}))};
    std::printf("| %s | %s | %s | %s | %s | %s | %.0e |\n", name, cells[0].c_str(), cells[1].c_str(), cells[2].c_str(),
                cells[3].c_str(), cells[4].c_str(), row.error_);
    std::fflush(stdout);
    B{}.release_cache();
    if (!(row.error_ <= tolerance && row.peer_error_ <= tolerance))
      throw std::runtime_error(std::string(name) + " is wrong");
  }

 private:
  template <class Q, int Rank>
  using Array = weft::Array<Q, Rank, B>;

  explicit ProductRow(const Peer& peer) : peer_(peer) {}

  /// Normal numbers, or integers up to 100.
  template <int Rank>
  Array<Exact, Rank> drawn(const weft::Extents<Rank>& extents) {
    weft::Vector<Exact, B> values = weft::normal<Exact>(extents.size(), ++seed_);
    if constexpr (is_integer) values = weft::cast<std::int32_t>(200 * weft::uniform(extents.size(), seed_) - 100);
    return Array<Exact, Rank>(weft::view<Array<Exact, Rank>>(values.local().data(), {extents, B{}}));
  }

  template <int Rank>
  static double error_of(const Array<Out, Rank>& result, const Array<Exact, Rank>& exact) {
    return weft::norm(weft::cast<Exact>(result) - exact) / weft::norm(exact);
  }

  /// `reset` restores the result as it was.
  template <int Rank>
  Times compare(const Work& weft, const GemmCall& call, const Work& reset, const Array<Out, Rank>& result,
                const Array<Exact, Rank>& exact) {
    const auto worst = [&](double& error) { error = std::max(error_of(result, exact), error); };
    const bool has_peer = peer_ && peer_(call);
    if (has_peer) worst(peer_error_);
    reset();
    weft();
    worst(error_);
    return time_both([] { B{}.wait(); }, weft, has_peer ? Work([&] { peer_(call); }) : Work());
  }

  Times update(int n) {
    const Factor alpha = is_integer ? 1 : 2, beta = is_integer ? 1 : -1;
    const auto a = drawn<2>({n, n}), b = drawn<2>({n, n}), c = drawn<2>({n, n});
    const Array<P, 2> A = weft::cast<P>(a), Bt = weft::cast<P>(b);
    Array<Out, 2> C(c);
    const Array<Exact, 2> exact = double(alpha) * a * transpose(b) + double(beta) * c;
    return compare(
        [&] { C = alpha * (A * transpose(Bt)) + beta * C; },
        {1, n, n, n, true, double(alpha), double(beta), A.local().data(), Bt.local().data(), C.local().data()},
        [&] { C = weft::cast<Out>(c); }, C, exact);
  }

  template <int LeftRank, int Rank>
  Times product(const weft::Extents<LeftRank>& left, const weft::Extents<Rank>& right) {
    const auto a = drawn(left);
    const auto b = drawn(right);
    const Array<P, LeftRank> A = weft::cast<P>(a);
    const Array<P, Rank> X = weft::cast<P>(b);
    const Array<Exact, Rank> exact = a * b;
    Array<Out, Rank> C(exact.space());
    const auto side = static_cast<int>(left[1]), batch = static_cast<int>(Rank == 3 ? left[0] : 1);
    return compare(
        [&] { C = A * X; },
        {batch, side, Rank == 1 ? 1 : side, side, false, 1, 0, A.local().data(), X.local().data(), C.local().data()},
        [&] { C = 0; }, C, exact);
  }

  const Peer& peer_;
  std::uint64_t seed_ = 0;
  double error_ = 0, peer_error_ = 0;
};

}  // namespace bench
