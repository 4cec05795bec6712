// The STREAM benchmark: copy, scale, add and triad, each written as a formula.

#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <string>
#include <type_traits>

#include "common/choices.hpp"
#include "common/report.hpp"
#include "common/run.hpp"
#include "common/stopwatch.hpp"

namespace example {
namespace {

constexpr const char* help = R"(Usage: example_stream [--precision P] [--backend B] [--size N] [--repeats N]

Times four formulas on three vectors, and checks the least and the greatest entry of each vector.

  --precision P  fp64 (default), fp32, fp16, bf16 or fp8
  --backend B    cuda (the default, if it is built) or cpu
  --size N       entries of a vector, on all ranks together (default: 4194304)
  --repeats N    how often the four formulas run (default: 10)
)";

constexpr double q = std::numbers::sqrt2 - 1;  // 2q + q² is 1, so the values neither grow nor shrink

struct Expected {
  double a = 1, b = q, c = 1 + q;
  double tolerance;
};

template <class P>
Expected expected_after(int repeats) {
  if constexpr (std::is_floating_point_v<P>) {
    return {.tolerance = 10.0 * repeats * std::numeric_limits<P>::epsilon()};
  } else {
    // With so few digits that tolerance would let anything pass, so the roundings are repeated on one entry.
    P a = 1, b = 2, c = 0;
    for (int k = 0; k < repeats; ++k) {
      b = static_cast<float>(q) * a;
      c = a + b;
      a = b + static_cast<float>(q) * c;
    }
    return {a, b, c, 0};
  }
}

template <class P, class Backend>
int stream(std::int64_t size, int repeats) {
  weft::Vector<P, Backend, D> a(size), b(size), c(size);
  a = 1;
  b = 2;

  struct Kernel {
    std::string name;
    int vectors;
    double seconds = 0;
  } copy{"copy", 2}, scale{"scale", 2}, add{"add", 3}, triad{"triad", 3};
  const Backend& backend = a.space().backend();
  for (int k = 0; k < repeats; ++k) {
    const auto time = [&](Kernel& kernel, const auto& statement) {
      if (k == 1) kernel.seconds = 0;  // the first round loads the kernels
      kernel.seconds += seconds_of(backend, [&] { weft::fuse(statement); });
    };
    time(copy, into(c) = a);
    time(scale, into(b) = q * c);
    time(add, into(c) = a + b);
    time(triad, into(a) = b + q * c);
  }
  for (const Kernel& kernel : {copy, scale, add, triad}) {
    const double bytes = static_cast<double>(size) * sizeof(P) * kernel.vectors * (repeats > 1 ? repeats - 1 : 1);
    print(kernel.name + " in GB/s", std::round(bytes / on_slowest_rank(kernel.seconds) / 1e8) / 10);
  }

  const Expected expected = expected_after<P>(repeats);
  Checks checks;
  const auto check = [&](const std::string& name, const auto& vector, double reference) {
    weft::scalar_t<decltype(vector)> least, greatest;
    weft::fuse(into(least) = min(vector), into(greatest) = max(vector));
    checks.expect("least of " + name, least.value(), reference, expected.tolerance);
    checks.expect("greatest of " + name, greatest.value(), reference, expected.tolerance);
  };
  check("a", a, expected.a);
  check("b", b, expected.b);
  check("c", c, expected.c);
  return checks.conclude();
}

int run_command(Arguments& arguments) {
  const std::int64_t size = arguments.number<std::int64_t>("--size", 1).value_or(1 << 22);
  const int repeats = arguments.number("--repeats", 1).value_or(10);
  const auto body = [&]<class P, class Backend>(std::type_identity<P>, std::type_identity<Backend>) {
    arguments.finish();
    return stream<P, Backend>(size, repeats);
  };
  return with_precision_and_backend(arguments, body, Choice<double>{"fp64"}, Choice<float>{"fp32"},
                                    Choice<weft::float16>{"fp16"}, Choice<weft::bfloat16>{"bf16"},
                                    Choice<weft::float8_e4m3>{"fp8"});
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) { return example::run(argc, argv, example::help, example::run_command); }
