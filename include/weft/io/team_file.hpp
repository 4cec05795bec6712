#pragma once

// One file for the ranks of a team, which need not share a file system. Everything here is collective.

#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <exception>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weft/dist/agreement.hpp"
#include "weft/dist/local.hpp"
#include "weft/io/output_file.hpp"
#include "weft/io/path.hpp"

namespace weft::detail {

/// `on_all_ranks`, which names the file if memory runs out.
inline void with_file(Team* team, const std::string& name, const char* activity, FunctionRef<> work,
                      const Fingerprint& fingerprint = {}) {
  const auto named = [&] {
    try {
      work();
    } catch (const std::bad_alloc&) {
      fail_out_of_memory(name, activity);
    }
  };
  on_all_ranks(team, named, fingerprint);
}

inline void agree_on_name(Team* team, const std::string& name) {
  on_all_ranks(team, [] {}, Fingerprint{"the name of the file to write"}.add_list(team, name.data(), std::ssize(name)));
}

/// For contents that rank 0 has all of. `fill` runs only there, and must not communicate.
WEFT_COLD inline void write_on_first_rank(Team* team, const std::string& name, Gzip gzip,
                                          FunctionRef<OutputFile&> fill) {
  agree_on_name(team, name);
  with_file(team, name, "writing", [&] {
    if (team != nullptr && team->rank() != 0) return;
    OutputFile file(name, gzip);
    fill(file);
    file.commit();
  });
}

/// Adds all bytes of this rank's file. Does not communicate.
WEFT_COLD inline void add_contents(const std::string& name, Fingerprint& fingerprint) {
  std::vector<unsigned char> block(std::size_t{1} << 18);
  std::FILE* const file = std::fopen(name.c_str(), "rbe");
  if (file == nullptr) fail({name, ": cannot open: ", std::strerror(errno)});
  while (const std::size_t bytes = std::fread(block.data(), 1, block.size(), file)) {
    fingerprint.add(static_cast<std::int64_t>(crc32_z(0, block.data(), bytes)));
  }
  std::fclose(file);
}

/// The size of a file that each rank has, or a copy of. Only copies have to be read to compare them.
WEFT_COLD inline std::int64_t size_of_same_file(Team& team, const std::string& name) {
  const std::string subject = join({"the contents of ", name});
  Fingerprint contents{subject.c_str()}, identity;
  struct stat file{};
  const auto look = [&] {
    if (::stat(name.c_str(), &file) != 0) fail({name, ": cannot open: ", std::strerror(errno)});
    contents.add(file.st_size);
  };
  with_file(&team, name, "reading", look, contents);
  // Not the device, whose number differs between the machines that mount it.
  identity.add(static_cast<std::int64_t>(file.st_ino)).add(file.st_ctim.tv_sec).add(file.st_ctim.tv_nsec);
  const std::vector<std::uint64_t> identities = team.gathered(identity.hash);
  if (std::count(identities.begin(), identities.end(), identity.hash) < team.size()) {
    with_file(&team, name, "reading", [&] { add_contents(name, contents); }, contents);
  }
  return file.st_size;
}

/// Writes one file, on rank 0, from the text of all ranks. Each keeps its text until its turn, and sends it in pieces.
class TeamWriter {
 public:
  using Sink = FunctionRef<std::string_view>;

  /// `order` lists the ranks that have text.
  WEFT_COLD static void write(Team& team, const std::string& name, std::string_view head, std::span<const int> order,
                              FunctionRef<Sink> print, Gzip gzip = Gzip::by_name) {
    TeamWriter writer(team, name);
    writer.open(head, gzip);
    const bool goes_first = writer.file_ && !order.empty() && order.front() == root;
    writer.step(
        [&] { print([&](std::string_view text) { goes_first ? writer.file_->write(text) : writer.keep(text); }); });
    writer.collect(order);
  }

 private:
  static constexpr int root = 0;
  static constexpr std::size_t piece_bytes = std::size_t{1} << 20;

  TeamWriter(Team& team, const std::string& name) : team_(team), name_(name) {}

  /// If the writer fails, its temporary file is gone before any rank hears of that.
  void step(FunctionRef<> work) {
    with_file(&team_, name_, "writing", [&] {
      try {
        work();
      } catch (...) {
        file_.reset();
        throw;
      }
    });
  }

  void open(std::string_view head, Gzip gzip) {
    agree_on_name(&team_, name_);
    step([&] {
      if (team_.rank() != root) return;
      if (team_.size() > 1) arrived_.resize(piece_bytes);
      file_.emplace(name_, gzip).write(head);
    });
  }

  void keep(std::string_view text) {
    bytes_ += text.size();
    while (!text.empty()) {
      if (pieces_.empty() || pieces_.back().size() == piece_bytes) pieces_.emplace_back().reserve(piece_bytes);
      const std::string_view fitting = text.substr(0, piece_bytes - pieces_.back().size());
      pieces_.back() += fitting;
      text.remove_prefix(fitting.size());
    }
  }

  void collect(std::span<const int> order) {
    const std::vector<std::size_t> bytes = team_.gathered(bytes_);
    std::exception_ptr failure;  // the writer goes on receiving, since the others go on sending
    for (const int rank : order) {
      for (std::size_t done = 0, all = bytes[static_cast<std::size_t>(rank)]; done < all; done += piece_bytes) {
        const std::string_view piece = fetch(rank, done / piece_bytes, std::min(piece_bytes, all - done));
        try {
          if (file_ && !failure) file_->write(piece);
        } catch (const std::exception&) {
          failure = std::current_exception();
        }
      }
    }
    step([&] {
      if (failure) std::rethrow_exception(failure);
      if (file_) file_->commit();
    });
  }

  /// The k-th piece of `rank`, on the root.
  std::string_view fetch(int rank, std::size_t k, std::size_t bytes) {
    const bool sends = team_.rank() == rank, receives = team_.rank() == root;
    const Message message{sends ? root : rank, receives, sends ? pieces_[k].data() : arrived_.data(), bytes};
    team_.start({&message, sends != receives ? 1u : 0u});
    team_.finish();
    return {static_cast<const char*>(message.data), receives ? bytes : 0};
  }

  Team& team_;
  const std::string& name_;
  std::optional<OutputFile> file_;
  std::vector<std::string> pieces_;
  std::size_t bytes_ = 0;
  std::string arrived_;
};

}  // namespace weft::detail
