// A Matrix Market file, plain or gzip. Its length chooses the number type, so that any file serves as a seed.

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "memory_file.hpp"
#include "same_values.hpp"
#include "target.hpp"
#include "weft/backend/serial/serial.hpp"
#include "weft/io/matrix_market.hpp"

namespace {

using namespace fuzz;
namespace mtx = weft::detail::mtx;

template <class Value>
using Entries = mtx::Entries<Value, std::int64_t>;

template <class Value>
bool same_entries(const Entries<Value>& left, const Entries<Value>& right) {
  return left.i == right.i && left.j == right.j && same_values(left.v, right.v);
}

template <class Value>
Entries<Value> entries_in(const MemoryFile& file, std::size_t threads = 1, unsigned block_bytes = 8192) {
  return mtx::Reader(file.path(), threads, block_bytes).triplets<Value, std::int64_t>();
}

template <class Value>
void check_round_trip(const weft::MatrixMarketInfo& info, const Entries<Value>& entries) {
  std::string text = mtx::head_text<Value>(mtx::Format::coordinate, info.rows, info.cols, std::ssize(entries.v));
  mtx::print_coordinate([&](std::string_view lines) { text += lines; }, entries.i, entries.j, entries.v);
  require(same_entries(entries_in<Value>(MemoryFile(text)), entries), "what is written reads back");
}

/// A matrix needs memory for its shape however few its entries, so only small ones are built.
template <class Value>
void check_matrices(const MemoryFile& file, const weft::MatrixMarketInfo& info, const Entries<Value>& entries) {
  constexpr std::int64_t most = 1 << 12;
  if (std::max(info.rows, info.cols) <= most) {
    refusal_of([&] {
      const auto sparse = weft::read_matrix_market<weft::Csr<Value>>(file.path());
      require(sparse.rows() == info.rows && sparse.cols() == info.cols, "a sparse matrix has the declared shape");
      require(sparse.nnz() <= std::ssize(entries.v), "a sparse matrix has only entries of the file");
    });
  }
  if (info.cols == 0 || info.rows <= most / info.cols) {
    refusal_of([&] {
      const auto dense = weft::read_matrix_market<weft::Matrix<Value>>(file.path());
      require(dense.rows() == info.rows && dense.cols() == info.cols, "a dense matrix has the declared shape");
    });
  }
}

template <class Value, bool BuildsMatrices = false>
void try_as(std::string_view input) {
  const MemoryFile file(input);
  Entries<Value> whole, pieced;
  const std::string refusal = refusal_of([&] { whole = entries_in<Value>(file); });
  require(refusal.empty() || refusal.starts_with(file.path()), "a message names the file");

  // How much text zlib yields before it notices damage depends on the blocks.
  if (!input.starts_with("\x1f\x8b")) {
    const std::size_t threads = input.size() % 31 == 0 ? 3 : 1;  // seldom, since starting them is slow
    const auto block_bytes = static_cast<unsigned>(input.size() % 61 + 1);
    require(refusal_of([&] { pieced = entries_in<Value>(file, threads, block_bytes); }) == refusal,
            "blocks and threads do not change the message");
    require(same_entries(pieced, whole), "blocks and threads do not change the entries");
  }
  if (!refusal.empty()) return;

  const weft::MatrixMarketInfo info = weft::matrix_market_info(file.path());
  check_round_trip(info, whole);  // which also shows that all indices are within the shape
  if constexpr (BuildsMatrices) check_matrices(file, info, whole);
}

}  // namespace

void fuzz::try_input(std::string_view input) {
  constexpr void (*readers[])(std::string_view) = {try_as<double, true>, try_as<std::int32_t, true>,
                                                   try_as<std::complex<float>>, try_as<std::uint64_t>,
                                                   try_as<weft::float16>};
  readers[input.size() % std::size(readers)](input);
}
