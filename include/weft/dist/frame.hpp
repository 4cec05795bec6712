#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "weft/dist/space.hpp"

namespace weft::detail {

/// Which ranks own the rows of a sparse matrix A, and the entries of x in `A * x`. Both are cut into consecutive parts.
class Frame {
 public:
  std::int64_t rows = 0, cols = 0;
  std::shared_ptr<const Placing> placing;  ///< null for `Local`
  Partition::Pointer range, domain;        ///< null if there are no rows, or no columns

  /// Collective.
  template <Spread D>
  Frame(std::int64_t row_count, std::int64_t column_count, const D& distribution)
      : Frame(row_count, column_count, Ranks::placing(distribution), Ranks::partition(distribution)) {}

  Frame(std::int64_t row_count, std::int64_t column_count, Local) : rows(row_count), cols(column_count) {
    check_extents();
  }

  Team& team() const { return *placing->team; }
  /// Null for `Local`.
  Team* ranks() const { return placing ? placing->team.get() : nullptr; }
  IndexRange my_rows() const { return placing ? mine(range.get()) : IndexRange{0, rows}; }
  IndexRange my_columns() const { return placing ? mine(domain.get()) : IndexRange{0, cols}; }
  std::array<std::int64_t, 2> shape() const { return {rows, cols}; }
  bool wants_balance() const { return wants_balance_; }
  /// The rows stay as they are cut.
  void settle() { wants_balance_ = false; }

  template <class D, class B>
  Space<1, B, D> range_space(const B& backend) const {
    return {rows, backend, distribution<D>(range)};
  }

  template <class D, class B>
  Space<1, B, D> domain_space(const B& backend) const {
    return {cols, backend, distribution<D>(domain)};
  }

  /// Of a matrix that maps `from` to `to`, whose parts are consecutive.
  template <class B, class D>
  static Frame between(const Space<1, B, D>& from, const Space<1, B, D>& to) {
    Frame frame(to.size(), from.size(), Local{});
    if constexpr (Spread<D>) {
      const auto shared = [](const Partition* partition) {
        return partition ? partition->shared_from_this() : nullptr;
      };
      frame.placing = Ranks::placing(to.distribution());
      frame.range = shared(partition_of(to));
      frame.domain = shared(partition_of(from));
    }
    return frame;
  }

  Frame transposed() const { return with(cols, rows, domain, range); }
  /// Of the product with a matrix on the right.
  Frame times(const Frame& right) const { return with(rows, right.cols, range, right.domain); }

  /// Another shape on the same ranks. An axis whose extent changes is cut evenly, or like the other if they are equal.
  WEFT_COLD Frame resized(std::int64_t new_rows, std::int64_t new_cols) const {
    Partition::Pointer new_range = new_rows == rows ? range : nullptr, new_domain = new_cols == cols ? domain : nullptr;
    if (!new_range) new_range = new_rows == new_cols && new_domain ? new_domain : even(new_rows);
    if (!new_domain) new_domain = new_rows == new_cols ? new_range : even(new_cols);
    return with(new_rows, new_cols, new_range, new_domain);
  }

  /// Whether every rank owns the same indices of both. Null stands for none.
  static bool are_aligned(const Partition::Pointer& a, const Partition::Pointer& b) {
    return a == b || (a && b && a->is_aligned_with(*b));
  }

  /// If the map asks for it, cuts the rows anew so that each part has about as many of the entries in these rows, which
  /// the ranks list between them. Collective.
  WEFT_COLD void balance(std::span<const std::int64_t> rows_of_entries) {
    if (!std::exchange(wants_balance_, false)) return;
    std::vector<std::int64_t> sorted;
    on_all_ranks(&team(), [&] { sorted.assign(rows_of_entries.begin(), rows_of_entries.end()); });
    std::sort(sorted.begin(), sorted.end());
    double total[] = {static_cast<double>(sorted.size())};
    team().sum(total);
    if (total[0] == 0) return;

    // One bisection for each bound, all in step.
    RankGrid grid = range->grid();
    std::vector<std::int64_t>& low = grid.axes[0].bounds;
    std::vector<std::int64_t> high(low.size(), rows);
    std::vector<double> above(low.size());
    std::fill(low.begin(), low.end() - 1, 0);
    high[0] = 0;
    while (low != high) {
      const auto middle = [&](std::size_t p) { return low[p] + (high[p] - low[p]) / 2; };
      for (std::size_t p = 0; p < low.size(); ++p) {
        // Half of a row counts as above it, so that a long row goes to the part that it overfills least.
        const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), middle(p));
        above[p] = static_cast<double>(first - sorted.begin()) + static_cast<double>(last - first) / 2;
      }
      team().sum(above);
      for (std::size_t p = 0; p < low.size(); ++p) {
        if (low[p] == high[p]) continue;
        if (above[p] < total[0] * static_cast<double>(p) / grid.axes[0].parts) {
          low[p] = middle(p) + 1;
        } else {
          high[p] = middle(p);
        }
      }
    }
    range = std::make_shared<Partition>(placing, std::move(grid));
    if (rows == cols && !placing->map.domain) domain = range;
  }

  void add_to(Fingerprint& fingerprint) const {
    fingerprint.add(rows).add(cols);
    if (range) range->add_to(fingerprint);
    if (domain) domain->add_to(fingerprint);
  }

 private:
  WEFT_COLD Frame(std::int64_t row_count, std::int64_t column_count, std::shared_ptr<const Placing> chosen,
                  const Partition* known)
      : rows(row_count), cols(column_count), placing(std::move(chosen)) {
    const std::int64_t extents[] = {rows, cols};
    agree_on_extents(team(), extents);
    check_extents();
    const MapContents& map = placing->map;
    if (known != nullptr && known->has_extents({&rows, 1})) {
      range = known->shared_from_this();
    } else if (rows > 0) {
      range = cut(placing, rows);
      wants_balance_ = map.cuts[0].kind == Cut::Kind::balanced && range->axis(0).parts > 1;
    }
    if (range && (range->axis(0).is_cyclic() || range->grid().copies > 1)) refuse();
    if (cols == 0) return;
    if (map.domain) {
      domain = cut(std::make_shared<const Placing>(Placing{placing->team, *map.domain}), cols);
    } else if (rows == cols) {
      domain = range;
    } else {
      const MapContents even{{Cut{}}, range ? range->grid().ranks : map.ranks};
      domain = cut(std::make_shared<const Placing>(Placing{placing->team, even}), cols);
    }
  }

  void check_extents() const {
    if (rows < 0 || cols < 0) fail({"the shape (", rows, " x ", cols, ") has a negative extent"});
  }

  template <class D>
  D distribution([[maybe_unused]] const Partition::Pointer& side) const {
    if constexpr (Spread<D>) {
      return side ? distribution_with<D>(*side) : Ranks::make<D>(placing, nullptr);
    } else {
      return {};
    }
  }

  Frame with(std::int64_t new_rows, std::int64_t new_cols, Partition::Pointer new_range,
             Partition::Pointer new_domain) const {
    Frame frame(new_rows, new_cols, Local{});
    frame.placing = new_range ? new_range->placing() : placing;
    frame.range = std::move(new_range);
    frame.domain = std::move(new_domain);
    return frame;
  }

  Partition::Pointer even(std::int64_t extent) const {
    if (!placing || extent == 0) return nullptr;
    return cut(std::make_shared<const Placing>(Placing{placing->team, {}}), extent);
  }

  static Partition::Pointer cut(const std::shared_ptr<const Placing>& placing, std::int64_t extent) {
    const std::vector<Cut>& cuts = placing->map.cuts;
    if (cuts.size() > 1 || cuts[0].kind == Cut::Kind::cyclic || cuts[0].kind == Cut::Kind::replicated) refuse();
    return Partition::make(placing, {&extent, 1});
  }

  [[noreturn]] static void refuse() {
    fail({"the rows and the domain of a sparse matrix each need a Map of one axis with consecutive parts: block, ",
          "balanced, sizes or my_size"});
  }

  static IndexRange mine(const Partition* partition) {
    if (partition == nullptr || partition->place() < 0) return {0, 0};
    return {partition->axis(0).bound(partition->place()), partition->axis(0).bound(partition->place() + 1)};
  }

  bool wants_balance_ = false;
};

}  // namespace weft::detail
