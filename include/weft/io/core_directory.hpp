#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "weft/core/error.hpp"
#include "weft/storage/descriptor.hpp"

namespace weft::detail {

/// A directory with the cores of a tensor train, which nobody else replaces while this lives.
///
/// Many files cannot be renamed at once. So new cores arrive as one folder, by one rename, and from then on they are
/// the train. Then the old ones go, and the new ones move out of that folder in order. If the process dies in between,
/// `cores` still finds them all, and the next `replace` finishes the move.
class CoreDirectory {
  using Name = std::filesystem::path;

 public:
  enum class Use { read, replace };

  WEFT_COLD CoreDirectory(Name directory, Use use)
      : directory_(std::move(directory)), descriptor_(directory_.native(), O_RDONLY | O_DIRECTORY) {
    // Some network file systems have no locks, and must do without.
    while (::flock(descriptor_.number(), use == Use::read ? LOCK_SH : LOCK_EX) != 0 && errno == EINTR) continue;
  }

  static std::string name_of(int site) {
    const std::string digits = std::to_string(site);
    return join({prefix, std::string(4 - std::min<std::size_t>(4, digits.size()), '0'), digits, ".npy"});
  }

  /// The files of all sites, in order.
  WEFT_COLD std::vector<Name> cores() const {
    const std::vector<int> waiting = sites_in(arrivals());
    const std::vector<int> sites = waiting.empty() ? sites_in(directory_) : waiting;
    if (sites.empty()) fail({directory_.native(), ": there is no train here, since ", name_of(0), " is missing"});
    std::vector<Name> files;
    for (int site = 0; site <= sites.back(); ++site) {
      files.push_back((!waiting.empty() && site >= waiting[0] ? arrivals() : directory_) / name_of(site));
      if (std::error_code ignored; !std::filesystem::exists(files.back(), ignored)) {
        fail({files.back().native(), ": the core of site ", site, " is missing"});
      }
    }
    return files;
  }

  /// Makes the cores in `folder`, which lies in this directory, the train.
  WEFT_COLD void replace(const Name& folder) const {
    const std::vector<int> sites = sites_in(folder);
    for (int site = 0; site == 0 || site < std::ssize(sites); ++site) {
      if (sites.empty() || sites.data()[site] != site) fail({directory_.native(), ": site ", site, " was not written"});
      const Name target = directory_ / name_of(site);
      if (std::error_code ignored; std::filesystem::is_directory(target, ignored)) {
        fail({target.native(), ": cannot write: a directory has this name"});
      }
    }
    settle();
    check(::rename(folder.c_str(), arrivals().c_str()));
    settle();
  }

 private:
  static constexpr std::string_view prefix = "core_";

  Name arrivals() const { return directory_ / ".weft-new-cores"; }

  void check(int result) const {
    if (result != 0) storage::fail_on_file(directory_.native(), "replace the train");
  }

  /// Sorted. Only files with exactly the names of `name_of` are cores.
  static std::vector<int> sites_in(const Name& folder) {
    std::vector<int> sites;
    std::error_code error, ignored;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      const std::string name = entry->path().filename();
      int site = -1;
      if (name.starts_with(prefix)) std::from_chars(name.data() + prefix.size(), name.data() + name.size(), site);
      if (site >= 0 && name == name_of(site) && !entry->is_directory(ignored)) sites.push_back(site);
    }
    if (error && error != std::errc::no_such_file_or_directory) {
      fail({folder.native(), ": cannot list the directory: ", error.message()});
    }
    std::sort(sites.begin(), sites.end());
    return sites;
  }

  /// The old cores go first, so that other programs never see cores of two trains.
  void settle() const {
    const std::vector<int> waiting = sites_in(arrivals());
    if (!waiting.empty() && waiting[0] == 0) {
      ::fsync(descriptor_.number());
      for (const int site : sites_in(directory_)) check(::unlink((directory_ / name_of(site)).c_str()));
    }
    for (const int site : waiting) {
      check(::rename((arrivals() / name_of(site)).c_str(), (directory_ / name_of(site)).c_str()));
    }
    ::rmdir(arrivals().c_str());
  }

  Name directory_;
  storage::Descriptor descriptor_;
};

}  // namespace weft::detail
