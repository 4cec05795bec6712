// Successive randomized compression: reference values, exact cases, budgets, devices and failures.

#include <doctest/doctest.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "support/scratch.hpp"
#include "support/trains.hpp"

namespace {

using doctest::Contains;
using test::Complex;
using test::Numbers;
using test::plain_dense;
using test::plain_of;
using test::PlainTrain;
using test::qubits;
using test::random_train;
using test::Train;
using weft::Error;
using weft::SrcOptions;
using weft::Tier;
using PlainStack = std::vector<PlainTrain>;
using Bonds = std::vector<std::int64_t>;

template <class P = Complex>
std::vector<Train<P>> stack_of(const PlainStack& layers) {
  std::vector<Train<P>> stack;
  for (const PlainTrain& layer : layers) stack.push_back(test::train_of<P>(layer));
  return stack;
}

PlainTrain product_of(const PlainStack& layers) {
  PlainTrain product = layers[0];
  for (std::size_t k = 1; k < layers.size(); ++k) product = test::plain_product(product, layers[k]);
  return product;
}

template <class P>
double error_of(const Train<P>& train, const Numbers& exact) {
  return test::relative_error(plain_dense(plain_of(train)), exact);
}

/// MPOs on qubits with these bonds, and then an MPS unless its bond is 0.
PlainStack qubit_stack(int sites, const std::vector<int>& operators, int state) {
  PlainStack layers;
  const auto stream = [&] { return 100 * static_cast<int>(layers.size() + 1); };
  for (const int bond : operators) layers.push_back(random_train(stream(), bond, qubits(sites), qubits(sites)));
  if (state > 0) layers.push_back(random_train(stream(), state, qubits(sites)));
  return layers;
}

Complex portable_sketch(int site, std::int64_t position) { return test::portable_normal(9000 + site, position); }

TEST_CASE("src gives the errors that NumPy does with the same sketch" * test::many_exchanges()) {
  struct Truncation {
    std::int64_t bond;
    double error, oversampled_error;
  };
  struct Case {
    PlainStack layers;
    double norm;
    std::vector<Truncation> truncations;
    std::int64_t exact_from;
  };
  const Case cases[] = {
      {qubit_stack(10, {3}, 4), 8.2347125e7, {{4, 0.360739, 0.198022}, {8, 0.0774925, 0.0258598}}, 12},
      {qubit_stack(10, {3, 3}, 4), 4.0135061e11, {{8, 0.168907, 0.0678955}, {16, 0.0153132, 0.00487229}}, 32},
      {qubit_stack(8, {4, 5}, 0), 1.4000843e8, {{8, 0.717313, 0.492459}, {16, 0.297470, 0.132741}}, 20}};
  for (const Case& known : cases) {
    CAPTURE(known.exact_from);
    const auto stack = stack_of(known.layers);
    const Train<> exact = test::train_of(product_of(known.layers));
    const double length = norm(exact);
    CHECK(std::abs(length / known.norm - 1) < 5e-8);
    const auto error = [&](std::int64_t bond, std::int64_t oversampling) {
      const Train<> result =
          weft::src(stack, {.bond = bond, .oversampling = oversampling, .sketch = portable_sketch}).train;
      CHECK(std::ranges::max(result.bonds()) == bond);
      return distance(result, exact) / length;
    };
    for (const Truncation& expected : known.truncations) {
      CAPTURE(expected.bond);
      const std::int64_t oversampling = std::max<std::int64_t>((expected.bond + 1) / 2, 10);
      CHECK(std::abs(error(expected.bond, 0) / expected.error - 1) < 4e-6);
      CHECK(std::abs(error(expected.bond, oversampling) / expected.oversampled_error - 1) < 4e-6);
    }
    CHECK(error(known.exact_from, 0) < 1e-13);
  }
}

TEST_CASE("a cutoff finds the true bonds, with and without oversampling") {
  const PlainStack layers = qubit_stack(10, {3}, 4);
  const auto stack = stack_of(layers);
  for (const std::int64_t oversampling : {0, 5}) {
    const Train<> result = apply(
        stack[0], stack[1], {.bond = 40, .cutoff = 1e-10, .oversampling = oversampling, .sketch = portable_sketch});
    CHECK(result.bonds() == Bonds{2, 4, 8, 12, 12, 12, 8, 4, 2});
    CHECK(error_of(result, plain_dense(product_of(layers))) < 1e-13);
  }
}

TEST_CASE("src is exact once the bond suffices: any legs and depth, real and complex, by both paths" *
          test::many_exchanges()) {
  const std::vector<int> a{2, 3, 1, 4, 2}, b{3, 1, 2, 2, 3}, c{1, 2, 3, 2, 1};
  const PlainStack stacks[] = {{random_train(1, 5, a)},
                               {random_train(1, 5, a, b)},
                               {random_train(1, 3, a, b), random_train(11, 2, b, c), random_train(21, 2, c)},
                               {random_train(1, 3, a, b), random_train(11, 4, b, c)},
                               {random_train(1, 3, {3, 4}, {2, 5}), random_train(11, 4, {2, 5})},
                               qubit_stack(3, {2, 1}, 0),
                               qubit_stack(4, {2, 1, 2, 1, 2}, 2)};
  for (const PlainStack& layers : stacks) {
    CAPTURE(&layers - stacks);
    PlainStack real_layers;
    for (const PlainTrain& layer : layers) real_layers.push_back(test::real_part(layer));
    for (const weft::SrcPath path : {weft::SrcPath::cheapest, weft::SrcPath::by_layer}) {
      const SrcOptions options{.bond = 13, .oversampling = path == weft::SrcPath::cheapest ? 0 : 2, .path = path};
      const Train<> result = weft::src(stack_of(layers), options).train;
      CHECK(result.is_mps() == (layers.back()[0].down == 0));
      CHECK(error_of(result, plain_dense(product_of(layers))) < 1e-12);
      CHECK(error_of(weft::src(stack_of<double>(real_layers), options).train, plain_dense(product_of(real_layers))) <
            1e-12);
    }
  }
}

TEST_CASE("an MPS that comes first is a row vector, and is not conjugated") {
  const std::vector<int> a{2, 3, 2, 2}, b{3, 2, 1, 4};
  const PlainStack layers{random_train(1, 3, a), random_train(11, 2, a, b), random_train(21, 2, b, a)};
  PlainStack as_operators = layers;
  for (test::PlainCore& core : as_operators[0]) core.down = std::exchange(core.up, 1);
  const Train<> result = weft::src(stack_of(layers), {.bond = 12}).train;
  CHECK(result.is_mps());
  CHECK(error_of(result, plain_dense(product_of(as_operators))) < 1e-12);
}

TEST_CASE("two sites give the best approximation that there is") {
  // Singular values 3, 12 and 4.
  const PlainTrain plain{{1, 3, 3, 0, {3, 0, 0, 0, 12, 0, 0, 0, 4}},
                         {3, 1, 3, 0, {0, 1, 0, 0, 0, Complex(0, 1), 1, 0, 0}}};
  const Train<> train = test::train_of(plain);
  CHECK(error_of(compress(train, {.bond = 1}), plain_dense(plain)) == doctest::Approx(5.0 / 13).epsilon(1e-13));
  CHECK(error_of(compress(train, {.bond = 2}), plain_dense(plain)) == doctest::Approx(3.0 / 13).epsilon(1e-13));
  CHECK(compress(train, {.bond = 3, .cutoff = 0.3}).bonds() == Bonds{2});
}

TEST_CASE("the seed alone decides the bits, and all cores but the first are orthonormal") {
  const auto stack = stack_of(qubit_stack(6, {3}, 3));
  const auto with_seed = [&](std::uint64_t seed) {
    return plain_of(weft::src(stack, {.bond = 5, .seed = seed}).train);
  };
  const PlainTrain result = with_seed(1);
  CHECK(test::same_cores(result, with_seed(1)));
  CHECK(test::relative_error(plain_dense(with_seed(2)), plain_dense(result)) > 1e-3);
  double worst = 0;
  for (const test::PlainCore& core : std::span(result).subspan(1)) {
    const auto row = [&](std::ptrdiff_t l) {
      const std::ptrdiff_t length = core.size() / core.left;
      return Numbers(core.values.begin() + l * length, core.values.begin() + (l + 1) * length);
    };
    for (int k = 0; k < core.left * core.left; ++k) {
      const int i = k / core.left, j = k % core.left;
      worst = std::max(worst, std::abs(test::plain_dot(row(i), row(j)) - (i == j ? 1.0 : 0.0)));
    }
  }
  CHECK(worst < 1e-14);
}

/// The first half of the chain grows by `factor` at each site, and the second shrinks by as much.
template <class P>
void check_swelling_chain(int sites, double factor, double tolerance) {
  PlainTrain plain = random_train(1, 2, qubits(sites));
  const auto growth = std::pow(norm(test::train_of(plain)), 1.0 / sites);
  for (int site = 0; site < sites; ++site) test::scale(plain[site], (site < sites / 2 ? factor : 1 / factor) / growth);
  const Train<P> train = test::train_of<P>(plain);
  CHECK(distance(compress(train, {.bond = 2, .oversampling = 2}), train) < tolerance * norm(train));
}

TEST_CASE("a long chain neither overflows nor underflows if its norm does not" * test::many_exchanges()) {
  for (const double factor : {1e30, 1e-30}) check_swelling_chain<Complex>(40, factor, 1e-11);
#ifdef WEFT_TEST_FULL
  for (const double factor : {1.0, 4.0, 0.25}) check_swelling_chain<std::complex<float>>(400, factor, 1e-3);
#endif
}

TEST_CASE("on a long real chain, no column of the sketch falls to the cutoff or underflows" * test::many_exchanges()) {
  const Train<double> train = test::train_of<double>(test::real_part(random_train(1, 8, qubits(100))));
  CHECK(distance(compress(train, {.bond = 12, .cutoff = 1e-7}), train) < 1e-9 * norm(train));

  // Unscaled, the second column would end 1e-396 times as long as the first.
  const auto lopsided = [](int site, std::int64_t position) {
    return portable_sketch(site, position) * (position / 2 == 1 ? 1e-4 : 1);
  };
  CHECK(distance(compress(train, {.bond = 8, .sketch = lopsided}), train) < 1e-8 * norm(train));
}

TEST_CASE("a stack that is zero gives zero") {
  PlainStack layers = qubit_stack(5, {2}, 2);
  test::scale(layers[1][2], 0);
  for (const double cutoff : {0.0, 1e-8})
    CHECK(norm(weft::src(stack_of(layers), {.bond = 3, .cutoff = cutoff}).train) == 0);
}

TEST_CASE("bad options and stacks are refused") {
  const PlainTrain mpo = qubit_stack(3, {2}, 0)[0], mps = random_train(1, 2, qubits(3));
  struct Case {
    PlainStack layers;
    SrcOptions options;
    const char* cause;
  };
  const Case cases[] = {{{mps}, {.bond = 0}, "bond"},
                        {{mps}, {.bond = 2, .cutoff = 1}, "cutoff"},
                        {{mps}, {.bond = 2, .cutoff = -0.1}, "cutoff"},
                        {{mps}, {.bond = 2, .cutoff = std::numeric_limits<double>::quiet_NaN()}, "cutoff"},
                        {{mps}, {.bond = 2, .oversampling = -1}, "oversampling"},
                        {{mps}, {.bond = 2, .resources = {.devices = -1}}, "devices"},
                        {{}, {.bond = 2}, "stack"},
                        {{random_train(1, 1, {2})}, {.bond = 2}, "site"},
                        {{mpo, random_train(1, 2, qubits(4))}, {.bond = 2}, "sites"},
                        {{mpo, random_train(1, 2, {2, 3, 2})}, {.bond = 2}, "site 1"},
                        {{mps, mpo, mps}, {.bond = 2}, "MPS"},
                        {{mpo, mps, mpo}, {.bond = 2}, "MPS"}};
  for (const Case& bad : cases) {
    CHECK_THROWS_WITH_AS((void)weft::src(stack_of(bad.layers), bad.options), Contains(bad.cause), Error);
  }
}

/// A stack whose environments outweigh its working set, with a scratch directory.
struct Spilling {
  using Budget = std::optional<weft::Bytes> weft::Resources::*;
  static constexpr Budget fastest = test::on_device ? &weft::Resources::gpu_memory : &weft::Resources::host_memory;
  static constexpr int sites = 16;

  /// Of the greatest budget, give or take, with which that many environments lie on `tier` or below it.
  SrcOptions pushed_down(SrcOptions options, Budget budget, Tier tier, int count) const {
    const weft::SrcPlan roomy = plan_src(stack, options);
    std::int64_t low = 0, high = 2 * (budget == &weft::Resources::gpu_memory ? roomy.device_peak : roomy.host_peak);
    while (high - low > 20'000) {
      const std::int64_t middle = (low + high) / 2;
      options.resources.*budget = middle;
      try {
        const auto is_slow = [&](Tier found) { return found >= tier; };
        (std::ranges::count_if(plan_src(stack, options).tiers, is_slow) >= count ? low : high) = middle;
      } catch (const Error&) {
        low = middle;
      }
    }
    options.resources.*budget = low;
    return options;
  }

  SrcOptions on_all_tiers(int devices = 1) const {
    SrcOptions options = unlimited;
    options.resources.devices = devices;
    if (test::on_device) options = pushed_down(options, fastest, Tier::host, 8);
    return pushed_down(options, &weft::Resources::host_memory, Tier::disk, 4);
  }

  std::ptrdiff_t files_left() const {
    test::barrier();
    const std::ptrdiff_t count = scratch.file_count();
    test::barrier();
    return count;
  }

  test::Scratch scratch;
  PlainStack layers = qubit_stack(sites, {6}, 24);
  std::vector<Train<>> stack = stack_of(layers);
  SrcOptions unlimited{.bond = 20, .resources = {.scratch_dir = scratch.path(""), .devices = 1}};
};

TEST_CASE_FIXTURE(Spilling, "budgets, tiers and devices change only the rounding, and peaks stay within the budgets" *
                                test::many_exchanges()) {
  const auto expected = weft::src(stack, unlimited);
  const double length = norm(expected.train);
  CHECK(std::ranges::count(expected.plan.tiers, test::on_device ? Tier::device : Tier::host) == sites - 1);
  CHECK(expected.report.disk_peak == 0);
  const auto check_run = [&](const SrcOptions& options, bool uses_disk) {
    CAPTURE(options.resources.devices);
    const auto result = weft::src(stack, options);
    INFO(result.plan, "\n", result.report);
    CHECK(distance(result.train, expected.train) < 1e-10 * length);
    CHECK(result.plan.tiers == plan_src(stack, options).tiers);
    CHECK(std::is_sorted(result.plan.tiers.rbegin(), result.plan.tiers.rend()));  // the soonest needed are the fastest
    CHECK((result.report.disk_peak > 0) == uses_disk);
    CHECK(result.report.disk_peak <= result.plan.disk_peak);
    if (const auto budget = options.resources.gpu_memory) CHECK(result.report.device_peak <= budget->count());
    if (const auto budget = options.resources.host_memory) CHECK(result.report.host_peak <= budget->count());
    CHECK(files_left() == 0);
  };
  for (int devices = 1; devices <= (test::is_alone() ? 3 : 1); ++devices) check_run(on_all_tiers(devices), true);
  check_run(pushed_down(unlimited, fastest, test::on_device ? Tier::host : Tier::disk, sites - 2), !test::on_device);
  for (std::size_t k = 0; k < layers.size(); ++k) CHECK(test::same_cores(plain_of(stack[k]), layers[k]));
}

TEST_CASE("ranks and devices, even more of them than columns, give what one device does") {
  const PlainStack layers = qubit_stack(6, {3}, 4);
  std::vector<weft::TensorTrain<Complex, test::B>> alone;
  for (const PlainTrain& layer : layers) alone.emplace_back(test::sources_of(layer));
  for (SrcOptions options :
       {SrcOptions{.bond = 2}, SrcOptions{.bond = 7, .cutoff = 0.1}, SrcOptions{.bond = 4, .oversampling = 3}}) {
    options.resources.devices = 1;
    const auto one = weft::src(alone, options).train;
    options.resources.devices = test::is_alone() ? 3 : 1;
    const Train<> several = weft::src(stack_of(layers), options).train;
    CHECK(several.bonds() == one.bonds());
    CHECK(error_of(several, to_host(to_dense(one))) < 1e-10);
  }
}

/// Has a shape, but throws if it is read.
struct Unreadable {
  using value_type = Complex;
  weft::Extents<weft::dynamic> shape;
  weft::Extents<weft::dynamic> extents() const { return shape; }
  static void read(std::int64_t /*first*/, std::span<Complex> /*out*/) { throw std::logic_error("a core was read"); }
};

TEST_CASE("a site that cannot fit is refused before any core is read") {
  std::vector<weft::AnySource<Complex>> cores;
  const int bonds[] = {1, 2, 2, 1000, 1000, 2, 1};
  for (int site = 0; site < 6; ++site) cores.emplace_back(Unreadable{{bonds[site], bonds[site + 1], 8}});
  const std::vector stack{Train<>(cores)};
  SrcOptions options{.bond = 8};
  CHECK(plan_src(stack, options).flops > 8 * 8e6);
  options.resources.*Spilling::fastest = "100 MB";
  CHECK_THROWS_WITH_AS((void)weft::src(stack, options), Contains("site 3"), Error);
  CHECK_THROWS_WITH_AS((void)plan_src(stack, options), Contains(" bytes"), Error);
}

TEST_CASE("two sites with long legs need no more than a few times their dense matrix") {
  const Train<> train(std::vector<weft::AnySource<Complex>>{Unreadable{{1, 5, 1000}}, Unreadable{{5, 1, 1000}}});
  const weft::SrcPlan plan = weft::plan_src({train}, {.bond = 5, .resources = {.devices = 1}});
  CHECK((test::on_device ? plan.device_peak : plan.host_peak) < 40 * 16'000'000);
}

TEST_CASE("what a source or the callback throws reaches the caller, or all ranks as an Error") {
  const auto stack = stack_of(qubit_stack(4, {2}, 2));
  const Train<> unreadable(std::vector<weft::AnySource<Complex>>{Unreadable{{1, 2, 2}}, Unreadable{{2, 1, 2}}});
  struct Stop {};
  SrcOptions options{.bond = 3, .resources = {.devices = test::is_alone() ? 3 : 1}};
  for (const std::string pass : {"environments", "cores"}) {
    options.progress = [&](const weft::RunProgress& now) {
      if (test::rank() == 0 && now.pass == pass) throw Stop{};
    };
    if (test::is_alone()) {
      CHECK_THROWS_AS((void)weft::src(stack, options), Stop);
    } else {
      CHECK_THROWS_WITH_AS((void)weft::src(stack, options), Contains("not a std::exception (on rank 0)"), Error);
    }
  }
  options.progress = {};
  if (test::is_alone()) {
    CHECK_THROWS_AS((void)compress(unreadable, options), std::logic_error);
  } else {
    CHECK_THROWS_WITH_AS((void)compress(unreadable, options), Contains("a core was read"), Error);
  }
}

TEST_CASE("progress counts up to the total of each pass, and the report times them") {
  std::vector<std::string> finished;
  std::int64_t last = 0;
  const auto progress = [&](const weft::RunProgress& now) {
    CHECK(now.done >= last);
    CHECK(now.done <= now.total);
    last = now.done < now.total ? now.done : 0;
    if (now.done == now.total) finished.emplace_back(now.pass);
  };
  const auto result = weft::src(stack_of(qubit_stack(5, {2}, 3)), {.bond = 3, .oversampling = 2, .progress = progress});
  std::vector<std::string> timed;
  for (const auto& pass : result.report.passes) timed.push_back(pass.name);
  CHECK(timed.size() == 3);
  CHECK(finished == timed);
  CHECK(result.report.seconds() > result.report.stalled);
}

TEST_CASE("a batch that runs out of memory is halved, and stays so" * doctest::skip(test::is_distributed)) {
  // The batches must outweigh the workspace of a QR, which on a GPU is 12 MB for any matrix.
  const int scale = test::on_device ? 8 : 1;
  const std::vector legs{3, 8, 8, 8, 3};
  const auto stack = stack_of({random_train(1, 6 * scale, legs, legs), random_train(11, 20 * scale, legs)});
  SrcOptions options{.bond = 20, .resources = {.devices = 1}};
  const auto expected = weft::src(stack, options);
  weft::detail::Pool& pool = weft::detail::Engine<test::B>::pool();
  const std::size_t needed = [&] {
    const weft::detail::Pool::Watch watch(pool, std::size_t{1} << 40);
    (void)weft::src(stack, options);
    return watch.live_peak();
  }();
  const weft::LogHandler handler = weft::set_log_handler(nullptr);

  // Ever less memory from the first report on, until the batches give way. The run must not fail before they do.
  bool has_halved = false;
  for (std::size_t spare = needed; !has_halved;) {
    spare -= std::min<std::size_t>(spare, 200'000);
    const std::size_t limit = pool.live_bytes() + spare;
    const std::shared_ptr<void> lift(nullptr, [&](void*) { pool.set_limit(); });
    options.progress = [&](const weft::RunProgress&) { pool.set_limit(limit); };
    const auto result = weft::src(stack, options);
    pool.set_limit();
    const auto now = result.plan.batches, before = expected.plan.batches;
    has_halved = now != before;
    if (!has_halved) continue;
    CHECK(error_of(result.train, plain_dense(plain_of(expected.train))) < 1e-10);
    CHECK((now.environment <= (before.environment + 1) / 2 || now.sketch <= (before.sketch + 1) / 2 ||
           now.projection <= (before.projection + 1) / 2));
  }

  options.progress = [&](const weft::RunProgress&) { pool.set_limit(0); };
  CHECK_THROWS_AS((void)weft::src(stack, options), weft::OutOfMemory);
  pool.set_limit();
  weft::set_log_handler(handler);
}

TEST_CASE_FIXTURE(Spilling, "a run that fails says why, and leaves no scratch files" * test::many_exchanges()) {
  const SrcOptions spilling = on_all_tiers();
  SrcOptions options = spilling;
  const test::Scratch inputs;
  options.resources.scratch_dir = inputs.write("file", "") + "/scratch";
  CHECK_THROWS_WITH_AS((void)weft::src(stack, options), Contains("file/scratch"), Error);

  options = spilling;
  int reports = 0;
  std::string directories;
  options.progress = [&](const weft::RunProgress&) {
    if (++reports < sites + 2) return;
    for (const auto& entry : std::filesystem::directory_iterator(scratch.path("")))
      directories += entry.path().filename();
    throw std::runtime_error("that will do");
  };
  CHECK_THROWS_WITH_AS((void)weft::src(stack, options), Contains("that will do"), std::runtime_error);
  CHECK(directories.find(std::to_string(getpid())) != std::string::npos);
  CHECK(files_left() == 0);

  save_train(inputs.path("state"), stack[1]);
  stack[1] = weft::open_train<Train<>>(inputs.path("state"));
  inputs.write("state/core_0012.npy", inputs.read("state/core_0012.npy").substr(0, 1000));
  CHECK_THROWS_WITH_AS((void)weft::src(stack, spilling), Contains("core_0012.npy"), Error);
  CHECK(files_left() == 0);
}

TEST_CASE("the result can go to a directory, even the one that an input is read from") {
  const test::Scratch scratch;
  const auto stack = stack_of(qubit_stack(5, {2}, 3));
  for (const std::int64_t oversampling : {0, 2}) {
    SrcOptions options{.bond = 3, .oversampling = oversampling};
    const Numbers expected = plain_dense(plain_of(apply(stack[0], stack[1], options)));
    options.output_dir = scratch.path("state");
    save_train(options.output_dir, stack[1]);
    const auto state = weft::open_train<Train<>>(options.output_dir);
    CHECK(error_of(apply(stack[0], state, options), expected) < 1e-12);
    CHECK(error_of(weft::open_train<Train<>>(options.output_dir), expected) < 1e-12);
    CHECK(std::distance(std::filesystem::directory_iterator(options.output_dir), {}) == 5);
  }
}

}  // namespace
