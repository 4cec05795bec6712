#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace weft_solve {

enum class Solver { cg, single_reduction_cg, minres, bicgstab, bicg, cgs, gmres, fgmres, lsqr };
enum class Preconditioner { none, jacobi, block_jacobi, chebyshev, ilu0, ic0, amg };
enum class Backend { serial, openmp, cuda };
enum class Precision { double_, single, mixed, refined };
enum class Partition { even, balanced };

/// The word that selects the value on the command line.
std::string_view name(Solver solver);
std::string_view name(Preconditioner preconditioner);
std::string_view name(Backend backend);
std::string_view name(Precision precision);

struct Options {
  std::string matrix;                  // empty for the built-in problem
  std::vector<std::int64_t> grid;      // of the built-in problem
  std::string rhs, output, spy, plot;  // empty if not given
  std::optional<Solver> solver;
  std::optional<Preconditioner> preconditioner;  // parse_options sets it
  Backend backend = Backend::openmp;
  Precision precision = Precision::double_;
  Partition partition = Partition::even;
  std::optional<double> rtol;
  std::optional<std::int64_t> max_iterations;
  std::optional<int> restart, block_size;
  bool solves = true;  // false if only a picture is asked for
  bool explain = false, help = false, version = false;
};

/// The command line is wrong, as opposed to a file or the machine.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

Options parse_options(std::span<char* const> words);

extern const std::string_view help_text;

}  // namespace weft_solve
