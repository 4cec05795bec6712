#pragma once

// Public matrices and what SciPy computes for them, from the folder named by WEFT_TEST_DATA:
//
//   TEST_CASE("..." * test::needs_data()) {
//     for (const test::Reference& matrix : test::references("matrices")) ...
//   }

#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace test {

/// Empty when there is no data.
inline std::string data_folder() {
  const char* folder = std::getenv("WEFT_TEST_DATA");
  return folder ? folder : "";
}

/// Marks a test as skipped when there is no data.
inline doctest::skip needs_data() { return doctest::skip(data_folder().empty()); }

/// One row of a reference.tsv.
struct Reference {
  std::string file, path;
  std::string format, field, symmetry;  // as in the file's banner
  std::string kind;                     // spd, hpd, indefinite, general, graph or "-"
  std::int64_t rows = 0, cols = 0;
  std::int64_t entries = 0;                         // after symmetric expansion and summing of duplicates
  double frobenius = 0, norm_Ax = 0, norm_ATx = 0;  // with x = reference_x(n)
  std::optional<int> cg, bicgstab, gmres30;         // iterations with Jacobi, b = A * ones, x0 = 0, rtol 1e-8

  bool is_complex() const { return field == "complex"; }
};

/// The x of `norm_Ax` and `norm_ATx`.
template <class Value = double>
std::vector<Value> reference_x(std::int64_t n) {
  std::vector<Value> x;
  for (std::int64_t i = 0; i < n; ++i) x.push_back(Value(1 + static_cast<double>(i % 7) / 7));
  return x;
}

inline std::vector<std::string> split_at_tabs(const std::string& line) {
  std::vector<std::string> cells(1);
  for (char c : line) {
    if (c == '\t') {
      cells.emplace_back();
    } else {
      cells.back() += c;
    }
  }
  return cells;
}

/// The rows of `set`/reference.tsv, where `set` is "matrices" or "mm-format". Never empty.
inline std::vector<Reference> references(const std::string& set) {
  const std::string folder = data_folder() + "/" + set + "/";
  std::ifstream table(folder + "reference.tsv");
  std::string line;
  std::getline(table, line);
  const std::vector<std::string> columns = split_at_tabs(line);

  std::vector<Reference> rows;
  while (std::getline(table, line)) {
    const std::vector<std::string> cells = split_at_tabs(line);
    const auto cell = [&](const std::string& column) {
      for (std::size_t k = 0; k < columns.size(); ++k) {
        if (columns[k] == column) return cells.at(k);
      }
      throw std::runtime_error(folder + "reference.tsv has no column " + column);
    };
    const auto iterations = [&](const std::string& column) {
      return cell(column) == "-" ? std::optional<int>() : std::stoi(cell(column));
    };
    rows.push_back({.file = cell("file"),
                    .path = folder + cell("file"),
                    .format = cell("format"),
                    .field = cell("field"),
                    .symmetry = cell("symmetry"),
                    .kind = cell("kind"),
                    .rows = std::stoll(cell("rows")),
                    .cols = std::stoll(cell("cols")),
                    .entries = std::stoll(cell("entries")),
                    .frobenius = std::stod(cell("frobenius")),
                    .norm_Ax = std::stod(cell("norm_Ax")),
                    .norm_ATx = std::stod(cell("norm_ATx")),
                    .cg = iterations("cg"),
                    .bicgstab = iterations("bicgstab"),
                    .gmres30 = iterations("gmres30")});
  }
  if (rows.empty()) throw std::runtime_error("cannot read " + folder + "reference.tsv; check WEFT_TEST_DATA");
  return rows;
}

}  // namespace test
