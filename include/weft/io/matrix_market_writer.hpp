#pragma once

// Triplets or dense values in host memory as a Matrix Market file.

#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "weft/core/error.hpp"
#include "weft/io/matrix_market_entries.hpp"
#include "weft/io/output_file.hpp"
#include "weft/io/pipeline.hpp"

namespace weft::detail::mtx {

inline constexpr std::size_t longest_number = 48;  // with room for a 128-bit long double

/// Prints the shortest text that reads back as `value`, and then `separator`. Returns the end.
template <Number Value>
char* print(char* text, Value value, char separator) {
  if constexpr (ComplexNumber<Value>) {
    return print(print(text, value.real(), ' '), value.imag(), separator);
  } else {
    text = std::to_chars(text, text + longest_number - 1, value).ptr;
    *text = separator;
    return text + 1;
  }
}

/// `char* print_entry(char* text, std::size_t k)` prints the k-th line of the body, on any thread.
template <std::invocable<char*, std::size_t> PrintEntry>
class BodyPrinter final : Pipeline {
 public:
  BodyPrinter(OutputFile& file, std::size_t entries, PrintEntry print_entry)
      : file_(file), entries_(entries), print_entry_(print_entry) {}

  using Pipeline::run;

 private:
  static constexpr std::size_t block_entries = 8192;

  struct Block {
    std::size_t first = 0, last = 0, bytes = 0;
    std::string buffer;
  };

  bool take(std::size_t thread) override {
    Block& block = blocks_[thread];
    block.first = next_;
    block.last = next_ = entries_ - next_ > block_entries ? next_ + block_entries : entries_;
    return block.first != block.last;
  }

  void process(std::size_t thread) override {
    Block& block = blocks_[thread];
    block.buffer.resize((block.last - block.first) * 4 * longest_number);
    char* text = block.buffer.data();
    for (std::size_t k = block.first; k < block.last; ++k) text = print_entry_(text, k);
    block.bytes = static_cast<std::size_t>(text - block.buffer.data());
  }

  void deliver(std::size_t thread) override { file_.write({blocks_[thread].buffer.data(), blocks_[thread].bytes}); }

  OutputFile& file_;
  std::size_t entries_, next_ = 0;
  PrintEntry print_entry_;
  std::array<Block, max_threads> blocks_;
};

template <Number Value, std::invocable<char*, std::size_t> PrintEntry>
void write_file(const std::string& name, Format format, std::int64_t rows, std::int64_t cols, std::size_t entries,
                PrintEntry print_entry) {
  const Field field = ComplexNumber<Value> ? Field::complex : std::integral<Value> ? Field::integer : Field::real;
  OutputFile file(name);
  file.write(join({"%%MatrixMarket matrix ", name_of(format), " ", name_of(field), " general\n", rows, " ", cols}));
  if (format == Format::coordinate) file.write(join({" ", entries}));
  file.write("\n");
  BodyPrinter<PrintEntry>(file, entries, print_entry).run(Pipeline::threads_for(static_cast<std::int64_t>(entries)));
  file.commit();
}

/// From 0-based triplets.
template <Number Value, std::integral Index>
void write_coordinate(const std::string& name, std::int64_t rows, std::int64_t cols, const std::vector<Index>& i,
                      const std::vector<Index>& j, const std::vector<Value>& v) {
  write_file<Value>(name, Format::coordinate, rows, cols, v.size(), [&](char* text, std::size_t k) {
    text = print(text, static_cast<std::uint64_t>(i[k]) + 1, ' ');
    text = print(text, static_cast<std::uint64_t>(j[k]) + 1, ' ');
    return print(text, v[k], '\n');
  });
}

template <Number Value>
void write_array(const std::string& name, std::int64_t rows, std::int64_t cols, const std::vector<Value>& row_major) {
  const auto height = static_cast<std::size_t>(rows), width = static_cast<std::size_t>(cols);
  write_file<Value>(name, Format::array, rows, cols, row_major.size(), [&](char* text, std::size_t k) {
    return print(text, row_major[k % height * width + k / height], '\n');  // the file goes by columns
  });
}

}  // namespace weft::detail::mtx
