#pragma once

// A zip archive, through libzip.

#include <zip.h>

#include <cstddef>
#include <new>
#include <span>
#include <string>
#include <string_view>

#include "weft/io/output_file.hpp"
#include "weft/io/zip_handle.hpp"

namespace weft::detail::zip {

/// A member whose bytes are `head` and then `body`.
struct NewMember {
  std::string name, head;
  std::string_view body;
};

inline void check_allocated(bool succeeded) {
  if (!succeeded) throw std::bad_alloc();
}

WEFT_COLD inline bool add_member(zip_t* archive, const NewMember& member, bool compressed) {
  const auto fragment = [](std::string_view bytes) {
    return zip_buffer_fragment_t{reinterpret_cast<zip_uint8_t*>(const_cast<char*>(bytes.data())), bytes.size()};
  };
  const zip_buffer_fragment_t fragments[] = {fragment(member.head), fragment(member.body)};
  zip_source_t* const source = zip_source_buffer_fragment(archive, fragments, member.body.empty() ? 1 : 2, 0);
  if (source == nullptr) return false;
  const zip_int64_t added = zip_file_add(archive, member.name.c_str(), source, 0);
  if (added < 0) {
    zip_source_free(source);
    return false;
  }
  constexpr zip_uint32_t usual_level = 6;             // libzip's own 9 takes several times as long
  constexpr zip_uint16_t first_of_1980 = 1 << 5 | 1;  // so that the same contents give the same bytes
  const auto index = static_cast<zip_uint64_t>(added);
  return zip_set_file_compression(archive, index, compressed ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                  compressed ? usual_level : 0) == 0 &&
         zip_file_set_dostime(archive, index, 0, first_of_1980, 0) == 0;
}

/// The archive is made in memory, because libzip seeks in what it writes, and would replace a link or a device.
WEFT_COLD inline void write_archive(OutputFile& file, std::span<const NewMember> members, bool compressed) {
  const Handle<zip_source_t, &zip_source_free> memory(zip_source_buffer_create(nullptr, 0, 0, nullptr));
  check_allocated(memory != nullptr);
  Handle<zip_t, &zip_discard> archive(zip_open_from_source(memory.get(), ZIP_TRUNCATE, nullptr));
  check_allocated(archive != nullptr);
  zip_source_keep(memory.get());  // the archive has taken our reference

  const auto check = [&](bool succeeded) {
    if (succeeded) return;
    check_allocated(zip_error_code_zip(zip_get_error(archive.get())) != ZIP_ER_MEMORY);
    fail({file.name(), ": cannot write: ", zip_strerror(archive.get())});
  };
  for (const NewMember& member : members) check(add_member(archive.get(), member, compressed));
  check(zip_close(archive.get()) == 0);
  [[maybe_unused]] const zip_t* const freed_by_closing = archive.release();

  check_allocated(zip_source_open(memory.get()) == 0);
  std::string piece(std::size_t{1} << 18, '\0');
  while (const zip_int64_t bytes = zip_source_read(memory.get(), piece.data(), piece.size())) {
    check_allocated(bytes > 0);
    file.write({piece.data(), static_cast<std::size_t>(bytes)});
  }
}

}  // namespace weft::detail::zip
