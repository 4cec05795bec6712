// Printing results, and comparing them with reference values.
#pragma once

#include <cmath>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <string>

namespace example {

inline std::string nine_digits(double value) {
  std::ostringstream text;
  text << std::setprecision(9) << value;
  return text.str();
}

inline void print(const std::string& name, double value) { std::cout << name << ": " << nine_digits(value) << '\n'; }

/// Prints values, and remembers whether all were as expected.
class Checks {
 public:
  /// The default tolerance, which is relative, allows for a reference that is rounded to nine digits.
  void expect(const std::string& name, double value, double reference, double tolerance = 1e-8) {
    print(name, value);
    if (std::abs(value - reference) <= tolerance * std::abs(reference)) return;
    std::cout << "  MISMATCH: expected " << nine_digits(reference) << '\n';
    all_match_ = false;
  }

  /// Prints the verdict, and returns it as an exit status.
  int conclude() const {
    std::cout << (all_match_ ? "All values match the reference.\n" : "Some values differ from the reference.\n");
    return all_match_ ? 0 : 1;
  }

 private:
  bool all_match_ = true;
};

}  // namespace example
