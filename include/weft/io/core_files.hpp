#pragma once

// The cores of a tensor train as .npy files. Nothing here needs zlib.

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "weft/dist/agreement.hpp"
#include "weft/io/core_directory.hpp"
#include "weft/io/npy_header.hpp"
#include "weft/io/npy_source.hpp"
#include "weft/storage/source.hpp"

namespace weft::detail {

/// Maps the cores in a directory, on every rank of the team, which may be null.
template <class T>
std::vector<AnySource<T>> open_cores(const std::filesystem::path& directory, Team* team) {
  std::vector<AnySource<T>> cores;
  Fingerprint shapes{"the cores that they find in the directory"};
  const auto open = [&] {
    const CoreDirectory locked(directory, CoreDirectory::Use::read);
    for (const std::filesystem::path& file : locked.cores()) {
      const Extents<dynamic> extents = cores.emplace_back(NpySource<T>(file)).extents();
      for (int axis = 0; axis < extents.order(); ++axis) shapes.add(extents[axis]);
    }
  };
  on_all_ranks(team, open, shapes);
  return cores;
}

/// Writes a train, core by core and in any order. An earlier train in the directory is untouched until `publish`.
/// With a team, all ranks make each call and throw alike, but only rank 0 writes, and only its values count.
template <class T>
class CoreFiles {
 public:
  /// Makes the directory if need be, and throws at once if it cannot be written to.
  WEFT_COLD explicit CoreFiles(const std::filesystem::path& directory, std::shared_ptr<Team> team = nullptr)
      : directory_(directory), team_(std::move(team)) {
    Fingerprint name{"the directory to write"};
    for (const char c : directory.native()) name.add(c);
    on_all_ranks(team_.get(), [] {}, name);
    on_first_rank([&] { make_folder(); });
  }
  CoreFiles(const CoreFiles&) = delete;
  CoreFiles& operator=(const CoreFiles&) = delete;
  ~CoreFiles() {
    std::error_code ignored;
    if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
  }

  void write(int site, const Extents<dynamic>& extents, std::span<const T> values) {
    on_first_rank([&] {
      if (std::ssize(values) != extents.size()) {
        fail({values.size(), " values do not fill the shape ", shape_text(extents), " of site ", site});
      }
      write_file(site, extents, [&](Sink sink) { sink(values); });
    });
  }

  /// Reads the source a piece at a time.
  void write(int site, const AnySource<T>& source) {
    on_first_rank([&] {
      const std::int64_t count = source.extents().size(), most = (std::int64_t{1} << 22) / std::int64_t{sizeof(T)};
      write_file(site, source.extents(), [&](Sink sink) {
        std::vector<T> piece;
        for (std::int64_t first = 0; first < count; first += most) {
          piece.resize(static_cast<std::size_t>(std::min(most, count - first)));
          source.read(first, std::span(piece));
          sink(piece);
        }
      });
    });
  }

  /// Replaces the earlier train.
  void publish() {
    on_first_rank([&] { CoreDirectory(directory_, CoreDirectory::Use::replace).replace(folder_); });
  }

 private:
  using Sink = FunctionRef<std::span<const T>>;
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  void on_first_rank(FunctionRef<> work) const {
    on_all_ranks(team_.get(), [&] {
      if (team_ == nullptr || team_->rank() == 0) work();
    });
  }

  // Not mkdtemp, whose folders ignore the umask.
  void make_folder() {
    static std::atomic<unsigned> serial{0};
    std::error_code error;
    std::filesystem::create_directories(directory_, error);
    while (!error && folder_.empty()) {
      std::filesystem::path candidate = directory_ / join({".weft-", ::getpid(), "-", serial++, ".tmp"});
      if (std::filesystem::create_directory(candidate, error)) folder_ = std::move(candidate);
    }
    if (error) fail({directory_.native(), ": cannot write to the directory: ", error.message()});
  }

  void write_file(int site, const Extents<dynamic>& extents, FunctionRef<Sink> fill) const {
    const std::string name = CoreDirectory::name_of(site);
    const std::string target = directory_ / name;
    const auto check = [&](bool succeeded) {
      if (!succeeded) storage::fail_on_file(target, "write");
    };
    std::unique_ptr<std::FILE, Close> file(std::fopen((folder_ / name).c_str(), "wbe"));
    check(file != nullptr);
    const std::string head = npy::header_bytes(npy::dtype_of<T>, extents);
    if (storage::exceeds_file_size_limit(std::ssize(head) + extents.size() * std::int64_t{sizeof(T)}))
      storage::fail_on_file(target, "write", EFBIG);
    check(std::fwrite(head.data(), 1, head.size(), file.get()) == head.size());
    fill([&](std::span<const T> values) {
      check(std::fwrite(values.data(), sizeof(T), values.size(), file.get()) == values.size());
    });
    check(std::fflush(file.get()) == 0 && ::fsync(::fileno(file.get())) == 0);
    check(std::fclose(file.release()) == 0);
  }

  std::filesystem::path directory_, folder_;
  std::shared_ptr<Team> team_;
};

}  // namespace weft::detail
