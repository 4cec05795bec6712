#pragma once

// Between a Matrix Market file and the shares that ranks hold of a matrix or a vector. Everything here is collective.

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "weft/dense/contributions.hpp"
#include "weft/dense/values.hpp"
#include "weft/io/integer_sums.hpp"
#include "weft/io/matrix_market_team_reader.hpp"
#include "weft/io/matrix_market_writer.hpp"
#include "weft/io/team_file.hpp"
#include "weft/sparse/compressed.hpp"

namespace weft::detail::mtx {

template <Dense M>
typename M::space_type space_for(const Header& header, const typename M::backend_type& backend,
                                 const typename M::distribution_type& distribution) {
  if constexpr (M::rank == 1) {
    return {header.rows * header.cols, backend, distribution};
  } else {
    return {header.rows, header.cols, backend, distribution};
  }
}

template <SparseMatrix M>
M read_shares(const std::string& name, const typename M::backend_type& backend,
              const typename M::distribution_type& distribution) {
  using Index = typename M::index_type;
  const auto placing = Ranks::placing(distribution);
  TeamReader file(*placing->team, name);
  file.reader().check_indices<Index>(placing->team->size());
  const Frame frame(file.reader().header().rows, file.reader().header().cols, distribution);
  const auto mine = file.entries<typename M::value_type>();
  check_integer_sums(&frame.team(), mine, [&](std::int64_t i, std::int64_t j) { file.reader().fail_on_sum(i, j); });
  return M(Access{},
           share_of_entries<typename M::precision_type, Index>(backend, frame, std::ssize(mine.v), mine.i.data(),
                                                               mine.j.data(), kernel_pointer(mine.v.data())));
}

template <Dense M>
M read_shares(const std::string& name, const typename M::backend_type& backend,
              const typename M::distribution_type& distribution) {
  using Value = typename M::value_type;
  const auto placing = Ranks::placing(distribution);
  TeamReader file(*placing->team, name);
  const Reader& reader = file.reader();
  const std::int64_t cols = reader.header().cols;
  if (M::rank == 1) reader.check_is_vector();
  auto mine = file.entries<Value>();
  reader.check_dense_size<Value>();
  std::vector<std::int64_t>& positions = mine.i;
  for (std::size_t k = 0; k < positions.size(); ++k) positions[k] = positions[k] * cols + mine.j[k];
  mine.j = std::vector<std::int64_t>();
  return summed_contributions<M>(space_for<M>(reader.header(), backend, distribution), std::ssize(positions),
                                 positions.data(), mine.v.data(), [&](Value& sum, const Value& value, std::int64_t at) {
                                   if (!add_entry(sum, value)) reader.fail_on_sum(at / cols, at % cols);
                                 });
}

template <SparseMatrix M>
void write_shares(const std::string& name, const M& matrix) {
  const auto range = matrix.range();
  const auto placing = Ranks::placing(range.distribution());
  const Partition* const rows = partition_of(range);
  Team& team = *placing->team;
  TeamWriter::write(
      team, name, head_text<typename M::value_type>(Format::coordinate, matrix.rows(), matrix.cols(), matrix.nnz()),
      rows != nullptr ? rows->grid().ranks : std::span<const int>(), [&](Sink sink) {
        const auto mine = stored_entries<std::int64_t>(Access::storage(matrix), Access::halo(matrix).get());
        print_coordinate(sink, mine.i, mine.j, mine.v, team.size());
      });
}

/// This rank's even share of the values of an array in the order of a file, which is by columns.
template <class A>
std::vector<typename A::value_type> share_by_columns(const std::string& name, const A& array) {
  using Value = typename A::value_type;
  const Partition& partition = *partition_of(array.space());
  Team& team = partition.team();
  std::vector<std::int64_t> positions;
  std::vector<Value> values;
  with_file(&team, name, "writing", [&] {
    if (!partition.is_first_copy() || partition.owned() == 0) return;
    values.resize(array.local().size());
    download(array.space().backend(), values.data(), array.local().data(), std::ssize(values));
    positions.reserve(static_cast<std::size_t>(partition.owned()));
    const IndexRange rows = array.space().owned(0), cols = A::rank == 2 ? array.space().owned(1) : IndexRange{0, 1};
    for (std::int64_t i = rows.first; i < rows.last; ++i) {
      const std::int64_t row = partition.global_index(0, i);
      for (std::int64_t j = cols.first; j < cols.last; ++j) {
        values[positions.size()] = values.data()[i * partition.share(0).pitch + j];  // closes the gaps of the overlap
        positions.push_back((A::rank == 2 ? partition.global_index(1, j) : 0) * array.rows() + row);
      }
    }
  });

  const Axis shares = Axis::even(array.size(), team.size());
  const Route route(team, std::ssize(positions), [&](std::int64_t k) { return shares.part_of(positions.data()[k]); });
  const Buffer<std::int64_t> at = route.deliver("file", positions.data());
  const Buffer<Value> what = route.deliver("file", values.data());
  with_file(&team, name, "writing", [&] { values.resize(static_cast<std::size_t>(route.arriving())); });
  const std::int64_t first = shares.bound(team.rank());
  for (std::size_t k = 0; k < values.size(); ++k) values.data()[at.data()[k] - first] = what.data()[k];
  return values;
}

template <Dense M>
void write_shares(const std::string& name, const M& array) {
  if constexpr (M::role == Role::view) {
    write_shares(name, eval(array));
  } else {
    using Value = typename M::value_type;
    const auto placing = Ranks::placing(array.space().distribution());
    Team& team = *placing->team;
    const std::vector<Value> mine = array.size() > 0 ? share_by_columns(name, array) : std::vector<Value>();
    std::vector<int> order(static_cast<std::size_t>(team.size()));
    std::iota(order.begin(), order.end(), 0);
    TeamWriter::write(team, name, head_text<Value>(Format::array, array.rows(), array.cols(), array.size()), order,
                      [&](Sink sink) { print_array(sink, std::ssize(mine), 1, mine, team.size()); });
  }
}

}  // namespace weft::detail::mtx
