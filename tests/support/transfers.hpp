#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <random>
#include <string>
#include <thread>
#include <vector>
#include <weft/backend/buffer.hpp>
#include <weft/storage/storage.hpp>

#include "support/scratch.hpp"

/// Checks of a `Storage` that real backends and a simulated device share.
namespace test {

/// Sevens, but for an error from position `bad` on.
struct SlowSource {
  using value_type = char;

  std::int64_t size, bad;
  std::chrono::milliseconds delay{0};

  weft::Extents<weft::dynamic> extents() const { return {size}; }
  void read(std::int64_t first, std::span<char> out) const {
    std::this_thread::sleep_for(delay);
    if (first + std::ssize(out) > bad) throw weft::Error("the tape is torn");
    std::fill(out.begin(), out.end(), 7);
  }
};

/// Random loads, saves and work on three buffers, which are awaited as late as possible, against plain copies.
template <class B>
void check_random_transfers(const B& backend, const std::string& folder, std::int64_t staging, std::int64_t size,
                            int steps) {
  using Engine = weft::detail::Engine<B>;
  using Storage = weft::detail::Storage<B>;
  using weft::Tier;
  std::mt19937_64 random(size);
  const auto below = [&](std::int64_t bound) { return static_cast<std::int64_t>(random() % bound); };
  std::vector<char> input(size + 8), output(size);
  for (std::int64_t at = 0; at < size; at += 8) {
    const std::uint64_t word = random();
    std::memcpy(&input[at], &word, 8);
  }
  input.resize(size);
  const weft::AnySource<char> source = weft::MemorySource(input, {size});

  constexpr int count = 3;
  weft::detail::Buffer<char> buffers[count];
  weft::detail::Ticket pending[count];
  std::vector<char> in_buffers[count], in_records[count];
  Storage storage(backend, folder, staging);
  typename Storage::Record records[count];
  for (int k = 0; k < count; ++k) {
    buffers[k] = weft::detail::uploaded(backend, input.data(), size);
    records[k] = storage.record(size, k == 0 ? Tier::disk : k == 1 || !Engine::is_device ? Tier::host : Tier::device);
    pending[k] = storage.save(buffers[k].data(), records[k], 0, size);
    in_buffers[k] = in_records[k] = input;
  }
  CHECK(records[0].resident() == nullptr);
  CHECK(records[2].resident() != nullptr);

  for (int step = 0; step < steps; ++step) {
    const std::int64_t b = below(count), r = below(count), bytes = step % 50 == 49 ? 0 : size - below(size >> step % 8);
    const std::int64_t near = below(size - bytes + 1), far = below(size - bytes + 1);
    char *const memory = buffers[b].data() + near, *const expected = in_buffers[b].data() + near;
    storage.await(pending[b]);
    if (const std::int64_t kind = below(8); kind < 3) {
      pending[b] = storage.load(memory, records[r], far, bytes);
      std::memcpy(expected, in_records[r].data() + far, bytes);
    } else if (kind < 6) {
      pending[b] = storage.save(memory, records[r], far, bytes);
      std::memcpy(in_records[r].data() + far, expected, bytes);
    } else if (kind == 6 || b == r) {
      pending[b] = storage.load(memory, source, far, bytes);
      std::memcpy(expected, input.data() + far, bytes);
    } else {
      storage.await(pending[r]);
      Engine::copy(backend, memory, buffers[r].data() + far, bytes);
      std::memcpy(expected, in_buffers[r].data() + far, bytes);
    }
    if (step % 16 != 15) continue;
    storage.await(pending[b]);
    Engine::download(backend, output.data(), buffers[b].data(), size);
    REQUIRE((output == in_buffers[b]));
  }

  for (int k = 0; k < count; ++k) {
    storage.await(pending[k]);
    storage.await(storage.save(buffers[k].data(), std::as_writable_bytes(std::span(output))));
    CHECK((output == in_buffers[k]));
    storage.load(buffers[k].data(), records[k], 0, size);
    records[k] = {};  // waits for the load
    Engine::download(backend, output.data(), buffers[k].data(), size);
    CHECK((output == in_records[k]));
  }
  storage.finish();
  CHECK(storage.disk_peak() == size);
}

template <class B>
void check_failed_read(const B& backend) {
  constexpr std::int64_t size = 9 << 20;
  const weft::AnySource<char> source = SlowSource{size, size - 1};
  const weft::detail::Buffer<char> buffer(backend, size);
  weft::detail::Storage<B> storage(backend, {}, weft::detail::Storage<B>::best_staging);
  const auto before = storage.load(buffer.data(), source, 0, 10), bad = storage.load(buffer.data(), source, 0, size);
  const auto after = storage.load(buffer.data(), source, 0, 10);
  CHECK_THROWS_WITH(storage.await(after), "the tape is torn");
  CHECK_THROWS_WITH(storage.await(bad), "the tape is torn");
  CHECK_NOTHROW(storage.await(before));
  CHECK_THROWS_WITH(storage.finish(), "the tape is torn");

  storage.await(storage.load(buffer.data(), source, 0, size - 1));
  CHECK(weft::detail::downloaded(backend, buffer.data() + size - 2) == 7);
  CHECK_THROWS_WITH(storage.load(buffer.data(), source, 1, size), doctest::Contains("cannot read"));
  storage.load(buffer.data(), source, 0, size);  // the destructor does not throw
}

template <class B>
void check_stalls(const B& backend) {
  const weft::AnySource<char> source = SlowSource{1, 1, std::chrono::milliseconds(100)};
  const weft::detail::Buffer<char> buffer(backend, 1);
  weft::detail::Storage<B> storage(backend, {}, weft::detail::Storage<B>::least_staging);
  storage.await({});
  CHECK(storage.stalled() == 0);
  const auto start = std::chrono::steady_clock::now();
  const auto ticket = storage.load(buffer.data(), source, 0, 1);
  const auto seconds = [&] { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(); };
  const bool is_on_time = seconds() < 0.02;  // not on a busy machine
  storage.await(ticket);
  const double stalled = storage.stalled();
  CHECK(stalled <= seconds());
  if (is_on_time) CHECK(stalled > 0.02);
  storage.await(ticket);
  CHECK(storage.stalled() == stalled);
}

}  // namespace test
