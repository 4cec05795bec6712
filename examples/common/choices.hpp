// --precision and --backend, as template arguments.
#pragma once

#include <string>
#include <type_traits>

#include "arguments.hpp"
#include "platform.hpp"

namespace example {

/// A value of an option, and the type that it stands for.
template <class T>
struct Choice {
  const char* name;
};

/// Returns `body(std::type_identity<T>{})` for the choice that the option names. The first is the default.
template <class Body, class... Ts>
int with_choice(Arguments& arguments, const std::string& option, const Body& body, Choice<Ts>... choices) {
  const char* const names[] = {choices.name...};
  const std::string wanted = arguments.text(option).value_or(names[0]);
  int status = 0;
  if (((wanted == choices.name && (status = body(std::type_identity<Ts>{}), true)) || ...)) return status;
  std::string known;
  for (const char* name : names) known += (known.empty() ? "" : ", ") + std::string(name);
  throw UsageError(option + " must be one of " + known + ", not '" + wanted + "'");
}

/// Returns `body(std::type_identity<P>{}, std::type_identity<Backend>{})` for --precision and --backend. The backends
/// are `cuda`, if the example is compiled as CUDA, and `cpu`.
template <class Body, class... Ps>
int with_precision_and_backend(Arguments& arguments, const Body& body, Choice<Ps>... precisions) {
  const auto on_backend = [&](auto backend) {
    return with_choice(
        arguments, "--precision", [&](auto precision) { return body(precision, backend); }, precisions...);
  };
#ifdef __CUDACC__
  return with_choice(arguments, "--backend", on_backend, Choice<weft::Cuda>{"cuda"}, Choice<weft::OpenMP>{"cpu"});
#else
  return with_choice(arguments, "--backend", on_backend, Choice<weft::OpenMP>{"cpu"});
#endif
}

}  // namespace example
