#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

#include "weft/backend/host/memory.hpp"

/// Blocks of the host's pool that share no page with others, so that they can be pinned, and that the system has back
/// as soon as they are freed.
namespace weft::detail::host {

inline void* map_pages(std::size_t bytes) {
  void* const data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) return nullptr;
#ifdef MADV_HUGEPAGE
  if (bytes >= huge_page) madvise(data, bytes, MADV_HUGEPAGE);
#endif
  return data;
}

inline void unmap_pages(void* data, std::size_t bytes) { munmap(data, bytes); }

/// Touches no page. A reused block may be pinned already.
inline Block acquire_mapped(std::int64_t bytes) {
  constexpr std::uint64_t mapped_queue = 1;
  return pool().acquire(
      {.bytes = static_cast<std::size_t>(bytes), .queue = mapped_queue, .allocate = map_pages, .free = unmap_pages});
}

inline bool is_pinned(const Block& mapped) { return mapped.free != unmap_pages; }

}  // namespace weft::detail::host
