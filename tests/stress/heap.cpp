#include "heap.hpp"

#include <malloc.h>

#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace {

std::atomic<bool (*)()> veto{nullptr};
std::atomic<std::int64_t> live_blocks{0}, live_bytes{0}, peak_bytes{0};

std::int64_t size_of(void* block) { return static_cast<std::int64_t>(malloc_usable_size(block)); }

void* allocate(std::size_t bytes, std::size_t alignment) {
  const auto refuses = veto.load();
  if (refuses != nullptr && refuses()) throw std::bad_alloc();
  void* const block = std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
  if (block == nullptr) throw std::bad_alloc();
  ++live_blocks;
  const std::int64_t now = live_bytes += size_of(block);
  for (std::int64_t peak = peak_bytes; peak < now && !peak_bytes.compare_exchange_weak(peak, now);) continue;
  return block;
}

void release(void* block) {
  if (block == nullptr) return;
  --live_blocks;
  live_bytes -= size_of(block);
  std::free(block);
}

}  // namespace

void test::heap::set_veto(bool (*refuses)()) { veto = refuses; }
std::int64_t test::heap::blocks() { return live_blocks; }
std::int64_t test::heap::bytes() { return live_bytes; }
std::int64_t test::heap::take_peak() { return peak_bytes.exchange(live_bytes); }

// The forms for arrays, and those that do not throw, call these.
void* operator new(std::size_t bytes) { return allocate(bytes, alignof(std::max_align_t)); }
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return allocate(bytes, static_cast<std::size_t>(alignment));
}
void operator delete(void* block) noexcept { release(block); }
void operator delete(void* block, std::size_t) noexcept { release(block); }
void operator delete(void* block, std::align_val_t) noexcept { release(block); }
void operator delete(void* block, std::size_t, std::align_val_t) noexcept { release(block); }
