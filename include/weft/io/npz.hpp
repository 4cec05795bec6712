#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <new>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/io/integer_sums.hpp"
#include "weft/io/npz_entries.hpp"
#include "weft/io/path.hpp"
#include "weft/io/team_file.hpp"
#include "weft/io/zip_writer.hpp"
#include "weft/sparse/host_arrays.hpp"

namespace weft {

struct NpzOptions {
  bool compressed = true;
};

namespace detail::npz {

/// Refuses a shape that `Index` cannot count however it is cut into `parts`.
template <class Index>
void check_shape(const std::string& name, const Head& head, int parts) {
  if ((std::max(head.rows, head.cols) - 1) / parts >= std::numeric_limits<Index>::max()) {
    fail({name, ": a ", head.rows, " x ", head.cols, " matrix is too large for ", 8 * sizeof(Index), "-bit indices",
          sizeof(Index) < 8 ? "; use Index = std::int64_t" : ""});
  }
}

/// Borrows the values.
template <Number Value>
zip::NewMember member(const char* key, const Value* values, std::initializer_list<std::int64_t> shape) {
  std::size_t bytes = sizeof(Value);
  for (const std::int64_t extent : shape) bytes *= static_cast<std::size_t>(extent);
  return {join({key, ".npy"}),
          npy::header_bytes(npy::dtype_of<Value>, shape),
          {reinterpret_cast<const char*>(values), bytes}};
}

template <Number Value>
zip::NewMember member(const char* key, const std::vector<Value>& values) {
  return member(key, values.data(), {std::ssize(values)});
}

template <Format F, Number Value, class Index>
void write_entries(OutputFile& file, Triplets<Value, Index>&& entries, const NpzOptions& options) {
  const std::int64_t shape[] = {entries.rows, entries.cols};
  const auto write = [&](std::string_view format, std::vector<zip::NewMember> members) {
    constexpr bool is_array = true;  // and not one of the matrix classes, which SciPy is retiring
    members.push_back({"format.npy", npy::header_bytes({'S', std::ssize(format)}, {}), format});
    members.push_back(member("shape", shape, {2}));
    members.push_back(member("_is_array", &is_array, {}));
    zip::write_archive(file, members, options.compressed);
  };
  if constexpr (F == Format::coo) {
    write("coo", {member("row", entries.i), member("col", entries.j), member("data", entries.v)});
  } else if constexpr (F == Format::dia) {
    const auto diagonals = padded_diagonals(entries);
    write("dia", {member("offsets", diagonals.offsets),
                  member("data", diagonals.data.data(), {std::ssize(diagonals.offsets), diagonals.cols})});
  } else {
    const auto arrays = compressed_arrays(std::move(entries), F == Format::csc);
    write(F == Format::csc ? "csc" : "csr",
          {member("indices", arrays.indices), member("indptr", arrays.offsets), member("data", arrays.values)});
  }
}

}  // namespace detail::npz

/// Reads what `scipy.sparse.save_npz` writes, in any of its formats, as any sparse `M`. Each rank keeps a part of it.
template <detail::SparseMatrix M>
M read_npz(const detail::Path& path, const typename M::backend_type& backend = {},
           const typename M::distribution_type& distribution = {}) try {
  using Index = typename M::index_type;
  constexpr bool is_spread = detail::Spread<typename M::distribution_type>;
  using Global = std::conditional_t<is_spread, std::int64_t, Index>;
  const std::string& name = path.name();
  const auto team = detail::team_for(distribution);
  const int rank = team ? team->rank() : 0, ranks = team ? team->size() : 1;

  const std::string subject = detail::join({"the contents of ", name});
  detail::Fingerprint contents{subject};
  Triplets<value_t<M>, Global> mine;
  const auto read_mine = [&] {
    const detail::zip::Archive archive(name);
    archive.add_to(contents);
    const detail::npz::Head head = detail::npz::read_head(archive);
    detail::npz::check_shape<Index>(name, head, ranks);
    mine =
        detail::npz::EntryReader<value_t<M>, Global>(archive, head, rank, ranks).read(M::format == detail::Format::dia);
  };
  detail::with_file(team.get(), name, "reading", read_mine, contents);
  detail::check_integer_sums(team.get(), mine, [&](std::int64_t i, std::int64_t j) {
    detail::fail({name, ": the sum of the entries at (", i, ", ", j, ") overflows the integer type"});
  });

  if constexpr (is_spread) {
    return M(detail::Access{}, detail::share_of_entries<typename M::precision_type, Index>(
                                   backend, detail::Frame(mine.rows, mine.cols, distribution), std::ssize(mine.v),
                                   mine.i.data(), mine.j.data(), detail::kernel_pointer(mine.v.data())));
  } else {
    return from_triplets<M>(mine.rows, mine.cols, mine.i, mine.j, mine.v, backend);
  }
} catch (const std::bad_alloc&) {
  detail::fail_out_of_memory(path.name(), "reading");
}

/// Writes a sparse matrix in its own format, for `scipy.sparse.load_npz`. If this throws, an existing file is as it
/// was. Rank 0 collects all entries, and writes.
template <detail::SparseMatrix M>
  requires detail::npy::Portable<value_t<M>>
void write_npz(const detail::Path& path, const M& matrix, const NpzOptions& options = {}) try {
  static_assert(
      detail::npy::is_numpy_type<value_t<M>> && !detail::Narrow<value_t<M>>,
      "weft: SciPy has no sparse matrices of these values; convert the matrix to float or std::complex<float> first");
  auto entries = to_host(matrix, 0);
  const auto team = detail::team_for(matrix.range().distribution());
  detail::write_on_first_rank(team.get(), path.name(), detail::Gzip::never, [&](detail::OutputFile& file) {
    detail::npz::write_entries<M::format>(file, std::move(entries), options);
  });
} catch (const std::bad_alloc&) {
  detail::fail_out_of_memory(path.name(), "writing");
}

}  // namespace weft
