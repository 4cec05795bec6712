// Contractions of two tensors with a plan, which is made from their shapes and maps alone.

#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <numbers>
#include <optional>
#include <string>
#include <vector>
#include <weft/lapack.hpp>

#include "common/portable_random.hpp"
#include "common/report.hpp"
#include "common/run.hpp"
#include "common/stopwatch.hpp"

namespace example {
namespace {

constexpr const char* help = R"(Usage: example_contraction [--sample N] [--workspace MIB] [--cut LABELS]

Contracts two pairs of small complex tensors, and prints the plan, the norm and the second entry of each result.

  --sample N       instead time a contraction of a tensor with N modes of extent 2, from 14 to 32, in single precision;
                   32 modes take 32 GiB
  --workspace MIB  what a plan may use on each rank besides its operands and its result
  --cut LABELS     the modes that are spread over the ranks (default: ak, which are contracted);
                   a tensor that has none of them is replicated
)";

/// A complex normal number of unit variance, from two positions of a portable stream.
struct PortableNormal {
  std::uint64_t stream;

  WEFT_FN weft::complex<double> operator()(std::int64_t position) const {
    const PortableUniform uniform{stream};
    const double radius = std::sqrt(-std::log(1 - uniform(2 * position)));
    const double angle = 2 * std::numbers::pi * uniform(2 * position + 1);
    return {radius * std::cos(angle), radius * std::sin(angle)};
  }
};

constexpr PortableNormal left_entries{41}, right_entries{42};

struct Term {
  std::string labels;
  std::vector<std::int64_t> extents = std::vector<std::int64_t>(labels.size(), 2);
};

struct Settings {
  std::string cut;
  weft::EinsumOptions options;
};

weft::Map map_for(const std::string& labels, const std::string& cut) {
  using weft::Map;
  if (labels.find_first_of(cut) == labels.npos) return Map::replicated();
  const auto of_axis = [&](std::size_t axis) {
    return cut.find(labels[axis]) == cut.npos ? Map::whole() : Map::block();
  };
  Map map = of_axis(0);
  for (std::size_t axis = 1; axis < labels.size(); ++axis) map = Map{map, of_axis(axis)};
  return map;
}

template <class P>
weft::Tensor<P, B, D> drawn(const Term& term, PortableNormal entries, const std::string& cut) {
  const weft::Space<weft::dynamic, B, D> space(weft::Extents<weft::dynamic>(term.extents), B{},
                                               D(map_for(term.labels, cut)));
  weft::Tensor<P, B, D> tensor(space);
  tensor = reshape(weft::cast<P>(weft::elementwise(entries, weft::iota(space.size()))), space.extents());
  return tensor;
}

template <class P>
weft::Tensor<P, B, D> contract(const Term& left, const Term& right, const std::string& result,
                               const Settings& settings) {
  const auto X = drawn<P>(left, left_entries, settings.cut), Y = drawn<P>(right, right_entries, settings.cut);
  const weft::EinsumPlan<P, B, D> plan(left.labels + ',' + right.labels + "->" + result, {X.space(), Y.space()},
                                       settings.options);
  std::cout << plan << '\n';

  weft::Tensor<P, B, D> Z(plan.range());
  const auto run = [&] { Z = plan(X, Y); };
  run();  // loads the library's kernels
  const double seconds = on_slowest_rank(seconds_of(B{}, run));
  print("milliseconds", std::round(seconds * 1e6) / 1e3);
  print("Gflop/s", std::round(plan.flops() / seconds / 1e7) / 100);
  return Z;
}

int run_references(const Settings& settings) {
  using Complex = std::complex<double>;
  Checks checks;
  const auto expect = [&](const weft::Tensor<Complex, B, D>& Z, double length, Complex second) {
    const Complex found = to_host(Z)[1];
    checks.expect("norm", norm(Z), length);
    checks.expect("second entry, real part", found.real(), second.real());
    checks.expect("second entry, imaginary part", found.imag(), second.imag());
    std::cout << '\n';
  };
  expect(contract<Complex>({"abcABCDE"}, {"abcFG"}, "ABCFDGE", settings), 33.26749203, {-0.84347304, -1.76242357});
  expect(contract<Complex>({"ikbl", {5, 7, 3, 4}}, {"ljkb", {4, 6, 7, 3}}, "jbi", settings), 51.93108552,
         {-9.18902030, 4.22617537});
  return checks.conclude();
}

/// The sample of NVIDIA's cuTENSORMp, which has 32 modes. With fewer, the first free ones are left out.
int run_sample(int modes, const Settings& settings) {
  const std::string summed = "abcdefghij", leading = std::string("EFGHIJKLMNOPQRSTUV").substr(32 - modes);
  const auto Z =
      contract<std::complex<float>>({summed + leading + "WXYZ"}, {summed + "ABCD"}, leading + "WAXBYCZD", settings);
  print("norm", norm(Z));

  std::complex<double> second;
  for (std::int64_t k = 0; k < 1024; ++k)
    second += std::complex<double>(left_entries(k << (modes - 10)) * right_entries(16 * k + 1));
  Checks checks;
  checks.expect("second entry / its plain sum", 1 + std::abs(std::complex<double>(to_host(Z)[1]) / second - 1.0), 1,
                1e-4);
  return checks.conclude();
}

int run_command(Arguments& arguments) {
  const std::optional<int> modes = arguments.number("--sample", 14, 32);
  Settings settings{arguments.text("--cut").value_or("ak"), {}};
  if (const auto mebibytes = arguments.number<std::int64_t>("--workspace", 0, 1 << 30)) {
    settings.options.workspace = *mebibytes << 20;
  }
  arguments.finish();
  return modes ? run_sample(*modes, settings) : run_references(settings);
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) { return example::run(argc, argv, example::help, example::run_command); }
