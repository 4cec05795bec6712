#pragma once

#include <cstdint>
#include <new>
#include <span>
#include <string>
#include <vector>

#include "weft/core/error.hpp"
#include "weft/dense/values.hpp"
#include "weft/io/integer_sums.hpp"
#include "weft/io/matrix_market_info.hpp"
#include "weft/io/matrix_market_reader.hpp"
#include "weft/io/matrix_market_shares.hpp"
#include "weft/io/matrix_market_writer.hpp"
#include "weft/io/path.hpp"
#include "weft/sparse/compressed.hpp"
#include "weft/sparse/triplets.hpp"

namespace weft {
namespace detail::mtx {

template <class M>
concept VectorOrMatrix =
    (SparseMatrix<M> || (Dense<M> && (M::rank == 1 || M::rank == 2))) && Number<typename M::value_type>;

template <class M>
M read_local(const std::string& name, const typename M::backend_type& backend) {
  using Value = typename M::value_type;
  Reader reader(name);
  const std::int64_t rows = reader.header().rows, cols = reader.header().cols;
  if constexpr (SparseMatrix<M>) {
    const auto entries = reader.triplets<Value, typename M::index_type>();
    check_integer_sums(nullptr, entries, [&](std::int64_t i, std::int64_t j) { reader.fail_on_sum(i, j); });
    return from_triplets<M>(rows, cols, entries.i, entries.j, entries.v, backend);
  } else {
    if (M::rank == 1) reader.check_is_vector();
    const std::vector<Value> values = reader.row_major<Value>();
    return M(space_for<M>(reader.header(), backend, {}), std::span<const Value>(values));
  }
}

template <class M>
void write_local(const std::string& name, const M& matrix) {
  const auto host = to_host(matrix);
  if constexpr (SparseMatrix<M>) {
    write_coordinate(name, host.rows, host.cols, host.i, host.j, host.v);
  } else {
    write_array(name, matrix.rows(), matrix.cols(), host);
  }
}

}  // namespace detail::mtx

/// What a Matrix Market file declares. Reads only its beginning.
inline MatrixMarketInfo matrix_market_info(const detail::Path& path) try {
  return detail::mtx::Reader(path.name()).header();
} catch (const std::bad_alloc&) {
  detail::fail_out_of_memory(path.name(), "reading");
}

/// The same for the ranks of a policy together: they all get one answer, or they all throw.
template <class D>
MatrixMarketInfo matrix_market_info(const detail::Path& path, [[maybe_unused]] const D& distribution) {
  if constexpr (detail::Spread<D>) {
    const auto placing = detail::Ranks::placing(distribution);
    return detail::mtx::TeamReader(*placing->team, path.name()).reader().header();
  } else {
    return matrix_market_info(path);
  }
}

/// Reads a Matrix Market file, plain or gzip, coordinate or array, as a sparse matrix, a `Matrix` or a `Vector`. Each
/// rank parses a part of it.
template <detail::mtx::VectorOrMatrix M>
M read_matrix_market(const detail::Path& path, const typename M::backend_type& backend = {},
                     [[maybe_unused]] const typename M::distribution_type& distribution = {}) try {
  if constexpr (detail::Spread<typename M::distribution_type>) {
    return detail::mtx::read_shares<M>(path.name(), backend, distribution);
  } else {
    return detail::mtx::read_local<M>(path.name(), backend);
  }
} catch (const std::bad_alloc&) {
  detail::fail_out_of_memory(path.name(), "reading");
}

/// Writes a sparse matrix as a coordinate file, and a dense matrix or a vector as an array file; through gzip if the
/// name ends in ".gz". Reading it back gives the same values. If this throws, an existing file is as it was. Each rank
/// prints a part of the text, and rank 0 writes it.
template <detail::mtx::VectorOrMatrix M>
void write_matrix_market(const detail::Path& path, const M& matrix) try {
  if constexpr (detail::Spread<typename M::distribution_type>) {
    detail::mtx::write_shares(path.name(), matrix);
  } else {
    detail::mtx::write_local(path.name(), matrix);
  }
} catch (const std::bad_alloc&) {
  detail::fail_out_of_memory(path.name(), "writing");
}

}  // namespace weft
