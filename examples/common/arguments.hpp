// The command line of an example.
#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "number.hpp"

namespace example {

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Each question removes its words. Ask for the options, then for the file, and then call finish.
class Arguments {
 public:
  Arguments(int argc, char** argv) : words_(argv + 1, argv + argc) {}

  bool empty() const { return words_.empty(); }

  bool flag(const std::string& name) { return std::erase(words_, name) > 0; }

  /// The value of `name VALUE` or `name=VALUE`.
  template <class Number>
  std::optional<Number> number(const std::string& name, Number least,
                               Number most = std::numeric_limits<Number>::max()) {
    const std::optional<std::string> given = text(name);
    if (!given) return std::nullopt;
    const std::optional<Number> value = to_number<Number>(*given);
    if (value && least <= *value && *value <= most) return value;

    std::ostringstream message;
    message << name << " must be a " << (std::is_integral_v<Number> ? "whole " : "") << "number of at least " << least;
    if (most < std::numeric_limits<Number>::max()) message << " and at most " << most;
    throw UsageError(message.str() + ", not '" + *given + "'");
  }

  std::optional<std::string> text(const std::string& name) {
    std::optional<std::string> value = take_value(name);
    if (value && take_value(name)) throw UsageError(name + " is given twice");
    return value;
  }

  std::optional<std::string> file() {
    if (empty() || words_.front().starts_with('-')) return std::nullopt;
    return take(words_.begin());
  }

  void finish() const {
    if (!empty()) throw UsageError("unexpected argument '" + words_.front() + "'");
  }

 private:
  std::string take(std::vector<std::string>::iterator position) {
    std::string word = *position;
    words_.erase(position);
    return word;
  }

  std::optional<std::string> take_value(const std::string& name) {
    const auto option = std::find_if(words_.begin(), words_.end(), [&](const std::string& word) {
      return word == name || word.starts_with(name + '=');
    });
    if (option == words_.end()) return std::nullopt;
    if (*option != name) return take(option).substr(name.size() + 1);
    if (option + 1 == words_.end()) throw UsageError(name + " needs a value");
    return take(words_.erase(option));
  }

  std::vector<std::string> words_;
};

}  // namespace example
