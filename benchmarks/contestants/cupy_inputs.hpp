#pragma once

#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>

#include "harness/operation_trial.hpp"

namespace bench {

/// Holds CuPy's place in the suite, so that one filter selects for all contestants. It measures nothing: it saves the
/// matrix as raw arrays, for cupy_sparse.py to time once this program has given back the GPU's memory.
class CupyInputs {
 public:
  CupyInputs(const HostCsr& matrix, const std::string& stem) {
    save(matrix.offsets, stem + ".offsets");
    save(matrix.columns, stem + ".columns");
    save(matrix.values, stem + ".values");
  }

  static double measure(benchmark::UserCounters&) { return 1; }

 private:
  template <class T>
  static void save(const HostArray<T>& array, const std::string& path) {
    if (std::filesystem::exists(path) && std::filesystem::file_size(path) == array.bytes()) return;
    std::ofstream file(path, std::ios::binary);
    file.write(reinterpret_cast<const char*>(array.data()), static_cast<std::streamsize>(array.bytes()));
    file.close();
    if (!file) throw std::runtime_error("cannot write " + path);
  }
};

inline void add_cupy_inputs(const OperationRow& row, const std::string& folder) {
  if (row.operation == Operation::spmv || row.operation == Operation::refresh) return;
  row.suite.add<CupyInputs>(row.matrix, entry_name(row.operation, "CuPy"), folder + "/" + row.matrix.name);
}

}  // namespace bench
