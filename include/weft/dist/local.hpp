#pragma once

namespace weft {

/// The distribution policy of one process, which holds all entries.
struct Local {
  friend bool operator==(Local, Local) = default;
};

/// Starts and ends what the distribution `D` needs.
template <class D = Local>
class Environment;

template <>
class Environment<Local> {
 public:
  Environment() = default;
  Environment(int /*argc*/, char** /*argv*/) {}
  Environment(const Environment&) = delete;
  Environment& operator=(const Environment&) = delete;

  int rank() const { return 0; }
  int size() const { return 1; }
};

}  // namespace weft
