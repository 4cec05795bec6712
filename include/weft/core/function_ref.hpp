#pragma once

#include <memory>

namespace weft::detail {

/// A borrowed callable. It lets the code around a loop be compiled once, not once for each formula.
template <class... Args>
class FunctionRef {
 public:
  template <class F>
  FunctionRef(const F& f)
      : object_(std::addressof(f)),
        call_([](const void* object, Args... args) { (*static_cast<const F*>(object))(args...); }) {}

  void operator()(Args... args) const { call_(object_, args...); }

 private:
  const void* object_;
  void (*call_)(const void*, Args...);
};

}  // namespace weft::detail
