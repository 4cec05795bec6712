#pragma once

// The members of a zip archive, through libzip.

#include <zip.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>
#include <string>

#include "weft/dist/agreement.hpp"
#include "weft/io/byte_source.hpp"
#include "weft/io/zip_handle.hpp"

namespace weft::detail::zip {

class Archive {
 public:
  WEFT_COLD explicit Archive(const std::string& name) : name_(name), size_(regular_file_size(name)) {
    int code = ZIP_ER_OK;
    archive_.reset(zip_open(name.c_str(), ZIP_RDONLY, &code));
    if (archive_) return;
    if (code == ZIP_ER_MEMORY) throw std::bad_alloc();
    if (code == ZIP_ER_NOZIP) fail({name, ": not a .npz file: it is no zip archive, or is truncated"});
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const std::string cause = zip_error_strerror(&error);
    zip_error_fini(&error);
    fail({name, ": cannot open the zip archive: ", cause});
  }

  const std::string& name() const { return name_; }
  std::int64_t size() const { return size_; }
  zip_t* handle() const { return archive_.get(); }
  bool has(const std::string& member) const { return zip_name_locate(handle(), member.c_str(), 0) >= 0; }

  /// The checksums that the directory lists stand for the contents, since each member is checked against its own.
  void add_to(Fingerprint& fingerprint) const {
    for (zip_int64_t k = 0; k < zip_get_num_entries(handle(), 0); ++k) {
      zip_stat_t member;
      if (zip_stat_index(handle(), static_cast<zip_uint64_t>(k), 0, &member) == 0) fingerprint.add(member.crc);
    }
  }

 private:
  std::string name_;
  std::int64_t size_;
  Handle<zip_t, &zip_discard> archive_;
};

class Member final : public ByteSource {
 public:
  WEFT_COLD Member(const Archive& archive, const std::string& member)
      : ByteSource(join({archive.name(), ": ", member})) {
    zip_stat_t listed;
    if (zip_stat(archive.handle(), member.c_str(), 0, &listed) != 0) fail({name(), " is missing from the archive"});
    if (listed.comp_method != ZIP_CM_STORE && listed.comp_method != ZIP_CM_DEFLATE) {
      fail({name(), ": the compression method ", listed.comp_method, " is not deflate, which NumPy uses"});
    }
    const zip_uint64_t best_ratio = listed.comp_method == ZIP_CM_DEFLATE ? 1032 : 1;
    if (listed.comp_size > static_cast<zip_uint64_t>(archive.size()) || listed.size / best_ratio > listed.comp_size) {
      fail({name(), ": the archive is damaged: it is too small for the ", listed.size, " bytes that it claims"});
    }
    size_ = static_cast<std::int64_t>(listed.size);
    file_.reset(zip_fopen_index(archive.handle(), listed.index, 0));
    if (!file_) fail({name(), ": cannot read: ", zip_strerror(archive.handle())});
  }

  std::int64_t size() const override { return size_; }

  void read(std::int64_t offset, char* bytes, std::int64_t count) override {
    skip_to(offset);
    take(bytes, count);
  }

  /// Reads the rest, since only the end tells whether the checksum is right.
  void verify() {
    skip_to(size_);
    char surplus = 0;
    if (take_some(&surplus, 1) != 0) fail({name(), ": the archive is damaged: the member is longer than it claims"});
  }

 private:
  std::int64_t take_some(char* bytes, std::int64_t count) {
    const zip_int64_t received = zip_fread(file_.get(), bytes, static_cast<zip_uint64_t>(count));
    if (received < 0) fail({name(), ": the archive is damaged: ", zip_file_strerror(file_.get())});
    position_ += received;
    return received;
  }

  void take(char* bytes, std::int64_t count) {
    for (std::int64_t done = 0, received = 0; done < count; done += received) {
      received = take_some(bytes + done, count - done);
      if (received == 0) fail({name(), ": the archive is damaged: the member is shorter than it claims"});
    }
  }

  void skip_to(std::int64_t offset) {
    std::string skipped(static_cast<std::size_t>(std::min<std::int64_t>(offset - position_, 1 << 16)), '\0');
    while (position_ < offset) take(skipped.data(), std::min(offset - position_, std::int64_t{std::ssize(skipped)}));
  }

  Handle<zip_file_t, &zip_fclose> file_;
  std::int64_t size_ = 0, position_ = 0;
};

}  // namespace weft::detail::zip
