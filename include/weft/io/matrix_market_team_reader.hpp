#pragma once

// The ranks of a team parse consecutive parts of a Matrix Market file.

#include <sys/stat.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "weft/dist/route.hpp"
#include "weft/io/matrix_market_reader.hpp"
#include "weft/io/team_file.hpp"

namespace weft::detail::mtx {

/// Gives the values of an array file, from its `first` on, their positions and their mirror images. The zeros that a
/// skew-symmetric file leaves out are added in the rows `diagonal`.
template <Number Value>
void place_array_values(const Header& header, std::int64_t first, IndexRange diagonal,
                        Entries<Value, std::int64_t>& entries) {
  const bool general = header.symmetry == Symmetry::general, skew = header.symmetry == Symmetry::skew_symmetric;
  const auto top_of = [&](std::int64_t column) { return general ? 0 : column + skew; };
  const std::vector<Value> listed = std::exchange(entries.v, {});
  const std::size_t most = listed.size() * (general ? 1 : 2) + static_cast<std::size_t>(skew ? diagonal.size() : 0);
  entries.i.reserve(most);
  entries.j.reserve(most);
  entries.v.reserve(most);
  const auto add = [&](std::int64_t i, std::int64_t j, const Value& value) {
    entries.i.push_back(i);
    entries.j.push_back(j);
    entries.v.push_back(value);
  };
  for (std::int64_t k = diagonal.first; skew && k < diagonal.last; ++k) add(k, k, Value(0));
  if (listed.empty()) return;

  std::int64_t j = general ? first / header.rows : 0, i = general ? first % header.rows : top_of(0) + first;
  for (const Value& value : listed) {
    while (i >= header.rows) i += top_of(++j) - header.rows;
    add(i, j, value);
    if (!general && i != j) add(j, i, mirror_image(value, header.symmetry));
    ++i;
  }
}

/// Reads the head of a file when constructed, and this rank's part by one call of `entries`. Both are collective.
class TeamReader {
 public:
  WEFT_COLD TeamReader(Team& team, const std::string& name) : team_(team), name_(name) {
    const std::string subject = join({"the contents of ", name});
    Fingerprint head{subject.c_str()};
    const auto open = [&] {
      if (is_several(&team)) refuse_stream();
      const Header& header = reader_.emplace(name).header();
      head.add(header.rows).add(header.cols).add(header.entries).add(static_cast<int>(header.format));
      head.add(static_cast<int>(header.field)).add(static_cast<int>(header.symmetry));
    };
    with_file(&team, name, "reading", open, head);
  }

  const Reader& reader() const { return *reader_; }

  /// Triplets with global indices. Those of all ranks together are the whole matrix, in the order of the file.
  template <Number Value>
  WEFT_COLD Entries<Value, std::int64_t> entries() {
    using Parser = BodyParser<Value, std::int64_t>;
    reader_->check_field<Value>();
    const Header& header = reader_->header();
    const std::size_t threads = Pipeline::threads_for(header.entries / team_.size(), team_.size());
    const std::int64_t file_bytes = is_several(&team_) ? size_of_same_file(team_, name_) : 0;

    Entries<Value, std::int64_t> mine;
    Outcome outcome;
    with_file(&team_, name_, "reading", [&] {
      Parser parser(my_part(file_bytes), header);
      try {
        mine = parser.parse(threads);
      } catch (const Error&) {
        if (!is_several(&team_)) throw;
        outcome.is_bad = true;
      }
      outcome.progress = parser.progress();
    });
    const std::int64_t first = entries_before_mine(outcome, [&] {
      Reader again(name_);
      Parser(Part(again.lines()), again.header(), /*keeps_entries=*/false).parse(threads);
    });
    if (header.format == Format::array) {
      with_file(&team_, name_, "reading", [&] { place_array_values(header, first, my_share(header.rows), mine); });
    }
    return mine;
  }

 private:
  struct Outcome {
    Progress progress;
    bool is_bad = false;
  };

  IndexRange my_share(std::int64_t count) const { return even_share(count, team_.rank(), team_.size()); }

  /// Before opening it, which for a pipe could wait for ever.
  void refuse_stream() const {
    struct stat file;
    if (::stat(name_.c_str(), &file) != 0 || S_ISREG(file.st_mode) || S_ISDIR(file.st_mode)) return;
    fail({name_, ": several ranks cannot read a pipe or a device; save the matrix to a file, which may be gzip"});
  }

  Part my_part(std::int64_t file_bytes) {
    LineReader& lines = reader_->lines();
    if (!is_several(&team_)) return Part(lines);
    if (lines.is_gzip()) {
      IndexRange entries = my_share(reader_->header().entries);
      if (team_.rank() == team_.size() - 1) entries.last = Part::no_end;  // to see any surplus, and the checksum
      return Part::of_entries(lines, entries, team_.size());
    }
    const std::int64_t body = std::min(lines.offset(), file_bytes);
    const IndexRange bytes = my_share(file_bytes - body);
    return Part::of_bytes(lines, {body + bytes.first, body + bytes.last}, team_.size());
  }

  /// Throws unless the parts make up a good file. No rank knows its line numbers, or whether its fault is the first, so
  /// one of them then runs `scan` over the whole file for the message.
  WEFT_COLD std::int64_t entries_before_mine(const Outcome& mine, FunctionRef<> scan) const {
    const std::vector<Outcome> outcomes = team_.gathered(mine);
    Progress all;
    std::int64_t before = 0;
    for (int rank = 0; rank < team_.size(); ++rank) {
      const Outcome& outcome = outcomes[static_cast<std::size_t>(rank)];
      if (outcome.is_bad) fail_as(rank, scan);
      if (rank == team_.rank()) before = all.entries;
      all.append(outcome.progress);
    }
    if (all.entries != reader_->header().entries || all.has_both_triangles()) fail_as(0, scan);
    return before;
  }

  [[noreturn]] WEFT_COLD void fail_as(int rank, FunctionRef<> scan) const {
    std::string cause;
    with_file(&team_, name_, "reading", [&] {
      if (team_.rank() != rank) return;
      try {
        scan();
        cause = join({name_, ": the file changed while it was being read, or has a line longer than 1 MiB"});
      } catch (const Error& error) {
        cause = error.what();
      }
    });
    broadcast(team_, rank, cause);
    throw Agreed<Error>(cause);
  }

  Team& team_;
  std::string name_;
  std::optional<Reader> reader_;
};

}  // namespace weft::detail::mtx
