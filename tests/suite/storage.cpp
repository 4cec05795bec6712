#include "weft/out_of_core.hpp"

#include "support/backend.hpp"
#include "support/transfers.hpp"

// Each rank has a storage of its own. What does not depend on the backend is in unit/storage.cpp.

using test::B;
using weft::Tier;
using Storage = weft::detail::Storage<B>;

TEST_CASE("transfers of all tiers keep their order") {
  const test::Scratch scratch;
  test::check_random_transfers(B{}, scratch.path(""), Storage::least_staging, 40'001, 600);
  test::check_random_transfers(B{}, scratch.path(""), Storage::best_staging, 4'500'001, test::on_device ? 200 : 6);
  test::barrier();
  CHECK(scratch.file_count() == 0);
  test::barrier();
}

TEST_CASE("a failed read reaches the caller") { test::check_failed_read(B{}); }

TEST_CASE("the time that the backend waits for a slow source is counted") { test::check_stalls(B{}); }

TEST_CASE("budgets are detected unless they are given") {
  const auto detected = weft::detail::budgets_for({}, B{});
  CHECK(detected.host > 0);
  CHECK(detected.disk > 0);
  CHECK((detected.device > 0) == test::on_device);
  CHECK((test::on_device ? detected.devices >= 1 : detected.devices == 1));

  const auto given = weft::detail::budgets_for({"2 GiB", "3GB", "/var/tmp", 3}, B{});
  CHECK(given.device == (test::on_device ? std::int64_t{2} << 30 : 0));
  CHECK(given.host == 3'000'000'000);
  CHECK(given.scratch_dir == "/var/tmp");
  CHECK(given.devices == 3);
  CHECK_THROWS_WITH(weft::detail::budgets_for({.devices = -1}, B{}), "the number of devices is -1; 0 means all");
}

TEST_CASE("a watch keeps cached blocks of arrays and records within the budgets") {
  constexpr std::int64_t budget = 1 << 20;
  const weft::detail::Buffer<char> held_before(B{}, 3 * budget);
  {
    const weft::detail::Buffer<char> cached_before(B{}, 2 * budget);
  }
  const weft::detail::MemoryWatch<B> watch(B{}, {.device = budget, .host = budget});
  Storage storage(B{}, {}, Storage::least_staging);
  for (std::int64_t bytes = 100'000; bytes <= 500'000; bytes += 10'000) {
    const weft::detail::Buffer<char> array(B{}, bytes);
    const Storage::Record record = storage.record(bytes, Tier::host);
    CHECK((record.resident() == nullptr) == test::on_device);
  }
  CHECK(watch.host_peak() >= (test::on_device ? 500'000 : 1'000'000));
  CHECK(watch.device_peak() >= (test::on_device ? 500'000 : 0));
  CHECK(watch.host_peak() <= budget);
  CHECK(watch.device_peak() <= budget);
}
