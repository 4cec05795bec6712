#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "weft/backend/row_product.hpp"
#include "weft/dist/box.hpp"
#include "weft/dist/frame.hpp"
#include "weft/dist/route.hpp"

namespace weft::detail {

/// From the columns that a rank stores to those of the whole matrix.
struct ColumnNames {
  std::int64_t own;
  std::int64_t first = 0;
  const std::int64_t* gathered = nullptr;

  WEFT_FN std::int64_t operator()(std::int64_t column) const {
    return column < own ? first + column : gathered[column - own];
  }
};

template <class T>
struct AddBack {
  T* to;
  Walk walk;
  std::int64_t first, width;
  const T* from;

  WEFT_FN void operator()(std::int64_t k) const { add_to(to[walk[first + k / width] + k % width], from[k]); }
};

/// What the rows of one rank need of x in `A * x`, and what other ranks need of its own x.
///
/// The interior rows refer to this rank's x alone, and read it in place. The border rows, above and below them, read a
/// gathered vector of all the entries that they refer to, own or not, in their global order; their columns count on
/// from `own()`. A row thus keeps its order and its diagonals, and needs no second matrix.
class Halo {
 public:
  explicit Halo(Frame owners) : frame(std::move(owners)) { frame.settle(); }

  Frame frame;
  std::int64_t entries = 0;  ///< of the whole matrix
  IndexRange interior{};     ///< local rows, in whole slices

  std::int64_t own() const { return frame.my_columns().size(); }
  std::int64_t gathered() const { return gathered_; }
  /// Whether any rank needs an entry of another.
  bool is_needed() const { return is_needed_; }
  ColumnNames names() const { return {own(), frame.my_columns().first, columns_.data()}; }
  std::int64_t bytes() const { return gathered_ * std::int64_t{sizeof(std::int64_t)} + kept_.bytes() + sent_.bytes(); }

  /// Takes the global columns of the gathered vector, in order. Does not communicate.
  template <Backend B>
  void set_columns(const B& backend, const std::vector<std::int64_t>& columns) {
    gathered_ = std::ssize(columns);
    columns_ = uploaded(backend, columns.data(), gathered_);
  }

  /// Tells the owners of those columns. Collective.
  template <Backend B>
  WEFT_COLD void connect(const B& backend, const std::vector<std::int64_t>& columns, std::int64_t my_entries) {
    Team& team = frame.team();
    const Route route(team, gathered_, [&](std::int64_t k) { return frame.domain->owner({columns.data() + k, 1}); });
    const Buffer<std::int64_t> asked = route.deliver("halo plan", columns.data());
    on_all_ranks(&team, [&] {
      for (std::int64_t k = 0; k < gathered_;) {
        const int owner = frame.domain->owner({columns.data() + k, 1});
        if (owner == team.rank()) first_kept_ = k;
        if (owner != team.rank()) sources_.push_back({owner, k, route.to(owner)});
        k += route.to(owner);
      }
      const std::int64_t* next = asked.data();
      for (int rank = 0; rank < team.size(); ++rank) {
        if (route.from(rank) > 0 && rank != team.rank()) readers_.push_back({rank, sent_.count(), route.from(rank)});
        Selection& selection = rank == team.rank() ? kept_ : sent_;
        for (std::int64_t k = 0; k < route.from(rank); ++k) selection.add(*next++ - frame.my_columns().first, 1);
      }
      kept_.move_to(backend);
      sent_.move_to(backend);
    });
    double totals[] = {static_cast<double>(my_entries), static_cast<double>(sources_.size())};
    team.sum(totals);
    entries = static_cast<std::int64_t>(totals[0]);
    is_needed_ = totals[1] > 0;
  }

  /// The same on another backend. Collective.
  template <Backend B, Backend Mine>
  std::shared_ptr<const Halo> copied(const B& backend, const Mine& mine, std::int64_t my_entries) const {
    const auto copy = std::make_shared<Halo>(frame);
    copy->interior = interior;
    std::vector<std::int64_t> columns;
    on_all_ranks(&frame.team(), [&] {
      columns.resize(static_cast<std::size_t>(gathered_));
      download(mine, columns.data(), columns_.data(), gathered_);
      copy->set_columns(backend, columns);
    });
    copy->connect(backend, columns, my_entries);
    return copy;
  }

  /// The entries of the buffer that `post` needs.
  std::int64_t buffer_entries() const { return margin + gathered_ + sent_.count(); }

  /// Fills the buffer from this rank's x, and posts the messages that complete it. Returns the x of the border rows.
  template <Backend B>
  Memory post(Channel<B>& channel, Memory x, std::byte* buffer, Width width) const {
    const Memory gathered = Memory{buffer, 1}.from(margin, width), outgoing = gathered.from(gathered_, width);
    if (!channel.only_describes()) {
      const Box sent(sent_), kept(kept_);
      copy_box(channel.backend(), x, sent, outgoing, sent.packed(), width);
      copy_box(channel.backend(), x, kept, gathered.from(first_kept_, width), kept.packed(), width);
    }
    for (const auto& [rank, first, count] : sources_) {
      channel.receive(rank, gathered.from(first, width).data, count * width.bytes);
    }
    for (const auto& [rank, first, count] : readers_) {
      channel.send(rank, outgoing.from(first, width).data, count * width.bytes);
    }
    return gathered.from(-own(), width);
  }

  /// The entries of the buffer for the way back: a sum for each stored column, and then room for those that arrive.
  std::int64_t sums_entries() const { return own() + gathered_ + sent_.count(); }

  /// Posts the sums of other ranks' columns to their owners. An entry is `width` numbers.
  template <Backend B, class T>
  void post_back(Channel<B>& channel, T* sums, std::int64_t width = 1) const {
    const std::int64_t bytes = width * std::int64_t{sizeof(T)};
    for (const auto& [rank, first, count] : readers_) {
      channel.receive(rank, sums + (own() + gathered_ + first) * width, count * bytes);
    }
    for (const auto& [rank, first, count] : sources_) channel.send(rank, sums + (own() + first) * width, count * bytes);
  }

  /// Adds those that have arrived to this rank's own, one sender after another so that the result repeats.
  template <Backend B, class T>
  void add_back(const B& backend, T* sums, std::int64_t width = 1) const {
    const auto add = [&](const Selection& selection, std::int64_t first, std::int64_t count, std::int64_t from) {
      Engine<B>::for_each(
          backend, count * width, 2,
          AddBack<T>{sums + selection.first() * width, selection.walk(width), first, width, sums + from * width});
    };
    add(kept_, 0, kept_.count(), own() + first_kept_);
    for (const auto& [rank, first, count] : readers_) add(sent_, first, count, own() + gathered_ + first);
  }

 private:
  /// A CPU loads whole strips, of which some lanes may lie before the gathered vector.
  static constexpr std::int64_t margin = strip_rows;

  struct Neighbour {
    int rank;
    std::int64_t first, count;
  };

  std::int64_t gathered_ = 0, first_kept_ = 0;
  Buffer<std::int64_t> columns_;
  Selection kept_, sent_;  ///< of this rank's x: for its own gathered vector, and for those of others
  std::vector<Neighbour> sources_, readers_;
  bool is_needed_ = false;
};

/// Those of a matrix with this halo, or with none.
inline ColumnNames column_names(const Halo* halo, std::int64_t stored_columns) {
  if (halo != nullptr) return halo->names();
  return {stored_columns};
}

}  // namespace weft::detail
