// A chain of spins, all up, evolves under H = sum Z Z + 1.05 sum X + 0.5 sum Z. The state is an MPS, a Trotter step is
// an MPO of bond 2, and each product of the two is compressed as it is formed.

#include <cmath>
#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>
#include <weft/lapack.hpp>
#include <weft/out_of_core.hpp>

#include "common/progress_bar.hpp"
#include "common/report.hpp"
#include "common/run.hpp"

namespace example {
namespace {

constexpr const char* help = R"(Usage: example_quench [--sites N] [--bond N] [--steps N] [--devices N]
                      [--gpu-memory SIZE] [--host-memory SIZE] [--scratch DIRECTORY]

Evolves an Ising chain in a tilted field, and prints the magnetisation of its middle site.

  --sites N            the length of the chain (default: 12)
  --bond N             the greatest bond of the state (default: 64)
  --steps N            of 0.1 each (default: 80)
  --devices N          GPUs, or threads that stand in for them (default: all GPUs)
  --gpu-memory SIZE    the budget of each GPU, such as 4GB (default: what is free)
  --host-memory SIZE   the budget of each process (default: what is free)
  --scratch DIRECTORY  for what fits neither (default: TMPDIR)
)";

using Complex = std::complex<double>;
using Train = weft::TensorTrain<Complex, B, D>;
using Core = weft::MemorySource<Complex>;
using Cores = std::vector<weft::AnySource<Complex>>;

constexpr double dt = 0.1, field_x = 1.05, field_z = 0.5;
constexpr Complex I(0, 1);

/// exp(-i dt Z Z) is cos(dt) - i sin(dt) Z Z, and a bond says which of the two terms it carries.
Train trotter_step(int sites) {
  const double field = std::hypot(field_x, field_z), cosine = std::cos(dt * field);
  const Complex sine = -I * std::sin(dt * field) / field;
  const Complex rotation[2][2] = {{cosine + sine * field_z, sine * field_x}, {sine * field_x, cosine - sine * field_z}};
  const Complex weights[] = {std::cos(dt), -I * std::sin(dt)};
  Cores cores;
  for (int site = 0; site < sites; ++site) {
    const int left = site > 0 ? 2 : 1, right = site + 1 < sites ? 2 : 1;
    std::vector<Complex> values;
    for (int l = 0; l < left; ++l) {
      for (int r = 0; r < right; ++r) {
        const Complex weight = right == 2 ? weights[r] : 1;
        for (const auto& row : rotation)
          values.insert(values.end(), {weight * row[0], (l == r ? weight : -weight) * row[1]});
      }
    }
    cores.emplace_back(Core(std::move(values), {left, right, 2, 2}));
  }
  return cores;
}

/// The mean of Z at one site.
double magnetisation(const Train& state, int site) {
  const weft::Tensor<Complex, B> core = state.core(site);
  std::vector<Complex> values = to_host(core);
  for (std::size_t k = 1; k < values.size(); k += 2) values[k] = -values[k];
  Cores flipped;
  for (int j = 0; j < state.sites(); ++j) flipped.push_back(state.source(j));
  flipped[site] = Core(std::move(values), core.space().extents());
  return (dot(state, Train(flipped)) / dot(state, state)).real();
}

std::optional<weft::Bytes> size_option(Arguments& arguments, const std::string& name) try {
  const std::optional<std::string> text = arguments.text(name);
  return text ? std::optional(weft::Bytes(*text)) : std::nullopt;
} catch (const weft::Error& error) {
  throw UsageError(name + ": " + error.what());
}

int run_command(Arguments& arguments) {
  const int sites = arguments.number("--sites", 2, 100'000).value_or(12);
  const int steps = arguments.number("--steps", 1).value_or(80);
  weft::SrcOptions options{.bond = arguments.number("--bond", 1).value_or(64),
                           .resources = {.gpu_memory = size_option(arguments, "--gpu-memory"),
                                         .host_memory = size_option(arguments, "--host-memory"),
                                         .scratch_dir = arguments.text("--scratch").value_or(""),
                                         .devices = arguments.number("--devices", 1, 64).value_or(0)}};
  arguments.finish();

  const Train step = trotter_step(sites);
  Train state(Cores(sites, Core(std::vector<Complex>{1, 0}, {1, 1, 2})));
  ProgressBar bar;
  for (int done = 1; done <= steps; ++done) {
    options.seed = done;
    const weft::SrcResult<Train> result = weft::src({step, state}, options);
    state = result.train;
    bar({"steps", done, steps});
    if (done == steps) std::cout << "The last step had " << result.plan << '\n' << result.report << '\n';
  }

  const std::string name = "<Z> at site " + std::to_string(sites / 2);
  const double value = magnetisation(state, sites / 2);
  if (sites != 12 || steps != 80 || options.bond < 64) {
    print("norm", norm(state));
    print(name, value);
    return 0;
  }
  Checks checks;  // a bond of 64 holds any state of 12 sites
  checks.expect("norm", norm(state), 1, 1e-10);
  checks.expect(name, value, 0.7645232973, 1e-9);
  return checks.conclude();
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) { return example::run(argc, argv, example::help, example::run_command); }
