// A .npy file. Its length chooses the number type, which the fuzzer can vary since bytes after the values are ignored.

#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "memory_file.hpp"
#include "same_values.hpp"
#include "target.hpp"
#include "weft/backend/serial/serial.hpp"
#include "weft/io/npy.hpp"

namespace {

using namespace fuzz;
namespace npy = weft::detail::npy;

/// Finds each value by its indices, without the reader's runs and windows.
template <class Value>
void check_values(std::string_view input, std::span<const Value> values) {
  const npy::Header header = npy::parse_header(input, "input");
  require(std::ssize(values) == header.count, "an array has the declared size");
  for (std::int64_t k = 0; k < header.count; ++k) {
    std::int64_t by_columns = 0, rest = k;
    for (std::size_t axis = header.shape.size(); axis-- > 0; rest /= header.shape[axis]) {
      by_columns = by_columns * header.shape[axis] + rest % header.shape[axis];
    }
    const std::int64_t position = header.fortran_order ? by_columns : k;
    Value value{};
    npy::decode(header.dtype, &input.at(header.data_offset + position * header.dtype.bytes), {position, 1, 0, 1},
                &value, "input");
    require(same_value(values[k], value), "each value is in its place");
  }
}

template <class Value>
void try_as(std::string_view input) {
  const MemoryFile file(input);
  std::optional<weft::Tensor<Value>> array;
  const std::string refusal = refusal_of([&] { array.emplace(weft::read_npy<weft::Tensor<Value>>(file.path())); });
  require(refusal.empty() || refusal.starts_with(file.path()), "a message names the file");
  if (!array) return;
  const std::span<const Value> values = array->local();
  check_values(input, values);

  std::string written = npy::header_bytes(npy::dtype_of<Value>, array->space().extents());
  if (!values.empty()) written.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  // Widening can take an array without entries past the limit on the bytes of a shape.
  const std::string second_refusal = refusal_of([&] {
    auto again = weft::read_npy<weft::Tensor<Value>>(MemoryFile(written).path());
    require(again.space().extents() == array->space().extents(), "the shape reads back");
    require(same_values<std::span<const Value>>(again.local(), values), "the values read back");
  });
  require(second_refusal.empty() || values.empty(), "what is written can be read");
}

}  // namespace

void fuzz::try_input(std::string_view input) {
  constexpr void (*readers[])(std::string_view) = {
      try_as<double>,      try_as<std::complex<float>>, try_as<std::int64_t>, try_as<std::uint64_t>,
      try_as<std::int8_t>, try_as<weft::float16>,       try_as<bool>};
  readers[input.size() % std::size(readers)](input);
}
