#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#if __has_include(<sys/mman.h>)
#include <sys/mman.h>
#endif

#include "weft/backend/pool.hpp"

namespace weft::detail::host {

inline constexpr std::size_t cache_line = 64;
inline constexpr std::size_t huge_page = std::size_t{2} << 20;

/// Touches no page but the first, so that the thread that first writes a page decides where it lies.
inline void* allocate_pages(std::size_t bytes) {
  static std::atomic<std::size_t> large_blocks{0};
  const bool is_large = bytes >= 2 * huge_page;
  // Large arrays start at different offsets: entry i of each would otherwise compete for one cache set.
  const std::size_t offset = cache_line * (is_large ? 1 + large_blocks++ % 16 * 69 : 1);
  const std::size_t alignment = is_large ? huge_page : cache_line;
  const std::size_t total = (offset + bytes + alignment - 1) / alignment * alignment;
  void* const base = std::aligned_alloc(alignment, total);
  if (base == nullptr) return nullptr;
#ifdef MADV_HUGEPAGE
  if (is_large) madvise(base, total, MADV_HUGEPAGE);
#endif
  std::byte* const data = static_cast<std::byte*>(base) + offset;
  std::memcpy(data - sizeof base, static_cast<const void*>(&base), sizeof base);
  return data;
}

inline void free_pages(void* data) {
  void* base = nullptr;
  std::memcpy(static_cast<void*>(&base), static_cast<std::byte*>(data) - sizeof base, sizeof base);
  std::free(base);
}

/// Never destroyed, since static arrays may outlive it.
inline Pool& pool() {
  static Pool* const instance = new Pool({"host", allocate_pages, free_pages, true});
  return *instance;
}

}  // namespace weft::detail::host
