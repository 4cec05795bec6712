#pragma once

// Triplets or dense values in host memory as a Matrix Market file.

#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "weft/core/error.hpp"
#include "weft/core/function_ref.hpp"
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
  } else if constexpr (Narrow<Value>) {
    return print(text, static_cast<float>(value), separator);
  } else {
    text = std::to_chars(text, text + longest_number - 1, value).ptr;
    *text = separator;
    return text + 1;
  }
}

/// Takes text, in its order.
using Sink = FunctionRef<std::string_view>;

/// `char* print_entry(char* text, std::size_t k)` prints the k-th line of the body, on any thread.
template <std::invocable<char*, std::size_t> PrintEntry>
class BodyPrinter final : Pipeline {
 public:
  BodyPrinter(Sink sink, std::size_t entries, PrintEntry print_entry)
      : sink_(sink), entries_(entries), print_entry_(print_entry) {}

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

  void deliver(std::size_t thread) override { sink_({blocks_[thread].buffer.data(), blocks_[thread].bytes}); }

  Sink sink_;
  std::size_t entries_, next_ = 0;
  PrintEntry print_entry_;
  std::array<Block, max_threads> blocks_;
};

/// The banner and the size line.
template <Number Value>
std::string head_text(Format format, std::int64_t rows, std::int64_t cols, std::int64_t entries) {
  const Field field = ComplexNumber<Value> ? Field::complex : std::integral<Value> ? Field::integer : Field::real;
  return join({"%%MatrixMarket matrix ", name_of(format), " ", name_of(field), " general\n", rows, " ", cols,
               format == Format::coordinate ? join({" ", entries}) : "", "\n"});
}

/// From 0-based triplets. As many as `ranks` may be printing on this machine.
template <Number Value, std::integral Index>
void print_coordinate(Sink sink, const std::vector<Index>& i, const std::vector<Index>& j, const std::vector<Value>& v,
                      int ranks = 1) {
  BodyPrinter(sink, v.size(), [&](char* text, std::size_t k) {
    text = print(text, static_cast<std::uint64_t>(i[k]) + 1, ' ');
    text = print(text, static_cast<std::uint64_t>(j[k]) + 1, ' ');
    return print(text, v[k], '\n');
  }).run(Pipeline::threads_for(std::ssize(v), ranks));
}

template <Number Value>
void print_array(Sink sink, std::int64_t rows, std::int64_t cols, const std::vector<Value>& row_major, int ranks = 1) {
  const auto height = static_cast<std::size_t>(rows), width = static_cast<std::size_t>(cols);
  BodyPrinter(sink, row_major.size(), [&](char* text, std::size_t k) {
    return print(text, row_major[k % height * width + k / height], '\n');  // the file goes by columns
  }).run(Pipeline::threads_for(std::ssize(row_major), ranks));
}

inline void write_file(const std::string& name, std::string_view head, FunctionRef<Sink> print_body) {
  OutputFile file(name);
  file.write(head);
  print_body([&](std::string_view text) { file.write(text); });
  file.commit();
}

template <Number Value, std::integral Index>
void write_coordinate(const std::string& name, std::int64_t rows, std::int64_t cols, const std::vector<Index>& i,
                      const std::vector<Index>& j, const std::vector<Value>& v) {
  write_file(name, head_text<Value>(Format::coordinate, rows, cols, std::ssize(v)),
             [&](Sink sink) { print_coordinate(sink, i, j, v); });
}

template <Number Value>
void write_array(const std::string& name, std::int64_t rows, std::int64_t cols, const std::vector<Value>& row_major) {
  write_file(name, head_text<Value>(Format::array, rows, cols, std::ssize(row_major)),
             [&](Sink sink) { print_array(sink, rows, cols, row_major); });
}

}  // namespace weft::detail::mtx
