// Forms beams from the signals of a line of sensors, by two batched complex products.

#include <cmath>
#include <complex>
#include <cstdint>
#include <string>
#include <type_traits>
#include <weft/lapack.hpp>

#include "../common/choices.hpp"
#include "../common/report.hpp"
#include "../common/run.hpp"
#include "../common/stopwatch.hpp"
#include "model.hpp"

namespace example {
namespace {

constexpr const char* help = R"(Usage: example_beamformer [--precision P] [--backend B] [--snapshots N] [--sensors N]
                          [--beams N] [--frequencies N]

Times a beamformer and prints the power that it finds. With the default sizes, checks that against reference values.

  --precision P    of the real and imaginary parts: fp64 (default), fp32, tf32 or fp16
  --backend B      cuda (the default, if it is built) or cpu
  --snapshots N    default: 50
  --sensors N      default: 90
  --beams N        default: 40
  --frequencies N  on all ranks together (default: 100)
)";

constexpr BeamSizes reference{50, 90, 40, 100};

template <class P, class Backend>
int form_beams(const BeamSizes& sizes) {
  Beamformer<P, Backend, D> model(sizes);
  const auto form = [&] { model.form_beams(model.steering); };
  const auto total = [&] { return sum(weft::cast<double>(model.power)).value(); };
  form();
  const double sum_of_power = total(), first = to_host(model.power.row(0))[0];
  print("Gflop/s", std::round(sizes.flops() / on_slowest_rank(seconds_of(Backend{}, form)) / 1e8) / 10);
  if (sizes != reference) {
    print("sum of the power", sum_of_power);
    return 0;
  }

  const double tolerance = std::is_same_v<P, std::complex<double>>  ? 1e-8
                           : std::is_same_v<P, std::complex<float>> ? 1e-5
                                                                    : 2e-3;
  Checks checks;
  checks.expect("sum of the power", sum_of_power, 7.95126396e8, tolerance);
  checks.expect("power of the first beam", first, 1027939.19, tolerance);

  model.start_with_noise(0);
  model.form_beams(conj(model.steering));
  checks.expect("sum without noise, conjugated", total(), 1.83804164e8, tolerance);
  const auto peaks = to_host(min(model.power, 0));
  for (const int beam : {9, 19, 20, 30})
    checks.expect("peak at beam " + std::to_string(beam), peaks[beam], 804373.87, tolerance);
  return checks.conclude();
}

int run_command(Arguments& arguments) {
  const auto size = [&](const char* name, std::int64_t least, std::int64_t usual) {
    return arguments.number<std::int64_t>(name, least, 1 << 20).value_or(usual);
  };
  const BeamSizes sizes{size("--snapshots", 1, reference.snapshots), size("--sensors", 2, reference.sensors),
                        size("--beams", 4, reference.beams), size("--frequencies", 1, reference.frequencies)};
  const auto body = [&]<class P, class Backend>(std::type_identity<P>, std::type_identity<Backend>) {
    arguments.finish();
    return form_beams<P, Backend>(sizes);
  };
  return with_precision_and_backend(
      arguments, body, Choice<std::complex<double>>{"fp64"}, Choice<std::complex<float>>{"fp32"},
      Choice<weft::Precision<std::complex<float>, weft::tf32>>{"tf32"}, Choice<weft::complex<weft::float16>>{"fp16"});
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) { return example::run(argc, argv, example::help, example::run_command); }
