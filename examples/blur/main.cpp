// Blurs an image of scattered points: each pixel becomes the sum of the square that has it as its top left corner.
// Ranks hold blocks of rows, and exchange only the rows by which those squares reach into the next block.

#include <chrono>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>
#include <weft/fft.hpp>
#include <weft/io.hpp>

#include "../common/choices.hpp"
#include "../common/portable_random.hpp"
#include "../common/report.hpp"
#include "../common/run.hpp"
#include "png.hpp"

namespace example {
namespace {

constexpr const char* help = R"(Usage: example_blur [--rows M] [--cols N] [--kernel K] [--blurs B] [--method NAME]
                    [--precision NAME] [--backend NAME] [--output FILE.png]

Convolves an image of scattered points with a K x K square of ones, several times.
Without sizes, blurs a 64 x 48 image twice with K = 8, and checks the result against reference values.
With any size, one pixel in 10,000 is 1 and the others are 0.0001, and it prints the rate too.

  --rows M          (default: 2048)
  --cols N          (default: 1024)
  --kernel K        (default: 32)
  --blurs B         (default: 2)
  --method NAME     automatic (default), direct or fft
  --precision NAME  fp64 (default), fp32 or fp16
  --backend NAME    cuda (the default, if built with CUDA) or cpu
  --output FILE     writes the blurred image as a PNG, in which its maximum is white
)";

struct Job {
  std::int64_t rows = 64, cols = 48, kernel = 8;
  int blurs = 2;
  bool is_reference = true;
  weft::ConvolveMethod method = weft::ConvolveMethod::automatic;
  std::optional<std::string> output;
};

/// The value of the pixel at a position.
struct Points {
  double density, background;

  WEFT_FN double operator()(std::int64_t position) const {
    return PortableUniform{31}(position) < density ? 1 : background;
  }
};

void write_picture(const std::string& name, const std::vector<float>& values, std::int64_t cols) {
  weft::detail::OutputFile file(name, weft::detail::Gzip::never);
  file.write(grey_png(values, static_cast<std::size_t>(cols)));
  file.commit();
}

template <class P, class Backend>
int blur(const Job& job) {
  using Image = weft::Matrix<P, Backend, D>;
  const Points points = job.is_reference ? Points{0.01, 0} : Points{1e-4, 1e-4};
  Image Z = reshape(weft::cast<P>(elementwise(points, weft::iota(job.rows * job.cols))), {job.rows, job.cols});
  const auto square = weft::ones(job.kernel, job.kernel);
  const weft::ConvolveOptions options{weft::ConvolveMode::valid, job.method};
  // The pixels whose squares would leave the image stay as they are.
  const auto inner = Z.slice_along(0, 0, job.rows - job.kernel + 1).slice_along(1, 0, job.cols - job.kernel + 1);

  convolve(Z, square, options).space().backend().wait();  // plans, so that the time is that of later calls
  const auto start = std::chrono::steady_clock::now();
  for (int k = 0; k < job.blurs; ++k) inner = convolve(Z, square, options);
  Z.space().backend().wait();
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / job.blurs;

  const double total = sum(Z).value(), brightest = max(Z).value(), corner = to_host(Z.slice(0, 1))[0];
  if (!std::isfinite(total))
    throw std::runtime_error("the image overflows this precision; try fewer blurs or a smaller kernel");
  if (job.output) {
    const std::vector<float> grey = to_host(weft::cast<float>(Z / brightest), 0);
    if (D{}.rank() == 0) write_picture(*job.output, grey, job.cols);
  }

  if (job.is_reference) {
    const double tolerance = 100 * std::numeric_limits<weft::real_t<Image>>::epsilon();
    Checks checks;
    checks.expect("sum", total, 61925, tolerance);
    checks.expect("maximum", brightest, 143, tolerance);
    checks.expect("first pixel", corner, 44, tolerance);
    return checks.conclude();
  }
  print("sum", total);
  print("maximum", brightest);
  print("first pixel", corner);
  print("milliseconds a blur", std::round(seconds * 1e6) / 1e3);
  const double flops = 2 * std::pow(job.kernel, 2) * static_cast<double>(Z.size());
  print("Gflop/s that a direct sum would need to match it", std::round(flops / seconds / 1e8) / 10);
  return 0;
}

Job job_from(Arguments& arguments) {
  const auto rows = arguments.number("--rows", 1), cols = arguments.number("--cols", 1);
  const auto kernel = arguments.number("--kernel", 1), blurs = arguments.number("--blurs", 1);
  Job job;
  if (rows || cols || kernel || blurs) {
    job = {rows.value_or(2048), cols.value_or(1024), kernel.value_or(32), blurs.value_or(2), false, {}, {}};
  }
  if (job.kernel > job.rows || job.kernel > job.cols) {
    throw UsageError("a kernel of " + std::to_string(job.kernel) + " does not fit within the image");
  }
  const std::string method = arguments.text("--method").value_or("automatic");
  if (method == "direct") {
    job.method = weft::ConvolveMethod::direct;
  } else if (method == "fft") {
    job.method = weft::ConvolveMethod::fft;
  } else if (method != "automatic") {
    throw UsageError("--method must be one of automatic, direct, fft, not '" + method + "'");
  }
  job.output = arguments.text("--output");
  return job;
}

int run_command(Arguments& arguments) {
  const Job job = job_from(arguments);
  const auto body = [&]<class P, class Backend>(std::type_identity<P>, std::type_identity<Backend>) {
    arguments.finish();
    return blur<P, Backend>(job);
  };
  return with_precision_and_backend(arguments, body, Choice<double>{"fp64"}, Choice<float>{"fp32"},
                                    Choice<weft::float16>{"fp16"});
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) { return example::run(argc, argv, example::help, example::run_command); }
