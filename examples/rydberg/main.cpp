// A quantum annealer for the largest independent set: Schrödinger's equation by DOP853, and a ground state by Lanczos.

#include <string>
#include <weft/lapack.hpp>

#include "../common/report.hpp"
#include "../common/run.hpp"
#include "model.hpp"

namespace example {
namespace {

constexpr const char* help = R"(Usage: example_rydberg [--side N] [--steps N]

Sweeps an array of Rydberg atoms from the empty set towards the largest independent sets, and prints how near it gets.
Without arguments, checks the sides 3 and 4 against reference values.

  --side N   atoms along a side of the square, at most 7 (default: 5)
  --steps N  take so many equal steps (default: adaptive ones)
)";

using Model = Rydberg<B, D>;

Model::State swept(const Model& model, std::optional<std::int64_t> steps) {
  Model::State y = model.start();
  const auto result =
      weft::solve_ivp(model, 0, Model::duration, y,
                      {.method = weft::RungeKutta::dop853, .rtol = 1e-12, .atol = 1e-14, .equal_steps = steps});
  if (!result.succeeded()) throw std::runtime_error("the integration failed; take more steps");
  return y;
}

struct Observed {
  double mean_size, chance_of_largest, lowest_energy;
};

Observed observe(const Model& model, const Model::State& y) {
  const Vec chances = real(multiply(conj(y), y));
  const double largest = max(model.sizes);
  const auto hamiltonian = weft::make_operator(y.space(), [&](weft::View<const Vec> x, weft::View<Vec> product) {
    product = model.flips * x - multiply(model.sizes, x);
  });
  const auto ground = weft::eigsh(hamiltonian, 1, {.which = weft::Which::smallest});
  if (!ground.converged()) throw std::runtime_error("the ground state was not found");
  return {dot(model.sizes, chances), sum(where(model.sizes == largest, chances, 0)), ground.values[0]};
}

int check_reference() {
  Checks checks;
  const auto check = [&](int side, double states, double entries, const Observed& expected, double error) {
    const Model model(RydbergStates(side, side));
    const Model::State y = swept(model, {});
    const Observed observed = observe(model, y);
    const std::string where = " with side " + std::to_string(side);
    checks.expect("states" + where, static_cast<double>(y.size()), states);
    checks.expect("flips" + where, static_cast<double>(model.flips.nnz()), entries);
    checks.expect("mean size" + where, observed.mean_size, expected.mean_size);
    checks.expect("chance of a largest set" + where, observed.chance_of_largest, expected.chance_of_largest);
    checks.expect("lowest energy" + where, observed.lowest_energy, expected.lowest_energy);
    checks.expect("error of 100 equal steps" + where, norm(swept(model, 100) - y), error, 0.05);
  };
  check(3, 35, 138, {3.40272923, 0.57792116, -6.6367157}, 3.9e-8);
  check(4, 314, 1816, {3.60446334, 0.66379283, -9.2725509}, 1.2e-7);
  return checks.conclude();
}

int run_command(Arguments& arguments) {
  if (arguments.empty()) return check_reference();
  const int side = arguments.number("--side", 1, 7).value_or(5);
  const auto steps = arguments.number<std::int64_t>("--steps", 1);
  arguments.finish();

  const Model model(RydbergStates(side, side));
  const Observed observed = observe(model, swept(model, steps));
  print("states", static_cast<double>(model.sizes.size()));
  print("mean size", observed.mean_size);
  print("chance of a largest set", observed.chance_of_largest);
  print("lowest energy", observed.lowest_energy);
  return 0;
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) { return example::run(argc, argv, example::help, example::run_command); }
