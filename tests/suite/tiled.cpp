// Copies and short sums in tiles, on the memory of one process, against plain loops.

#include "weft/backend/tiled/tiled.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <complex>
#include <cstring>
#include <numeric>
#include <string>
#include <vector>

#include "support/tensors.hpp"

namespace {

using test::B;
using test::Draw;
using weft::detail::Buffer;
using weft::detail::Mode;
using weft::detail::Modes;
using Bytes = std::vector<std::byte>;
using Number = std::complex<double>;
using Stride = std::int64_t Mode::*;

/// Entries before and after each array, which must keep their values.
constexpr std::int64_t margin = 40;

/// At times so many entries that a GPU, too, chooses its largest tiles.
std::int64_t random_size(Draw& draw) {
  return std::int64_t{1} << (test::on_device && draw.below(25) == 0 ? 21 : 6 + draw.below(11));
}

/// Many short modes, a few long ones, or a mixture.
std::vector<Mode> random_modes(Draw& draw, std::int64_t most_entries) {
  constexpr int longest[] = {2, 3, 9, 40, 300, 5000};
  const int style = draw.below(8);
  std::vector<Mode> modes;
  for (int tries = draw.below(20) == 0 ? draw.below(3) : 18; tries > 0; --tries) {
    const int limit = longest[style < 5 ? style : draw.below(6)];
    const std::int64_t extent = style == 7 ? 1 << draw.below(8) : style == 0 ? 2 : 1 + draw.below(limit);
    if (extent > most_entries) continue;
    most_entries /= extent;
    modes.push_back({extent, 0, 0, 0});
  }
  return modes;
}

/// Lays some modes out in a random order, at times with gaps, and returns the entries that they span.
std::int64_t lay_out(Draw& draw, std::vector<Mode*> modes, Stride stride) {
  const int style = draw.below(6), kept_in_place = style == 0 ? 1 + draw.below(3) : 0;
  for (int m = kept_in_place + 1; m < std::ssize(modes); ++m) {
    std::swap(modes[m], modes[kept_in_place + draw.below(m + 1 - kept_in_place)]);
  }
  std::int64_t span = style == 1 ? 1 + draw.below(3) : 1;
  for (Mode* const mode : modes) {
    if (style == 2 && draw.below(3) == 0) span += 1 + draw.below(2);
    mode->*stride = span;
    span *= mode->extent;
  }
  return span;
}

Modes modes_of(const std::vector<Mode>& list) {
  Modes modes;
  for (const Mode& mode : list) modes.add(mode);
  return modes;
}

/// The offsets of all indices.
std::vector<Mode> offsets_of(const std::vector<Mode>& modes) {
  std::vector<Mode> all(1);
  for (const Mode& mode : modes) {
    const std::size_t faster = all.size();
    all.resize(faster * mode.extent);
    for (std::size_t i = faster; i < all.size(); ++i) {
      const Mode& before = all[i - faster];
      all[i] = {0, before.a + mode.a, before.b + mode.b, before.c + mode.c};
    }
  }
  return all;
}

std::string text_of(const std::vector<Mode>& modes) {
  std::string text;
  for (const Mode& mode : modes)
    text += weft::detail::join({"{", mode.extent, ", ", mode.a, ", ", mode.b, ", ", mode.c, "} "});
  return text;
}

Buffer<std::byte> on_backend(const Bytes& bytes) {
  return weft::detail::uploaded(B{}, bytes.data(), std::ssize(bytes));
}

Bytes on_host(const Buffer<std::byte>& buffer, std::size_t count) {
  Bytes bytes(count);
  weft::detail::download(B{}, bytes.data(), buffer.data(), std::ssize(bytes));
  return bytes;
}

Bytes random_bytes(Draw& draw, std::int64_t count) {
  Bytes bytes(count);
  auto state = static_cast<std::uint32_t>(draw.below(1 << 30));
  for (std::byte& byte : bytes) byte = static_cast<std::byte>((state = state * 1664525 + 1013904223) >> 24);
  return bytes;
}

void check_copy(Draw& draw, std::vector<Mode> modes, std::int64_t width, int alignment) {
  std::vector<Mode*> of_a, of_c;
  const bool repeats = draw.below(5) == 0;
  for (Mode& mode : modes) {
    of_c.push_back(&mode);
    if (!repeats || draw.below(3) > 0) of_a.push_back(&mode);
  }
  const Bytes a = random_bytes(draw, (lay_out(draw, of_a, &Mode::a) + 2 * margin) * width);
  Bytes c = random_bytes(draw, (lay_out(draw, of_c, &Mode::c) + 2 * margin) * width);
  const auto first = [&] { return 32 * width + (draw.below(3) == 0 ? std::int64_t{alignment} * draw.below(4) : 0); };
  const std::int64_t first_a = first(), first_c = first();

  const Buffer<std::byte> source = on_backend(a), target = on_backend(c);
  copy_modes(B{}, source.data() + first_a, target.data() + first_c, modes_of(modes), {width, alignment});
  for (const Mode& at : offsets_of(modes)) std::memcpy(&c[first_c + at.c * width], &a[first_a + at.a * width], width);
  INFO(width, " bytes along ", text_of(modes));
  CHECK((on_host(target, c.size()) == c));
}

TEST_CASE("a tiled copy moves each entry to its place, and touches no other") {
  Draw draw(1);
  for (int trial = 0; trial < 300; ++trial) {
    const int alignment = 1 << trial % 5, width = alignment * (draw.below(3) == 0 ? 1 + draw.below(16 / alignment) : 1);
    check_copy(draw, random_modes(draw, random_size(draw)), width, alignment);
  }
}

TEST_CASE("a tiled copy of no entries does nothing") {
  Draw draw(2);
  const Bytes before = random_bytes(draw, 64);
  const Buffer<std::byte> target = on_backend(before);
  copy_modes(B{}, nullptr, target.data(), modes_of({{3, 1, 0, 2}, {0, 3, 0, 1}}), {4, 4});
  CHECK((on_host(target, before.size()) == before));
}

TEST_CASE("a large permutation or transpose is one pass, and two if it is in place") {
  using test::PlainArray;
  using test::Sizes;
  const auto passes_of = [](const auto& work) {
    const auto before = +weft::detail::counters.passes;
    work();
    return weft::detail::counters.passes - before;
  };
  Draw draw(6);
  PlainArray cube = PlainArray::random(draw, {37, 21, 45});
  const test::Ten x = test::tensor_of(cube);
  test::Ten y;
  const auto permuting = passes_of([&] { y = permute(x, std::vector{2, 0, 1}); });
  CHECK((test::plain_of(y) == PlainArray::of({45, 37, 21}, [&](const Sizes& i) { return cube[{i[1], i[2], i[0]}]; })));

  PlainArray square = PlainArray::random(draw, {171, 171});
  test::Mat<> M(171, 171, square.values);
  const auto transposing = passes_of([&] { M = transpose(M); });
  CHECK((to_host(M) == PlainArray::of(square.shape, [&](const Sizes& i) { return square[{i[1], i[0]}]; }).values));
  if (!test::is_alone()) return;
  CHECK(permuting == 1);
  CHECK(transposing == 2);
}

/// A contraction of small whole numbers, whose sums are exact in any order.
struct SumCase {
  std::vector<Mode> kept, summed;
  std::vector<Number> a, b, c, expected;
  bool has_b, conjugates_a, conjugates_b, has_cells;
  Number alpha, beta;

  SumCase(Draw& draw, bool is_complex, std::int64_t most_entries)
      : has_b(draw.below(5) > 0),
        conjugates_a(draw.below(3) == 0),
        conjugates_b(draw.below(3) == 0),
        has_cells(draw.below(3) == 0) {
    const auto number = [&] { return Number(draw.below(7) - 3, is_complex ? draw.below(7) - 3 : 0); };
    summed = random_modes(draw, draw.below(4) == 0 ? 1 : 1 + draw.below(int{weft::detail::most_tiled_depth}));
    kept = random_modes(draw, most_entries / (1 + std::ssize(offsets_of(summed)) / 4));
    if (draw.below(40) == 0) kept.push_back({0, 0, 0, 0});

    std::vector<Mode*> of_a, of_b, of_c;
    const int in_both = draw.below(3) * draw.below(6), only_in_b = draw.below(4);
    for (Mode& mode : kept) {
      const int kind = draw.below(10);
      if (kind >= only_in_b) of_a.push_back(&mode);
      if (kind < only_in_b + in_both) of_b.push_back(&mode);
      of_c.push_back(&mode);
    }
    for (Mode& mode : summed) {
      const int kind = draw.below(10);
      if (kind != 0) of_a.push_back(&mode);
      if (kind != 1) of_b.push_back(&mode);
    }
    const auto filled = [&](std::int64_t span) {
      std::vector<Number> values(span + 2 * margin);
      for (Number& value : values) value = number();
      return values;
    };
    a = filled(lay_out(draw, of_a, &Mode::a));
    b = filled(lay_out(draw, of_b, &Mode::b));
    expected = c = filled(lay_out(draw, of_c, &Mode::c));
    alpha = draw.below(2) == 0 ? 1 : number();
    beta = draw.below(2) == 0 ? 0 : number();
    contract();
  }

 private:
  void contract() {
    const std::vector<Mode> terms = offsets_of(summed);
    for (const Mode& at : offsets_of(kept)) {
      Number sum = 0;
      for (const Mode& term : terms) {
        const Number x = a[margin + at.a + term.a], y = has_b ? b[margin + at.b + term.b] : 1;
        sum += (conjugates_a ? conj(x) : x) * (conjugates_b ? conj(y) : y);
      }
      expected[margin + at.c] = alpha * sum + beta * c[margin + at.c];
      if (beta == Number(0)) c[margin + at.c] = std::nan("");
    }
  }
};

template <class S>
S stored(Number number) {
  if constexpr (weft::detail::Complex<S>) {
    return weft::detail::convert<S>(weft::complex<double>(number));
  } else {
    return weft::detail::convert<S>(number.real());
  }
}

/// After `shift` bytes, which may leave them aligned only as their type demands.
template <class S>
Bytes bytes_of(const std::vector<Number>& numbers, std::size_t shift = 0) {
  Bytes bytes(shift + numbers.size() * sizeof(S));
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const S entry = stored<S>(numbers[i]);
    std::memcpy(&bytes[shift + i * sizeof(S)], &entry, sizeof(S));
  }
  return bytes;
}

template <class T, class S>
void check_sums(unsigned seed, int trials) {
  Draw draw(seed);
  for (int trial = 0; trial < trials; ++trial) {
    const SumCase x(draw, weft::detail::Complex<T>, random_size(draw));
    const std::size_t shift = draw.below(3) == 0 ? alignof(S) : 0;
    const Buffer<std::byte> a = on_backend(bytes_of<S>(x.a, shift)), b = on_backend(bytes_of<S>(x.b, shift));
    const Buffer<std::byte> c = on_backend(bytes_of<S>(x.c, shift)), cells = on_backend(bytes_of<T>({x.alpha, x.beta}));
    const auto first = [&](const Buffer<std::byte>& buffer) {
      return reinterpret_cast<S*>(buffer.data() + shift) + margin;
    };
    const auto weight = [&](Number value, int cell) {
      if (x.has_cells) return weft::detail::Weight<T>{T{}, reinterpret_cast<const T*>(cells.data()) + cell};
      return weft::detail::Weight<T>{stored<T>(value)};
    };
    contract_in_tiles(B{}, weft::detail::ShortSums<T, S, S>{first(a), x.has_b ? first(b) : nullptr, first(c),
                                                            x.conjugates_a, x.conjugates_b, modes_of(x.kept),
                                                            modes_of(x.summed), weight(x.alpha, 0), weight(x.beta, 1)});

    const Bytes result = on_host(c, shift + x.c.size() * sizeof(S));
    std::int64_t wrong = 0;
    for (std::size_t i = 0; i < x.c.size(); ++i) {
      const S found = reinterpret_cast<const S*>(result.data() + shift)[i];
      wrong += weft::detail::convert<T>(found) == weft::detail::convert<T>(stored<S>(x.expected[i])) ? 0 : 1;
    }
    INFO("trial ", trial, " keeps ", text_of(x.kept), "and sums ", text_of(x.summed));
    CHECK(wrong == 0);
  }
}

TEST_CASE("short sums in tiles equal plain loops, and touch no other entry") {
  check_sums<double, double>(3, 150);
  check_sums<weft::complex<float>, weft::complex<float>>(4, 150);
  check_sums<float, weft::float16>(5, 100);
}

}  // namespace
