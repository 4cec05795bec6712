// The cache of memory blocks, on a system that counts its calls.

#include "weft/backend/pool.hpp"

#include <doctest/doctest.h>

#include <cstddef>
#include <vector>

namespace {

using weft::OutOfMemory;
using weft::detail::Block;
using weft::detail::Pool;

/// A block is one byte whatever its size, since nothing is written to it.
struct Fixture {
  static inline int held = 0, most_held = 0;

  static void* allocate(std::size_t) {
    if (held == most_held) return nullptr;
    ++held;
    return new char;
  }
  static void free(void* data) {
    --held;
    delete static_cast<char*>(data);
  }

  Pool pool{{"test", allocate, free, true}};

  Fixture() { most_held = 10000; }
  Fixture(const Fixture&) = delete;
  Fixture& operator=(const Fixture&) = delete;
  ~Fixture() { pool.trim(); }

  /// Acquires a block and releases it at once.
  const void* borrow(const Pool::Request& request) {
    const Block block = pool.acquire(request);
    pool.release(block);
    return block.data;
  }
};

TEST_CASE_FIXTURE(Fixture, "a released block serves the next request of about its size") {
  const void* const first = borrow({.bytes = 1000});
  const auto allocations = weft::detail::counters.allocations;
  CHECK(borrow({.bytes = 1000}) == first);
  CHECK(borrow({.bytes = 950}) == first);
  CHECK(weft::detail::counters.allocations == allocations);
  CHECK(borrow({.bytes = 1001}) != first);
  CHECK(borrow({.bytes = 500}) != first);
  CHECK(weft::detail::counters.allocations == allocations + 2);
}

TEST_CASE_FIXTURE(Fixture, "a block is not reused while it is out, or on another queue") {
  const Block out = pool.acquire({.bytes = 64, .queue = 1});
  CHECK(pool.live_bytes() == 64);
  CHECK(borrow({.bytes = 64, .queue = 1}) != out.data);
  pool.release(out);
  CHECK(pool.live_bytes() == 0);
  borrow({.bytes = 64, .queue = 2});
  CHECK(held == 3);
}

TEST_CASE_FIXTURE(Fixture, "trim frees the cache, except for the blocks of a pinned queue") {
  borrow({.bytes = 64, .queue = 1});
  borrow({.bytes = 64, .queue = 2});
  auto pin = pool.pin(2);
  pool.trim();
  CHECK(held == 1);
  pin.reset();
  pool.trim();
  CHECK(held == 0);
}

TEST_CASE_FIXTURE(Fixture, "when the system has no memory, the cache is given back before the request fails") {
  most_held = 1;
  borrow({.bytes = 64});
  const Block larger = pool.acquire({.bytes = 128});
  CHECK_THROWS_WITH_AS(pool.acquire({.bytes = 32}), "out of test memory: 32 bytes are needed, and weft holds 128",
                       OutOfMemory);
  CHECK(pool.live_bytes() == 128);
  pool.release(larger);
}

TEST_CASE_FIXTURE(Fixture, "a limit counts the blocks that are out, not those in the cache") {
  pool.set_limit(100);
  borrow({.bytes = 100});
  const Block out = pool.acquire({.bytes = 60});
  CHECK_THROWS_AS(pool.acquire({.bytes = 41}), OutOfMemory);
  CHECK(borrow({.bytes = 40}) != nullptr);
  pool.release(out);
}

TEST_CASE_FIXTURE(Fixture, "the cache is bounded in bytes and in blocks") {
  borrow({.bytes = std::size_t{1} << 30});
  CHECK(held == 0);

  std::vector<Block> blocks(2000);
  for (Block& block : blocks) block = pool.acquire({.bytes = 8});
  for (const Block& block : blocks) pool.release(block);
  CHECK(held < 1000);
}

}  // namespace
