#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "weft/core/error.hpp"

namespace weft {

class Map;

namespace detail {

/// What a `Map` asks for one axis.
struct Cut {
  enum class Kind : std::uint8_t { block, balanced, cyclic, replicated, sizes, my_size };

  Kind kind = Kind::block;
  int parts = 0;          ///< zero for a share of the ranks that other axes leave
  std::int64_t size = 0;  ///< of a cyclic block, or of this rank's part
  std::vector<std::int64_t> sizes{};
  std::int64_t before = 0, after = 0;
};

struct MapContents {
  std::vector<Cut> cuts{Cut{}};
  std::vector<int> ranks{};
  std::shared_ptr<const MapContents> domain{};
};

inline const MapContents& contents_of(const Map& map);

}  // namespace detail

/// How the entries of an array, or the rows of a sparse matrix, are spread over ranks. Each function below makes the
/// map of one axis, and `Map{first, second, ...}` joins them into a grid. Axes that a map leaves out are whole. Where
/// `parts` is not given, the axis takes the ranks that the others leave.
class Map {
  using Cut = detail::Cut;

 public:
  /// Blocks of the first axis, over all ranks.
  Map() = default;

  template <std::same_as<Map>... More>
  Map(const Map& first, const Map& second, const More&... more) {
    contents_.cuts.clear();
    for (const Map* part : {&first, &second, &more...}) {
      if (!part->contents_.ranks.empty() || part->contents_.domain) {
        detail::fail({"on() and with_domain() belong to a whole Map, not to one of its axes"});
      }
      contents_.cuts.insert(contents_.cuts.end(), part->contents_.cuts.begin(), part->contents_.cuts.end());
    }
  }

  /// Consecutive indices, in parts whose sizes differ by at most one.
  static Map block(int parts = 0) { return Map({Cut::Kind::block, parts}); }
  /// Consecutive rows of a sparse matrix, in parts with about as many entries. For an array, the same as `block`.
  static Map balanced(int parts = 0) { return Map({Cut::Kind::balanced, parts}); }
  static Map cyclic(int parts = 0) { return block_cyclic(1, parts); }

  /// Blocks of `size` indices, dealt out in turn.
  static Map block_cyclic(std::int64_t size, int parts = 0) {
    if (size < 1) detail::fail({"the blocks of a Map need a size of at least 1, not ", size});
    return Map({Cut::Kind::cyclic, parts, size});
  }

  /// Each of `copies` places of the grid holds all indices.
  static Map replicated(int copies = 0) { return Map({Cut::Kind::replicated, copies}); }
  static Map whole() { return block(1); }

  /// Consecutive indices, in parts of these sizes.
  static Map sizes(std::vector<std::int64_t> sizes) {
    if (sizes.empty()) detail::fail({"Map::sizes needs at least one size"});
    return Map({Cut::Kind::sizes, static_cast<int>(sizes.size()), 0, std::move(sizes)});
  }

  /// The same, where each rank knows only the size of its own part.
  static Map my_size(std::int64_t size, int parts = 0) { return Map({Cut::Kind::my_size, parts, size}); }

  /// Each part also holds copies of that many indices before and after its own, which `sync()` refreshes.
  [[nodiscard]] Map with_overlap(std::int64_t before, std::int64_t after) const {
    if (before < 0 || after < 0) detail::fail({"an overlap cannot be negative, but is ", before, " and ", after});
    Map result = *this;
    for (Cut& cut : result.contents_.cuts) {
      if (cut.kind == Cut::Kind::cyclic) detail::fail({"a cyclic axis cannot have an overlap"});
      cut.before = before;
      cut.after = after;
    }
    return result;
  }

  /// The ranks that fill the grid, its last axis fastest. Other ranks hold nothing.
  [[nodiscard]] Map on(std::vector<int> ranks) const {
    if (ranks.empty()) detail::fail({"a Map needs at least one rank"});
    Map result = *this;
    result.contents_.ranks = std::move(ranks);
    return result;
  }

  /// For a sparse matrix A: the map of x in `A * x`.
  [[nodiscard]] Map with_domain(const Map& domain) const {
    Map result = *this;
    result.contents_.domain = std::make_shared<const detail::MapContents>(domain.contents_);
    return result;
  }

 private:
  friend const detail::MapContents& detail::contents_of(const Map& map);

  explicit Map(Cut cut) : contents_{{std::move(cut)}} {
    const int parts = contents_.cuts[0].parts;
    if (parts < 0) detail::fail({"an axis of a Map cannot have ", parts, " parts"});
  }

  detail::MapContents contents_;
};

inline const detail::MapContents& detail::contents_of(const Map& map) { return map.contents_; }

}  // namespace weft
