#include "options.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <system_error>

namespace weft_solve {

const std::string_view help_text = R"(Usage: weft-solve [OPTION...] MATRIX
       weft-solve [OPTION...] --laplacian GRID

Solves A x = b from x = 0. Files are Matrix Market, real or complex, plain or gzip.

Problem:
  MATRIX              the file that holds A
  --laplacian GRID    A is the Laplacian on a grid such as 1000, 512x512 or 64x64x64
  --rhs FILE          the file that holds b (default: A times a vector of ones)
  --output FILE       write x here, compressed if the name ends in .gz

Method:
  --solver NAME       cg, single-reduction-cg, minres, bicgstab, bicg, cgs, gmres, fgmres,
                      or lsqr for least squares (default: cg if A is declared real
                      symmetric or Hermitian, else gmres)
  --precond NAME      none, jacobi, block-jacobi, chebyshev, ilu0, ic0 or amg
                      (default: jacobi, but none for lsqr)
  --block-size N      of block-jacobi (default: 4), or the unknowns of a node for amg
  --rtol NUMBER       stop at |b - A x| <= NUMBER |b| (default: about 1e-8; 3e-4 in single)
  --max-iterations N  give up after N iterations
  --restart N         restart gmres or fgmres every N iterations (default: 30)

Machine:
  --backend NAME      serial, openmp (default) or cuda
  --precision NAME    double (default); single; mixed: A in single, the rest in double; or
                      refined: solves in single, repeated to the accuracy of double
  --partition NAME    under mpirun, give each rank as many rows (even, the default) or as
                      many entries of the file (balanced)

Other:
  --spy FILE.svg      draw the pattern of A, which may be rectangular; solve too only if
                      --rhs, --output, --plot, --explain or an option of the method is given
  --plot FILE.svg     draw the residual of each iteration
  --explain           also show the passes over memory, the layout of A and the levels of amg
  -h, --help          show this text
  --version           show the version

Exit status: 0 converged or only drawn, 1 not converged, 2 wrong command line, 3 other error.
)";

namespace {

// In the order of the enumerations.
constexpr std::array solver_names{"cg",  "single-reduction-cg", "minres", "bicgstab", "bicg", "cgs", "gmres", "fgmres",
                                  "lsqr"};
constexpr std::array preconditioner_names{"none", "jacobi", "block-jacobi", "chebyshev", "ilu0", "ic0", "amg"};
constexpr std::array backend_names{"serial", "openmp", "cuda"};
constexpr std::array precision_names{"double", "single", "mixed", "refined"};
constexpr std::array partition_names{"even", "balanced"};

/// Walks the command line. An option's value follows it after a space or an equals sign.
class Arguments {
 public:
  explicit Arguments(std::span<char* const> arguments) : rest_(arguments) {}

  bool empty() const { return rest_.empty(); }

  std::string next() {
    word_ = take();
    const std::size_t equals = word_.starts_with("--") ? word_.find('=') : std::string::npos;
    if (equals != std::string::npos) {
      attached_ = word_.substr(equals + 1);
      word_.resize(equals);
    }
    return word_;
  }

  std::string value() {
    if (attached_) {
      value_ = *attached_;
    } else {
      value_ = empty() || std::string_view(rest_.front()).starts_with("--") ? "" : take();
    }
    attached_.reset();
    if (value_.empty()) throw UsageError(word_ + " needs a value");
    return value_;
  }

  bool flag() const {
    if (attached_) throw UsageError(word_ + " takes no value");
    return true;
  }

  [[noreturn]] void reject(const std::string& expected) const {
    throw UsageError(word_ + " must be " + expected + ", not '" + value_ + "'");
  }

 private:
  const char* take() {
    const char* word = rest_.front();
    rest_ = rest_.subspan(1);
    return word;
  }

  std::span<char* const> rest_;
  std::string word_, value_;
  std::optional<std::string> attached_;
};

template <class Number>
bool parse(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

template <class Enumeration, std::size_t count>
Enumeration choice(Arguments& arguments, const std::array<const char*, count>& names) {
  const std::string value = arguments.value();
  std::string expected;
  for (std::size_t k = 0; k < count; ++k) {
    if (value == names[k]) return static_cast<Enumeration>(k);
    if (k > 0) expected += k + 1 < count ? ", " : " or ";
    expected += names[k];
  }
  arguments.reject(expected);
}

template <class Number>
Number at_least(Number least, Arguments& arguments, const std::string& expected) {
  Number number{};
  if (!parse(arguments.value(), number) || !std::isfinite(number) || number < least) arguments.reject(expected);
  return number;
}

std::vector<std::int64_t> grid(Arguments& arguments) {
  const std::string value = arguments.value();
  std::vector<std::int64_t> extents;
  for (std::size_t first = 0; first <= value.size();) {
    const std::size_t last = std::min(value.find('x', first), value.size());
    std::int64_t extent = 0;
    if (!parse(value.substr(first, last - first), extent) || extent < 1 || extents.size() == 3) {
      arguments.reject("one to three positive sizes, as in 64x64x64");
    }
    extents.push_back(extent);
    first = last + 1;
  }
  return extents;
}

bool is_about_solving(const std::string& option) {
  constexpr std::array options{"--rhs",  "--output",         "--explain", "--solver",     "--precond",
                               "--rtol", "--max-iterations", "--restart", "--block-size", "--plot"};
  return std::find(options.begin(), options.end(), option) != options.end();
}

void apply(const std::string& option, Arguments& arguments, Options& options) {
  if (option == "--laplacian") {
    options.grid = grid(arguments);
  } else if (option == "--rhs") {
    options.rhs = arguments.value();
  } else if (option == "--output") {
    options.output = arguments.value();
  } else if (option == "--spy") {
    options.spy = arguments.value();
  } else if (option == "--plot") {
    options.plot = arguments.value();
  } else if (option == "--block-size") {
    options.block_size = at_least(1, arguments, "a whole number of at least 1");
  } else if (option == "--solver") {
    options.solver = choice<Solver>(arguments, solver_names);
  } else if (option == "--precond") {
    options.preconditioner = choice<Preconditioner>(arguments, preconditioner_names);
  } else if (option == "--backend") {
    options.backend = choice<Backend>(arguments, backend_names);
  } else if (option == "--precision") {
    options.precision = choice<Precision>(arguments, precision_names);
  } else if (option == "--partition") {
    options.partition = choice<Partition>(arguments, partition_names);
  } else if (option == "--rtol") {
    options.rtol = at_least(0.0, arguments, "a number of at least 0");
  } else if (option == "--max-iterations") {
    options.max_iterations = at_least<std::int64_t>(0, arguments, "a whole number of at least 0");
  } else if (option == "--restart") {
    options.restart = at_least(1, arguments, "a whole number of at least 1");
  } else if (option == "--explain") {
    options.explain = arguments.flag();
  } else if (option == "--help" || option == "-h") {
    options.help = arguments.flag();
  } else if (option == "--version") {
    options.version = arguments.flag();
  } else {
    throw UsageError("unknown option " + option);
  }
}

/// Fills in what one option implies for another, and refuses what does not go together.
void reconcile(Options& options) {
  if (options.restart && !options.solver) options.solver = Solver::gmres;
  if (options.restart && options.solver != Solver::gmres && options.solver != Solver::fgmres) {
    throw UsageError("--restart is only for gmres and fgmres");
  }
  const bool is_lsqr = options.solver == Solver::lsqr;
  if (!options.preconditioner) options.preconditioner = is_lsqr ? Preconditioner::none : Preconditioner::jacobi;
  const bool is_amg = options.preconditioner == Preconditioner::amg;
  if (options.block_size && !is_amg && options.preconditioner != Preconditioner::block_jacobi) {
    throw UsageError("--block-size is only for block-jacobi and amg");
  }
  if (is_amg && (is_lsqr || options.solver == Solver::bicg)) {
    throw UsageError("bicg and lsqr need the adjoint of the preconditioner, which amg does not have");
  }
  if (is_lsqr && options.precision == Precision::refined) throw UsageError("--precision refined is not for lsqr");
}

}  // namespace

std::string_view name(Solver solver) { return solver_names[static_cast<std::size_t>(solver)]; }
std::string_view name(Preconditioner preconditioner) {
  return preconditioner_names[static_cast<std::size_t>(preconditioner)];
}
std::string_view name(Backend backend) { return backend_names[static_cast<std::size_t>(backend)]; }
std::string_view name(Precision precision) { return precision_names[static_cast<std::size_t>(precision)]; }

Options parse_options(std::span<char* const> words) {
  Options options;
  bool asks_to_solve = false;
  for (Arguments arguments(words); !arguments.empty();) {
    const std::string word = arguments.next();
    if (word.starts_with('-')) {
      apply(word, arguments, options);
      asks_to_solve |= is_about_solving(word);
    } else if (options.matrix.empty()) {
      options.matrix = word;
    } else {
      throw UsageError("'" + word + "' is a second matrix; a right-hand side goes after --rhs");
    }
  }
  if (options.help || options.version) return options;

  if (options.matrix.empty() == options.grid.empty()) throw UsageError("give either a matrix file or --laplacian");
  options.solves = options.spy.empty() || asks_to_solve;
  reconcile(options);
  return options;
}

}  // namespace weft_solve
