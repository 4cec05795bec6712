// Usage: bench_read triplets|csr FILE. Reads a Matrix Market file once, and prints the seconds and the entries.

#include <chrono>
#include <cstdint>
#include <iostream>
#include <iterator>
#include <string_view>
#include <weft/io.hpp>
#include <weft/weft.hpp>

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "Usage: bench_read triplets|csr FILE\n";
    return 2;
  }
  const auto start = std::chrono::steady_clock::now();
  const auto report = [&](std::int64_t entries) {
    std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << ' ' << entries
              << '\n';
  };
  if (std::string_view(argv[1]) == "csr") {
    report(weft::read_matrix_market<weft::Csr<double, weft::OpenMP>>(argv[2]).nnz());
  } else {
    report(std::ssize(weft::detail::mtx::Reader(argv[2]).triplets<double, std::int32_t>().v));
  }
}
