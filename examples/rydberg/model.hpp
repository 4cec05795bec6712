// Rydberg atoms on a grid. Neighbours, diagonal ones too, cannot both be excited, so the states are independent sets.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>
#include <vector>
#include <weft/weft.hpp>

namespace example {

/// The sets as bit masks, by decreasing size and then increasing mask. Atom (row, column) is bit row * columns +
/// column.
class RydbergStates {
 public:
  RydbergStates(int rows, int columns) : neighbours_(static_cast<std::size_t>(rows * columns)) {
    for (int a = 0; a < rows * columns; ++a) {
      for (int b = 0; b < rows * columns; ++b) {
        const bool touch = std::abs(a / columns - b / columns) <= 1 && std::abs(a % columns - b % columns) <= 1;
        if (touch && a != b) neighbours_[a] |= bit(b);
      }
      for (std::size_t k = 0, earlier = sets_.size(); k < earlier; ++k) {
        if ((sets_[k] & neighbours_[a]) == 0) sets_.push_back(sets_[k] | bit(a));
      }
    }
    std::sort(sets_.begin(), sets_.end(), precedes);
  }

  std::int64_t count() const { return std::ssize(sets_); }
  int size_of(std::int64_t state) const { return std::popcount(sets_[state]); }

  /// Calls `visit` with each state that differs in one atom.
  template <class Visit>
  void for_each_flip(std::int64_t state, const Visit& visit) const {
    for (int a = 0; a < std::ssize(neighbours_); ++a) {
      if ((sets_[state] & neighbours_[a]) != 0) continue;
      visit(std::lower_bound(sets_.begin(), sets_.end(), sets_[state] ^ bit(a), precedes) - sets_.begin());
    }
  }

 private:
  static std::uint64_t bit(int atom) { return std::uint64_t{1} << atom; }
  static bool precedes(std::uint64_t a, std::uint64_t b) {
    return std::popcount(a) != std::popcount(b) ? std::popcount(a) > std::popcount(b) : a < b;
  }

  std::vector<std::uint64_t> neighbours_, sets_{0};
};

/// A sweep from the empty set towards the largest ones.
template <class B, class D = weft::Local>
struct Rydberg {
  using Complex = std::complex<double>;
  using State = weft::Vector<Complex, B, D>;
  using Exact = weft::Precision<float, double>;  // small integers lose nothing in half the bytes
  static constexpr double duration = 10;

  weft::Csr<Exact, B, D> flips;
  weft::Vector<Exact, B, D> sizes;

  explicit Rydberg(const RydbergStates& states) {
    weft::Assembler<decltype(flips)> entries(states.count(), states.count());
    std::vector<float> all_sizes;
    for (std::int64_t s = 0; s < states.count(); ++s) all_sizes.push_back(static_cast<float>(states.size_of(s)));
    for (const std::int64_t s : entries.my_rows()) {
      states.for_each_flip(s, [&](std::int64_t other) { entries.add(s, other, 1); });
    }
    flips = entries.finish();
    sizes = decltype(sizes)(flips.range(), all_sizes);
  }

  State start() const {
    State y(flips.domain());
    y.slice(y.size() - 1, y.size()) = 1;
    return y;
  }

  /// Schrödinger's equation, in one pass.
  void operator()(double t, weft::View<const State> y, weft::View<State> dydt) const {
    const double drive = std::pow(std::sin(std::numbers::pi * t / duration), 2), detuning = 2 * (2 * t / duration - 1);
    dydt = Complex(0, -1) * (drive * (flips * y) - detuning * multiply(sizes, y));
  }
};

}  // namespace example
