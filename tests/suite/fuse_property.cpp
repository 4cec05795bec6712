// fuse gives what its statements give one after another, however their operands overlap. A few sequences of statement
// types run on many random operands within one block of memory, and plain loops over a copy of it say what is right.

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <set>
#include <utility>

#include "support/dense.hpp"

namespace {

using test::Values;
using weft::into;
using Vec = test::Vec<>;
using Mat = test::Mat<>;

constexpr int banks = 6, scalars = 3, columns = 3;

/// `length` entries of the block.
struct Place {
  int first, stride, length;
};

/// The operands of one statement. Each kind of statement uses those it needs.
struct Choice {
  int side;
  Place y, a, b;
  int s, t;
};

/// The same state twice: for weft, and as the model.
class World {
 public:
  World(int side, unsigned seed) : side_(side), bank_(side * side + 2), draw_(seed), model_(banks * bank_) {
    for (const int k : {0, 1}) {
      const int n = (side - k) * (side - k);
      entries_[k] = {n, n};
      for (int i = 0; i < 2 * n; ++i) entries_[k].add(i / 2, draw_.below(n), i % 2 == 0 ? 1 : -1);
      matrices_[k] = test::matrix_from(entries_[k]);
    }
  }

  /// Small integers, so that the order of a sum does not matter.
  void reset() {
    for (double& value : model_) value = draw_.below(5) - 2;
    block_ = Vec(model_);
    for (int k = 0; k < scalars; ++k) scalars_[k] = model_scalars_[k] = k + 1;
  }

  /// Most statements have the same length, a square, so that only their overlap keeps them apart.
  Choice choose(bool consecutive) {
    const int side = draw_.below(8) == 0 ? side_ - 1 : side_;
    const auto place = [&] { return choose_place(side * side, consecutive); };
    return {side, place(), place(), place(), draw_.below(scalars), draw_.below(scalars)};
  }

  weft::View<Vec> vector(const Place& place) {
    return weft::view<Mat>(block_.local().data() + place.first, {place.length, place.stride}).col(0);
  }
  weft::View<Mat> square(const Place& place, int side) {
    return weft::view<Mat>(block_.local().data() + place.first, {side, side});
  }
  weft::scalar_t<Vec>& scalar(int k) { return scalars_[k]; }
  const test::Csr<>& matrix(int side) const { return matrices_[side_ - side]; }

  Values read(const Place& place) const {
    Values values(place.length);
    for (int i = 0; i < place.length; ++i) values[i] = model_[place.first + i * place.stride];
    return values;
  }
  /// `f` must use copies from `read`, taken before the statement.
  template <class F>
  void write(const Place& place, const F& f) {
    for (int i = 0; i < place.length; ++i) model_[place.first + i * place.stride] = f(i);
  }
  double& number(int k) { return model_scalars_[k]; }
  Values product(int side, const Values& x) const {
    return test::narrowed<double>(test::plain_product(entries_[side_ - side], test::widened(x)));
  }

  bool matches_model() const {
    bool same = to_host(block_) == model_;
    for (int k = 0; k < scalars; ++k) same = same && scalars_[k].value() == model_scalars_[k];
    return same;
  }

 private:
  Place choose_place(int length, bool consecutive) {
    const int shift = draw_.below(6) == 0 ? 1 + draw_.below(2) : 0;
    if (consecutive || draw_.below(5) > 0) return {draw_.below(banks) * bank_ + shift, 1, length};
    return {(banks - columns) * bank_ + draw_.below(columns) + shift, columns, length};
  }

  int side_, bank_;
  test::Draw draw_;
  std::array<test::Entries, 2> entries_;
  std::array<test::Csr<>, 2> matrices_;
  Vec block_;
  std::array<weft::scalar_t<Vec>, scalars> scalars_;
  Values model_;
  std::array<double, scalars> model_scalars_{};
};

struct Kind {
  static constexpr bool consecutive = false;
};

struct Update : Kind {
  static auto statement(World& w, const Choice& c) { return into(w.vector(c.y)) = w.vector(c.a) - w.vector(c.b); }
  static void model(World& w, const Choice& c) {
    w.write(c.y, [a = w.read(c.a), b = w.read(c.b)](int i) { return a[i] - b[i]; });
  }
};

struct Shift : Kind {
  static auto statement(World& w, const Choice& c) { return into(w.vector(c.y)) = w.vector(c.a) - w.scalar(c.s); }
  static void model(World& w, const Choice& c) {
    w.write(c.y, [a = w.read(c.a), s = w.number(c.s)](int i) { return a[i] - s; });
  }
};

struct Product : Kind {
  static auto statement(World& w, const Choice& c) { return into(w.vector(c.y)) = w.matrix(c.side) * w.vector(c.a); }
  static void model(World& w, const Choice& c) {
    w.write(c.y, [y = w.product(c.side, w.read(c.a))](int i) { return y[i]; });
  }
};

struct ProductOfFormula : Kind {
  static auto statement(World& w, const Choice& c) {
    return into(w.vector(c.y)) = w.matrix(c.side) * (w.vector(c.a) - w.vector(c.b));
  }
  static void model(World& w, const Choice& c) {
    w.write(c.y,
            [a = w.product(c.side, w.read(c.a)), b = w.product(c.side, w.read(c.b))](int i) { return a[i] - b[i]; });
  }
};

struct Transpose : Kind {
  static constexpr bool consecutive = true;
  static auto statement(World& w, const Choice& c) {
    return into(w.square(c.y, c.side)) = transpose(w.square(c.a, c.side));
  }
  static void model(World& w, const Choice& c) {
    w.write(c.y, [a = w.read(c.a), side = c.side](int i) { return a[i % side * side + i / side]; });
  }
};

struct Total : Kind {
  static auto statement(World& w, const Choice& c) { return into(w.scalar(c.s)) = sum(w.vector(c.a)); }
  static void model(World& w, const Choice& c) {
    w.number(c.s) = 0;
    for (const double value : w.read(c.a)) w.number(c.s) += value;
  }
};

struct ScalarOnly : Kind {
  static auto statement(World& w, const Choice& c) { return into(w.scalar(c.s)) = w.scalar(c.t) + 1; }
  static void model(World& w, const Choice& c) { w.number(c.s) = w.number(c.t) + 1; }
};

struct NestedReduction : Kind {
  static auto statement(World& w, const Choice& c) { return into(w.vector(c.y)) = w.vector(c.a) - max(w.vector(c.b)); }
  static void model(World& w, const Choice& c) {
    const Values b = w.read(c.b);
    w.write(c.y,
            [a = w.read(c.a), greatest = *std::max_element(b.begin(), b.end())](int i) { return a[i] - greatest; });
  }
};

struct Opaque : Product {
  static auto statement(World& w, const Choice& c) {
    const auto& A = w.matrix(c.side);
    return into(w.vector(c.y)) =
               weft::make_operator(A.domain(), [&A](weft::View<const Vec> x, weft::View<Vec> y) { y = A * x; }) *
               w.vector(c.a);
  }
};

template <class... Kinds, std::size_t... I>
void check_trials(std::index_sequence<I...>) {
  struct Size {
    int side, trials;
  };
  std::set<std::int64_t> pass_counts;
  // One entry; less than a tile; two tiles; several threads or blocks.
  for (const Size size : {Size{2, 100}, {4, 300}, {13, 300}, {160, 12}}) {
    World world(size.side, size.side);
    for (int trial = 0; trial < size.trials; ++trial) {
      world.reset();
      const Choice choices[] = {world.choose(Kinds::consecutive)...};
      pass_counts.insert(test::cost_of([&] { fuse(Kinds::statement(world, choices[I])...); }).passes);
      (Kinds::model(world, choices[I]), ...);
      CAPTURE(size.side);
      CAPTURE(trial);
      REQUIRE(world.matches_model());
    }
  }
  CHECK(pass_counts.size() >= 3);  // or the operands do not lead to different splits
}

template <class... Kinds>
void check_sequence() {
  check_trials<Kinds...>(std::index_sequence_for<Kinds...>{});
}

TEST_CASE("random operands: updates in one pass") { check_sequence<Update, Update, Total, Update, Update>(); }

TEST_CASE("random operands: writes around gathers") {
  check_sequence<Product, Update, Product, Total, Transpose, Update>();
}

TEST_CASE("random operands: scalars that are read and replaced") {
  check_sequence<Shift, ScalarOnly, Total, Update, ScalarOnly, Total, Shift, Total>();
}

TEST_CASE("random operands: hidden steps and a user's operator") {
  check_sequence<NestedReduction, ProductOfFormula, Opaque, Shift>();
}

}  // namespace
