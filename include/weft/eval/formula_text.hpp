#pragma once

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "weft/eval/lower.hpp"

namespace weft::detail {

/// Writes steps as formulas. Operands are numbered as they appear: arrays v1, scalars s1 and sparse matrices A1.
class FormulaText {
 public:
  template <class Step>
  std::string of(const Step& step) {
    if constexpr (Step::kind == StepKind::call) {
      const std::string input = leaf(step.term).text;
      return name(arrays_, "v", step.destination.data) + " = apply(" + input + ")";
    } else {
      const std::string formula = text_of(step.term).text;
      if constexpr (Step::kind == StepKind::store) {
        return name(arrays_, "v", step.destination.data) + " = " + formula;
      } else if constexpr (Step::kind == StepKind::reduce) {
        return name(scalars_, "s", step.result) + " = " + Step::fold_type::name + "(" + formula + ")";
      } else {
        return name(scalars_, "s", step.result) + " = " + formula;
      }
    }
  }

  /// A line about each sparse matrix seen so far.
  const std::string& legend() const { return legend_; }

 private:
  enum Binding { comparison, sum, product, atom };
  struct Text {
    std::string text;
    Binding binding = atom;
  };

  template <class Term>
  Text leaf([[maybe_unused]] const Term& term) {
    if constexpr (is_constant<Term>) {
      if constexpr (Complex<typename Term::type>) {
        return {"(" + number(term.value.real()) + ", " + number(term.value.imag()) + ")"};
      } else {
        return {number(term.value)};
      }
    } else if constexpr (Term::usage.positions > 0) {
      return {"iota"};
    } else if constexpr (Term::usage.reads_scalar) {
      return {name(scalars_, "s", term.data)};
    } else if constexpr (ProductTerm<Term>) {
      const std::size_t known = matrices_.size();
      const std::string matrix = name(matrices_, "A", term.matrix.offsets);
      if (matrices_.size() > known) {
        legend_ += join({"  ", matrix, ": ", term.matrix.rows, " x ", term.matrix.cols, ", ", term.summary.entries,
                         " entries, ", term.summary.layout, "\n"});
      }
      return {matrix + " * " + leaf(term.x).text, product};
    } else if constexpr (is_load<Term>) {
      return {name(arrays_, "v", term.data)};
    } else if constexpr (is_strided<Term>) {
      return {"strided(" + name(arrays_, "v", term.data) + ")"};
    } else {
      return {"transpose(" + name(arrays_, "v", term.data) + ")"};
    }
  }

  // Not `fold`, which nvcc also compiles for the device, where there are no strings.
  template <class Term>
  Text text_of(const Term& term) {
    if constexpr (Branch<Term>) {
      return call(name_of<decltype(term.op)>(), texts_of(term.args));
    } else {
      return leaf(term);
    }
  }

  template <std::size_t... I, class... Args>
  std::vector<Text> texts_of(const IndexedTuple<std::index_sequence<I...>, Args...>& args) {
    return {text_of(at<I>(args))...};
  }

  static Text call(std::string_view function, const std::vector<Text>& args) {
    const auto bound = [](const Text& arg, int binding) {
      return arg.binding < binding ? "(" + arg.text + ")" : arg.text;
    };
    if (function.empty() || std::isalpha(static_cast<unsigned char>(function[0])) != 0) {
      std::string list;
      for (const Text& arg : args) list += (list.empty() ? "" : ", ") + arg.text;
      return {join({function, "(", list, ")"})};
    }
    if (args.size() == 1) return {join({function, bound(args[0], atom)})};
    const Binding binding = function == "*" || function == "/"   ? product
                            : function == "+" || function == "-" ? sum
                                                                 : comparison;
    return {join({bound(args[0], binding), " ", function, " ", bound(args[1], binding + 1)}), binding};
  }

  template <class T>
  static std::string number(T value) {
    char text[32];
    std::snprintf(text, sizeof text, "%g", static_cast<double>(value));
    return text;
  }

  static std::string name(std::vector<const void*>& known, const char* prefix, const void* address) {
    const auto index = std::find(known.begin(), known.end(), address) - known.begin();
    if (index == std::ssize(known)) known.push_back(address);
    return join({prefix, index + 1});
  }

  std::vector<const void*> arrays_, scalars_, matrices_;
  std::string legend_;
};

}  // namespace weft::detail
