#include <doctest/doctest.h>
#include <sys/resource.h>

#include <filesystem>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>
#include <weft/backend/openmp/openmp.hpp>
#include <weft/storage/budgets.hpp>
#include <weft/storage/host_limits.hpp>
#include <weft/storage/report.hpp>

#include "process_limit.hpp"
#include "support/simulated_device.hpp"
#include "support/transfers.hpp"

using doctest::Contains;
using weft::Bytes;
using weft::Tier;
using weft::detail::storage::available_host_memory;
using Storage = weft::detail::Storage<test::SimulatedDevice>;
namespace fs = std::filesystem;

namespace {

template <class T>
std::string printed(const T& value) {
  return (std::ostringstream() << value).str();
}

/// The files of a machine with 1,024,000 bytes available.
struct Machine {
  Machine(const std::string& groups, const std::string& mounts) {
    write("proc/meminfo", "MemTotal: 4000 kB\nMemFree: 10 kB\nMemAvailable:    1000 kB\n");
    write("proc/self/cgroup", groups);
    write("proc/self/mountinfo", "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n" + mounts);
  }

  void write(const std::string& name, const std::string& text) const {
    fs::create_directories(fs::path(root.path(name)).parent_path());
    root.write(name, text);
  }

  std::int64_t available(std::int64_t mapped = 0) const { return available_host_memory(mapped, root.path("")); }

  test::Scratch root;
};

}  // namespace

TEST_CASE("sizes are read from text") {
  const std::pair<const char*, std::int64_t> sizes[] = {{"0", 0},
                                                        {"36GB", 36'000'000'000},
                                                        {" 36 GiB\n", 36LL << 30},
                                                        {"1.5e9", 1'500'000'000},
                                                        {"512 mb", 512'000'000},
                                                        {"1.1 gB", 1'100'000'000},
                                                        {"4Gi", 4LL << 30},
                                                        {".5KIB", 512},
                                                        {"12 bytes", 12},
                                                        {"7EiB", 7LL << 60},
                                                        {"1e3kB", 1'000'000},
                                                        {"9223372036854775807", INT64_MAX}};
  for (const auto& [text, count] : sizes) CHECK(Bytes(text).count() == count);

  const std::pair<const char*, const char*> faults[] = {
      {"", "write a number"},
      {"GB", "write a number"},
      {"nan", "write a number"},
      {"-1 GB", "negative"},
      {"8 EiB", "2^63"},
      {"9223372036854775808", "2^63"},
      {"1e99999", "out of range"},
      {"1.5", "is a unit missing?"},
      {"1,5 GB", "comma is ambiguous"},
      {"4 GBs", "the unit \"GBs\" is none of"},
      {"36g", "\"36g\" is no size: the unit is ambiguous; write GB for 1000000000 bytes or GiB for 1073741824"}};
  for (const auto& fault : faults) CHECK_THROWS_WITH_AS(Bytes{fault.first}, Contains(fault.second), weft::Error);
  CHECK_THROWS_WITH(Bytes{-1}, Contains("not -1"));
  CHECK_THROWS_WITH(Bytes{UINT64_MAX}, Contains("not 18446744073709551615"));
}

TEST_CASE("a size is read within its bounds, and a message repeats only harmless text") {
  const std::vector<char> unterminated(13, 'I');  // reading past it shows under ASan
  CHECK_THROWS_WITH(Bytes(std::string_view(unterminated.data(), unterminated.size())), Contains("write a number"));
  CHECK(Bytes(std::string(255, ' ') + '7').count() == 7);
  CHECK_THROWS_WITH(Bytes(std::string(256, ' ') + '7'), "a size has at most 256 characters, not 257");
  CHECK_THROWS_WITH(Bytes{"36\u00A0GB"}, "a size is printable ASCII, but this one has the byte 194 at position 2");
  CHECK_THROWS_WITH(Bytes(std::string("1\0GB", 4)), Contains("the byte 0 at position 1"));
}

TEST_CASE("sizes, tiers and reports print readably") {
  CHECK(printed(Bytes(999)) == "999 B");
  CHECK(printed(Bytes(999'600)) == "1 MB");
  CHECK(printed(Bytes("36 GiB")) == "38.7 GB");
  CHECK(printed(Bytes(INT64_MAX)) == "9.22 EB");
  CHECK(printed(Tier::disk) == "disk");
  CHECK(printed(weft::RunReport{{{"there", 1.5}, {"back", 2}}, 0.25, 4'000'000'000, 1500, 0}) ==
        "there: 1.500 s\nback: 2.000 s\nstalled: 0.250 s of 3.500 s\npeaks: device 4 GB, host 1.5 kB, disk 0 B");
}

TEST_CASE("host memory is the least that version 2 control groups and their parents leave") {
  const Machine machine("0::/jobs/one\n", "30 22 0:26 / /groups rw shared:4 - cgroup2 cgroup2 rw\n");
  machine.write("groups/jobs/one/memory.max", "max\n");
  CHECK(machine.available() == 1'024'000);
  machine.write("groups/jobs/memory.max", "900000\n");
  machine.write("groups/jobs/memory.current", "500000\n");
  machine.write("groups/jobs/memory.stat", "anon 200000\ninactive_file 250000\nactive_file 50000\n");
  CHECK(machine.available() == 700'000);
  machine.write("groups/jobs/one/memory.high", "600000\n");
  CHECK(machine.available() == 600'000);
  machine.write("groups/jobs/one/memory.current", "600001\n");
  CHECK(machine.available() == 0);
}

TEST_CASE("host memory respects a version 1 container and the address space") {
  const Machine machine("5:cpu:/other\n4:blkio,memory:/docker/abc/inner\n0::/\n",
                        "31 22 0:27 /docker/abc /groups ro - cgroup cgroup rw,blkio,memory\n");
  machine.write("groups/inner/memory.limit_in_bytes", "9223372036854771712\n");
  CHECK(machine.available() == 1'024'000);
  machine.write("groups/memory.limit_in_bytes", "800000\n");
  machine.write("groups/memory.usage_in_bytes", "300000\n");
  machine.write("groups/memory.stat", "inactive_file 1\ntotal_inactive_file 100000\n");
  CHECK(machine.available() == 600'000);
  machine.write("groups/inner/memory.stat", "hierarchical_memory_limit 500000\n");
  CHECK(machine.available() == 500'000);
  CHECK(machine.available(2400) == 500'000);

  constexpr std::int64_t kibibytes = 1LL << 40;
  machine.write("proc/self/status", "VmSize:\t" + std::to_string(kibibytes - 100) + " kB\n");
  const test::ProcessLimit limit(RLIMIT_AS, kibibytes * 1024);
  CHECK(machine.available() == 102'400);
  CHECK(machine.available(2400) == 100'000);
  CHECK(machine.available(200'000) == 0);
}

TEST_CASE("the address space of a device counts OpenMP's threads and their stacks") {
  using weft::detail::storage::openmp_stack_bytes;
  CHECK(openmp_stack_bytes("300") == 300 << 10);
  CHECK(openmp_stack_bytes(" 20 m") == 20 << 20);
  CHECK(openmp_stack_bytes("70000B") == 70000);
  CHECK(openmp_stack_bytes("999999999999999G") == std::int64_t{1} << 40);
  for (const char* const malformed : {"", "M", "-1", "1T"}) CHECK(openmp_stack_bytes(malformed) == 0);

  const int usual = omp_get_max_threads();
  const auto mapped_with = [](int threads) {
    omp_set_num_threads(threads);
    return weft::detail::mapped_by_one_device_of<weft::OpenMP>();
  };
  setenv("OMP_STACKSIZE", "4G", 1);
  CHECK(mapped_with(5001) - mapped_with(5000) == std::int64_t{4} << 30);
  unsetenv("OMP_STACKSIZE");
  omp_set_num_threads(usual);
}

TEST_CASE("transfers keep their order on a device whose queues advance at random") {
  const test::Scratch scratch;
  test::Simulation simulation;
  const test::SimulatedDevice device{&simulation};
  test::check_random_transfers(device, scratch.path(""), Storage::least_staging, 40'001, 2000);
  test::check_random_transfers(device, scratch.path(""), 3 << 20, 1'200'001, 40);
  test::check_failed_read(device);
}

TEST_CASE("a host record is pinned once it is loaded a third time") {
  weft::detail::host::pool().trim();
  test::Simulation simulation;
  char memory[100] = {};
  Storage storage({&simulation}, {}, Storage::least_staging);
  Storage::Record record = storage.record(100, Tier::host);
  storage.save(memory, record, 0, 100);
  for (int load = 1; load <= 4; ++load) {
    storage.finish();
    storage.load(memory, record, 0, 100);
    storage.finish();
    CHECK(simulation.pins == (load < 3 ? 2 : 3));  // with the staging of each direction
  }
}

TEST_CASE("the scratch directory is private, names its process and goes away") {
  const test::Scratch scratch;
  test::Simulation simulation;
  std::optional<Storage> storage(std::in_place, test::SimulatedDevice{&simulation}, scratch.path(""), 1 << 20);
  CHECK(scratch.file_count() == 0);
  storage->prepare_disk();
  const fs::path folder = *fs::directory_iterator(scratch.path(""));
  CHECK(folder.filename().string().starts_with("weft-" + std::to_string(getpid()) + "-"));
  CHECK(fs::status(folder).permissions() == fs::perms::owner_all);

  storage->record(3000, Tier::disk);
  {
    const test::ProcessLimit limit(RLIMIT_FSIZE, 4096);
    CHECK_THROWS_WITH(storage->record(5000, Tier::disk),
                      (folder.string() + "/1: cannot reserve 5 kB of scratch space: File too large").c_str());
  }
  CHECK(fs::is_empty(folder));
  const Storage::Record survivor = storage->record(2000, Tier::disk);
  CHECK(storage->disk_peak() == 3000);
  storage.reset();
  CHECK(scratch.file_count() == 0);

  const std::string file = scratch.write("file", "");
  CHECK_THROWS_WITH(Storage({&simulation}, file, 1 << 20).prepare_disk(),
                    (file + ": cannot make a scratch directory in it: Not a directory").c_str());
}

TEST_CASE("the scratch directory is in TMPDIR unless one is given") {
  using weft::detail::storage::scratch_parent;
  const char* const variable = std::getenv("TMPDIR");
  const std::string before = variable != nullptr ? variable : "";
  setenv("TMPDIR", "relative", 1);
  CHECK(scratch_parent({}) == fs::current_path() / "relative");
  CHECK(scratch_parent("/given") == "/given");
  setenv("TMPDIR", "", 1);
  CHECK(scratch_parent({}) == "/tmp");
  before.empty() ? unsetenv("TMPDIR") : setenv("TMPDIR", before.c_str(), 1);
}

TEST_CASE("a record that was damaged, or is misused, gives errors and no data") {
  const test::Scratch scratch;
  test::Simulation simulation;
  char memory[100] = {};
  Storage storage({&simulation}, scratch.path(""), 1 << 20), other({&simulation}, {}, 1 << 20);
  Storage::Record record = storage.record(100, Tier::disk);
  CHECK_THROWS_WITH(storage.load(memory, record, 1, 100), "a record of 100 bytes has no 100 bytes at offset 1");
  CHECK_THROWS_WITH(other.load(memory, record, 0, 100), "the record belongs to another storage");
  CHECK_THROWS_AS(Storage({&simulation}, {}, Storage::least_staging - 1), weft::OutOfMemory);

  const fs::path file = fs::directory_iterator(scratch.path(""))->path() / "0";
  fs::resize_file(file, 50);
  storage.load(memory, record, 0, 100);
  CHECK_THROWS_WITH(storage.finish(), Contains("/0: the file is truncated"));
  fs::remove(file);
  storage.save(memory, record, 0, 100);
  CHECK_THROWS_WITH(storage.finish(), Contains("/0: cannot open: No such file"));
  scratch.write(fs::relative(file, scratch.path("")), std::string(100, 'x'));
  CHECK_THROWS_WITH(storage.await(storage.load(memory, record, 0, 100)), Contains("/0: cannot open: No such file"));
}
