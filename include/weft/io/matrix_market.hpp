#pragma once

#include <cstdint>
#include <new>
#include <span>
#include <vector>

#include "weft/core/error.hpp"
#include "weft/dense/values.hpp"
#include "weft/io/matrix_market_info.hpp"
#include "weft/io/matrix_market_reader.hpp"
#include "weft/io/matrix_market_writer.hpp"
#include "weft/io/path.hpp"
#include "weft/sparse/compressed.hpp"
#include "weft/sparse/triplets.hpp"

namespace weft {
namespace detail::mtx {

template <class M>
concept VectorOrMatrix =
    (SparseMatrix<M> || (Dense<M> && (M::rank == 1 || M::rank == 2))) && Number<typename M::value_type>;

[[noreturn]] WEFT_COLD inline void fail_out_of_memory(const Path& path, const char* activity) {
  fail<OutOfMemory>({path.name(), ": out of memory while ", activity, " the file"});
}

}  // namespace detail::mtx

/// What a Matrix Market file declares. Reads only its beginning.
inline MatrixMarketInfo matrix_market_info(const detail::Path& path) try {
  return detail::mtx::Reader(path.name()).header();
} catch (const std::bad_alloc&) {
  detail::mtx::fail_out_of_memory(path, "reading");
}

/// Reads a Matrix Market file, plain or gzip, coordinate or array, as a sparse matrix, a `Matrix` or a `Vector`.
template <detail::mtx::VectorOrMatrix M>
M read_matrix_market(const detail::Path& path, typename M::backend_type backend = {},
                     typename M::distribution_type distribution = {}) try {
  using Value = typename M::value_type;
  detail::mtx::Reader reader(path.name());
  const std::int64_t rows = reader.header().rows, cols = reader.header().cols;
  if constexpr (detail::SparseMatrix<M>) {
    const auto entries = reader.triplets<Value, typename M::index_type>();
    return from_triplets<M>(rows, cols, entries.i, entries.j, entries.v, backend, distribution);
  } else {
    if (M::rank == 1 && rows != 1 && cols != 1) reader.refuse_shape("is not a vector, which is n x 1 or 1 x n");
    const std::vector<Value> values = reader.row_major<Value>();
    using Space = typename M::space_type;
    if constexpr (M::rank == 1) {
      return M(Space({rows * cols}, backend, distribution), std::span<const Value>(values));
    } else {
      return M(Space({rows, cols}, backend, distribution), std::span<const Value>(values));
    }
  }
} catch (const std::bad_alloc&) {
  detail::mtx::fail_out_of_memory(path, "reading");
}

/// Writes a sparse matrix as a coordinate file, and a dense matrix or a vector as an array file; through gzip if the
/// name ends in ".gz". Reading it back gives the same values. If this throws, an existing file is as it was.
template <detail::mtx::VectorOrMatrix M>
void write_matrix_market(const detail::Path& path, const M& matrix) try {
  const auto host = to_host(matrix);
  if constexpr (detail::SparseMatrix<M>) {
    detail::mtx::write_coordinate(path.name(), host.rows, host.cols, host.i, host.j, host.v);
  } else if constexpr (M::rank == 1) {
    detail::mtx::write_array(path.name(), matrix.size(), 1, host);
  } else {
    detail::mtx::write_array(path.name(), matrix.rows(), matrix.cols(), host);
  }
} catch (const std::bad_alloc&) {
  detail::mtx::fail_out_of_memory(path, "writing");
}

}  // namespace weft
