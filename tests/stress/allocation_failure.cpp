// Each allocation of a job fails in turn, in the pools and in operator new.

#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include <weft/io.hpp>

#include "heap.hpp"
#include "pools.hpp"
#include "problems.hpp"
#include "support/scratch.hpp"

namespace {

using Csr = test::Csr<>;
using Vec = test::Vec<>;
using Values = std::vector<double>;

/// A job reads A and b, and leaves its result in one of the others.
struct State {
  Csr A, C;
  Vec b, x;
  std::optional<weft::Assembler<Csr>> assembler;
  std::optional<weft::Amg<Csr>> amg;
};

using Step = std::function<void(State&)>;

struct Job {
  std::int64_t side = 20;
  Step prepare = [](State&) {};
  Step run;
};

/// While it lives, allocation number `first` fails, of the pools or of the heap. If it `lasts`, so do all later ones of
/// both.
class Shortage {
 public:
  static inline std::atomic<int> notes;

  Shortage(bool is_in_heap, std::int64_t first, bool lasts)
      : handler_(weft::set_log_handler([](std::string_view) { ++notes; })) {
    notes = 0;
    left_ = first;
    lasts_ = lasts;
    set_vetoes(is_in_heap ? follows : counts, is_in_heap ? counts : follows);
  }
  Shortage(const Shortage&) = delete;
  Shortage& operator=(const Shortage&) = delete;
  ~Shortage() {
    set_vetoes(nullptr, nullptr);
    weft::set_log_handler(handler_);
  }

  static bool has_struck() { return left_ < 0; }

 private:
  static bool counts() { return left_-- == 0 || follows(); }
  static bool follows() { return lasts_ && has_struck(); }

  static void set_vetoes(bool (*of_pools)(), bool (*of_heap)()) {
    test::for_each_pool([&](weft::detail::Pool& pool) { pool.set_veto(of_pools); });
    test::heap::set_veto(of_heap);
  }

  static inline std::atomic<std::int64_t> left_;
  static inline bool lasts_;
  weft::LogHandler handler_;
};

Values values_of(const Csr& A, const Vec& x) {
  const auto entries = to_host(A);
  Values values = to_host(x);
  values.insert(values.end(), entries.i.begin(), entries.i.end());
  values.insert(values.end(), entries.j.begin(), entries.j.end());
  values.insert(values.end(), entries.v.begin(), entries.v.end());
  return values;
}

/// The products show what a matrix has cached.
Values operands_of(const State& s) { return values_of(s.A, s.A * s.b + s.b); }

Values result_of(const State& s) {
  if (s.amg && s.x.size() == 0) return to_host(Vec(*s.amg * s.b));
  if (s.C.rows() > 0) return values_of(s.C, s.C * s.b + adjoint(s.C) * s.b);
  return to_host(s.x);
}

/// A solve that is tried again starts from a better guess, and so ends with other bits.
bool are_close(const Values& a, const Values& b) {
  return std::ranges::equal(a, b, [](double x, double y) { return std::abs(x - y) <= 1e-7 * (1 + std::abs(y)); });
}

class Trials {
 public:
  explicit Trials(const Job& job) : job_(job), matrix_(to_host(test::diffusion(job.side, 1))) {
    State s = fresh_state();
    job.run(s);
    operands_ = operands_of(s);
    result_ = result_of(s);
  }

  /// Returns how many allocations there are.
  std::int64_t fail_each(bool is_in_heap, bool lasts) {
    for (std::int64_t number = 0;; ++number) {
      INFO("allocation ", number, ", in the heap: ", is_in_heap, ", lasting: ", lasts);
      const std::int64_t in_pools = test::live_in_pools(), in_heap = test::heap::blocks();
      try_once(is_in_heap, number, lasts);
      const std::int64_t leaked_blocks = test::heap::blocks() - in_heap;
      REQUIRE(leaked_blocks <= 0);
      REQUIRE(test::live_in_pools() == in_pools);
      if (!Shortage::has_struck()) return number;
    }
  }

  std::int64_t errors = 0, slower_paths = 0;

 private:
  /// Shares no structure, and so no cache, with an earlier one.
  State fresh_state() const {
    State s;
    s.A = weft::from_triplets<Csr>(matrix_.rows, matrix_.cols, matrix_.i, matrix_.j, matrix_.v);
    s.b = weft::uniform<double>(matrix_.rows);
    job_.prepare(s);
    return s;
  }

  void try_once(bool is_in_heap, std::int64_t number, bool lasts) {
    State s = fresh_state();
    bool has_failed = false;
    try {
      const Shortage shortage(is_in_heap, number, lasts);
      job_.run(s);
    } catch (const weft::OutOfMemory&) {
      has_failed = true;
    } catch (const std::bad_alloc&) {
      FAIL("a std::bad_alloc has left weft");
    }
    REQUIRE((operands_of(s) == operands_));
    if (has_failed) {
      ++errors;
      job_.run(s);
    } else if (Shortage::has_struck()) {
      ++slower_paths;
      REQUIRE(Shortage::notes.load() > 0);
    }
    REQUIRE(are_close(result_of(s), result_));
  }

  const Job& job_;
  weft::Triplets<double, std::int32_t> matrix_;
  Values operands_, result_;
};

void fail_each_allocation(const char* name, const Job& job) {
  INFO(std::string(name));
  Trials trials(job);
  long long counts[2] = {};
  for (const bool is_in_heap : {false, true}) {
    for (const bool lasts : {true, false}) counts[is_in_heap] = trials.fail_each(is_in_heap, lasts);
  }
  CHECK(trials.errors + trials.slower_paths > 0);
  std::printf("%-32s %5lld in pools %5lld in the heap %5lld errors %4lld slower paths\n", name, counts[0], counts[1],
              static_cast<long long>(trials.errors), static_cast<long long>(trials.slower_paths));
}

/// Enough for several threads, so that some allocations are within a parallel region.
constexpr std::int64_t large_side = 90;

void add_large(State& s) {
  test::add_diffusion(s.assembler.emplace(s.A.rows(), s.A.rows()), large_side, 2);
  test::add_hub(*s.assembler, s.A.rows());
}

void multiply_often(State& s) {
  for (int k = 0; k < 4; ++k) s.x = s.A * s.b + adjoint(s.A) * s.b;
}

}  // namespace

TEST_CASE("reading a Matrix Market file") {
  const test::Scratch scratch;
  for (const char* const name : {"plain.mtx", "packed.mtx.gz"}) {
    // Converted here, since that is the caller's allocation.
    const weft::detail::Path path = scratch.path(name);
    weft::write_matrix_market(path, test::diffusion(large_side, 2));
    fail_each_allocation(name,
                         {.side = large_side, .run = [&](State& s) { s.C = weft::read_matrix_market<Csr>(path); }});
  }
}

TEST_CASE("assembly") {
  fail_each_allocation("adding and finishing", {.run = [](State& s) { s.C = test::diffusion(20, 2); }});
  fail_each_allocation("finishing", {large_side, add_large, [](State& s) { s.C = s.assembler->finish(); }});
  fail_each_allocation("finishing into a matrix", {large_side, add_large, [](State& s) { s.assembler->finish(s.C); }});
  fail_each_allocation("laplacian", {.run = [](State& s) { s.C = weft::laplacian<Csr>({20, 20}); }});
  fail_each_allocation("copy", {.run = [](State& s) { s.C = s.A; }});
  fail_each_allocation("sparse algebra", {.side = large_side, .run = [](State& s) { s.C = s.A * s.A + adjoint(s.A); }});
}

TEST_CASE("layout inspection") {
  fail_each_allocation("asked for", {.side = large_side, .run = [](State& s) {
                                       s.A.use_layout(weft::Layout::sliced);
                                       multiply_often(s);
                                     }});
  fail_each_allocation("automatic", {.side = large_side, .run = multiply_often});

  Values values;
  const auto inspect_stencil = [&](State& s) {
    s.C = weft::laplacian<Csr>({large_side, large_side});
    s.C.use_layout(weft::Layout::sliced);
    s.x = adjoint(s.C) * s.b;
    values.resize(static_cast<std::size_t>(s.C.nnz()));
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = static_cast<double>(k % 11);
  };
  fail_each_allocation("new values for a stencil",
                       {large_side, inspect_stencil, [&](State& s) { s.C.set_values(values); }});
}

TEST_CASE("multigrid") {
  static constexpr weft::AmgOptions three_levels{.cycle = {.radius_steps = 3, .direct_rows = 20}};
  fail_each_allocation("set-up", {.run = [](State& s) { s.amg.emplace(s.A, three_levels); }});
  const auto set_up = [](State& s) {
    s.C = 2 * s.A;
    REQUIRE(s.amg.emplace(s.A, three_levels).levels() == 3);
  };
  fail_each_allocation("update", {.prepare = set_up, .run = [](State& s) { s.amg->update(s.C); }});
}

TEST_CASE("solves") {
  fail_each_allocation("cg with Jacobi",
                       {.run = [](State& s) { (void)cg(s.A, s.b, s.x, {.rtol = 1e-10}, weft::Jacobi(s.A)); }});
  fail_each_allocation("cg with Amg", {.prepare = [](State& s) { s.amg.emplace(s.A); },
                                       .run = [](State& s) { (void)cg(s.A, s.b, s.x, {.rtol = 1e-10}, *s.amg); }});
  fail_each_allocation("gmres with Ilu0",
                       {.run = [](State& s) { (void)gmres(s.A, s.b, s.x, {.rtol = 1e-10}, weft::Ilu0(s.A)); }});
}
