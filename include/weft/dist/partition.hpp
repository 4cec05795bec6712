#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "weft/dist/agreement.hpp"
#include "weft/dist/rank_grid.hpp"

namespace weft::detail {

/// What the user has chosen: a communicator and a map.
struct Placing {
  std::shared_ptr<Team> team;
  MapContents map;
};

/// Which ranks own the entries of one array, and how this rank keeps its share: row-major, with its overlap around it.
/// All that decides on communication is the same on every rank.
class Partition : public std::enable_shared_from_this<Partition> {
 public:
  using Pointer = std::shared_ptr<const Partition>;

  /// Something that was planned for this partition and is worth keeping.
  struct Cached {
    virtual ~Cached() = default;
  };

  /// This rank's share of one axis.
  struct Share {
    int part = 0;
    std::int64_t before = 0, owned = 0, held = 0;
    std::int64_t pitch = 0;  ///< entries of memory from one index to the next
  };

  WEFT_COLD Partition(std::shared_ptr<const Placing> placing, RankGrid grid)
      : placing_(std::move(placing)), grid_(std::move(grid)), shares_(grid_.axes.size()) {
    place_ = grid_.place_of(team().rank());
    if (place_ < 0) return;
    owned_ = held_ = 1;
    for (std::size_t a = axes(); a-- > 0;) {
      const int part = grid_.part_at(place_, a);
      shares_[a] = {part, axis(a).held_before(part), axis(a).owned(part), axis(a).held(part), held_};
      first_owned_ += shares_[a].before * held_;
      owned_ *= shares_[a].owned;
      held_ *= shares_[a].held;
    }
  }

  static Pointer make(const std::shared_ptr<const Placing>& placing, std::span<const std::int64_t> extents) {
    return std::make_shared<Partition>(placing, grid_for(placing->map, extents, *placing->team));
  }

  /// One that no map has asked for, so that other extents get the default.
  static Pointer on(const std::shared_ptr<Team>& team, RankGrid grid) {
    return std::make_shared<Partition>(std::make_shared<const Placing>(Placing{team, {}}), std::move(grid));
  }

  const std::shared_ptr<const Placing>& placing() const { return placing_; }
  Team& team() const { return *placing_->team; }
  const RankGrid& grid() const { return grid_; }
  std::size_t axes() const { return grid_.axes.size(); }
  const Axis& axis(std::size_t a) const { return grid_.axes[a]; }
  const Share& share(std::size_t a) const { return shares_[a]; }

  /// -1 if this rank is not in the grid.
  int place() const { return place_; }
  /// Whether this rank's entries count in a reduction: those of only one copy do.
  bool is_first_copy() const { return place_ >= 0 && grid_.copy_at(place_) == 0; }
  std::int64_t owned() const { return owned_; }
  std::int64_t held() const { return held_; }
  std::int64_t first_owned() const { return held_ > 0 ? first_owned_ : 0; }

  bool has_extents(std::span<const std::int64_t> extents) const {
    return std::equal(extents.begin(), extents.end(), grid_.axes.begin(), grid_.axes.end(),
                      [](std::int64_t extent, const Axis& axis) { return axis.extent == extent; });
  }

  bool has_overlap(std::size_t from_axis = 0) const {
    return std::any_of(grid_.axes.begin() + static_cast<std::ptrdiff_t>(from_axis), grid_.axes.end(),
                       [](const Axis& axis) { return axis.has_overlap(); });
  }

  /// Whether every rank's own entries are consecutive in memory.
  bool is_consecutive() const { return !has_overlap(1); }

  /// Whether every rank owns the same entries of both.
  bool is_aligned_with(const Partition& other) const { return this == &other || grid_.is_aligned_with(other.grid_); }

  /// Where this rank keeps index `i` of an axis, if it does.
  std::optional<std::int64_t> local_index(std::size_t a, std::int64_t i) const {
    if (place_ < 0) return std::nullopt;
    const Share& mine = shares_[a];
    if (axis(a).is_cyclic()) {
      return axis(a).part_of(i) == mine.part ? std::optional(axis(a).owned_below(mine.part, i)) : std::nullopt;
    }
    const std::int64_t local = i - axis(a).bound(mine.part) + mine.before;
    return 0 <= local && local < mine.held ? std::optional(local) : std::nullopt;
  }

  std::int64_t global_index(std::size_t a, std::int64_t local) const {
    return axis(a).index_of(shares_[a].part, local - shares_[a].before);
  }

  /// The rank that owns an entry of the first copy.
  int owner(std::span<const std::int64_t> indices) const {
    int place = 0;
    for (std::size_t a = 0; a < axes(); ++a) place = place * axis(a).parts + axis(a).part_of(indices[a]);
    return grid_.rank_at(place);
  }

  /// How many entries must reach another rank if an array with this partition is to have the other.
  double entries_to_reach(const Partition& other) const {
    return this == &other ? 0 : grid_.entries_to_reach(other.grid_);
  }

  void add_to(Fingerprint& fingerprint) const { grid_.add_to(fingerprint); }

  /// The indices from `first` up to `last` of the first axis.
  Pointer sliced(std::int64_t first, std::int64_t last) const {
    RankGrid grid = grid_;
    grid.axes[0] = axis(0).sliced(first, last);
    return std::make_shared<Partition>(placing_, std::move(grid));
  }

  /// The entries with index `i` on an axis, which is dropped.
  Pointer fixed_at(std::size_t a, std::int64_t i) const {
    RankGrid grid{grid_.axes, grid_.copies, {}};
    grid.axes.erase(grid.axes.begin() + static_cast<std::ptrdiff_t>(a));
    const int part = axis(a).part_of(i);
    for (int place = 0; place < grid_.places(); ++place) {
      if (grid_.part_at(place, a) == part) grid.ranks.push_back(grid_.rank_at(place));
    }
    return with_default_map(std::move(grid));
  }

  /// Of a matrix whose rows are owned like the entries of this vector.
  Pointer widened(std::int64_t columns) const {
    RankGrid grid = bare().grid_;
    grid.axes.push_back(Axis::even(columns, 1));
    return with_default_map(std::move(grid));
  }

  /// The same owners with no overlap.
  const Partition& bare() const {
    if (!has_overlap()) return *this;
    if (!bare_) bare_ = std::make_shared<Partition>(placing_, grid_.bare());
    return *bare_;
  }

  /// That of the transpose of a matrix whose entries stay where they are.
  const Partition& transposed() const {
    if (!transposed_) {
      RankGrid grid{{bare().axis(1), bare().axis(0)}, grid_.copies, grid_.ranks};
      for (int place = 0; place < grid_.places(); ++place) {
        const int flipped =
            (grid_.copy_at(place) * axis(1).parts + grid_.part_at(place, 1)) * axis(0).parts + grid_.part_at(place, 0);
        grid.ranks[static_cast<std::size_t>(flipped)] = grid_.rank_at(place);
      }
      transposed_ = with_default_map(std::move(grid));
    }
    return *transposed_;
  }

  /// The same extents, whole on one rank or, if `root` is negative, on every rank.
  Pointer collected(int root) const {
    RankGrid grid{{}, root < 0 ? team().size() : 1, {}};
    for (const Axis& each : grid_.axes) grid.axes.push_back(Axis::even(each.extent, 1));
    for (int copy = 0; copy < grid.copies; ++copy) grid.ranks.push_back(root < 0 ? copy : root);
    return std::make_shared<Partition>(placing_, std::move(grid));
  }

  mutable std::vector<std::shared_ptr<Cached>> cache;      ///< of moves, the most recently used last
  mutable std::vector<std::shared_ptr<Cached>> divisions;  ///< of the products whose left factor has this

 private:
  Pointer with_default_map(RankGrid grid) const { return on(placing_->team, std::move(grid)); }

  std::shared_ptr<const Placing> placing_;
  RankGrid grid_;
  std::vector<Share> shares_;
  int place_ = -1;
  std::int64_t owned_ = 0, held_ = 0, first_owned_ = 0;
  mutable Pointer bare_, transposed_;
};

/// Whether every rank keeps the same entries of both at the same places. Null stands for no entries.
inline bool is_same_memory(const Partition* a, const Partition* b) {
  return a == b || (a != nullptr && b != nullptr && &a->team() == &b->team() && a->grid() == b->grid());
}

}  // namespace weft::detail
