// A contraction in weft: its inputs, its time and the checks of its result. torch_einsum.py mirrors this.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <iomanip>
#include <iostream>
#include <regex>
#include <sstream>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>
#include <weft/weft.hpp>

#include "../../examples/common/portable_random.hpp"
#include "../harness/stopwatch.hpp"
#include "contractions.hpp"

namespace bench {

/// A line of JSON.
class Row {
 public:
  Row& add(const char* key, double number) {
    if (std::isfinite(number)) return add_text(key, (std::ostringstream() << std::setprecision(17) << number).str());
    return add_text(key, "NaN");
  }
  Row& add(const char* key, const std::string& text) {
    return add_text(key,
                    std::regex_replace((std::ostringstream() << std::quoted(text)).str(), std::regex("\n"), "\\n"));
  }
  void print() const { std::cout << '{' << fields_ << "}\n" << std::flush; }

 private:
  Row& add_text(const char* key, const std::string& value) {
    fields_ += (fields_.empty() ? "\"" : ", \"") + std::string(key) + "\": " + value;
    return *this;
  }

  std::string fields_;
};

/// Prints what `measure` adds, or its error.
inline void print_row(const std::string& name, const std::function<void(Row&)>& measure) {
  Row row;
  try {
    measure(row.add("name", name));
  } catch (const std::exception& error) {
    row.add("error", error.what());
  }
  row.print();
}

struct Options {
  std::string file;
  int repetitions;
  std::regex filter;

  static Options of(int argc, char** argv) {
    if (argc != 4) throw std::runtime_error("the arguments are FILE REPETITIONS REGEX; benchmarks/run gives them");
    return {argv[1], std::max(std::stoi(argv[2]), 1), std::regex(argv[3])};
  }
  bool selects(const std::string& name) const { return std::regex_search(name, filter); }
};

/// For each kind of work the median of batches of calls, which take turns.
template <class B>
std::vector<double> seconds_per_call(const std::vector<std::function<void()>>& works, int repetitions) {
  const auto batch = [](const std::function<void()>& work, int calls) {
    B{}.wait();
    return seconds_of([&] {
             for (int call = 0; call < calls; ++call) work();
             B{}.wait();
           }) /
           calls;
  };
  for (const auto& work : works) work();
  const int calls = std::clamp(static_cast<int>(0.03 / batch(works.front(), 1)), 1, 1000);
  std::vector<std::vector<double>> samples(works.size());
  for (int round = 0; round < repetitions; ++round) {
    for (std::size_t k = 0; k < works.size(); ++k) samples[k].push_back(batch(works[k], calls));
  }
  std::vector<double> medians;
  for (std::vector<double>& each : samples) {
    std::ranges::sort(each);
    medians.push_back((each[each.size() / 2] + each[(each.size() - 1) / 2]) / 2);
  }
  return medians;
}

/// An entry of the result by the definition, in double. Operand k is drawn from stream k + 1.
inline std::complex<double> plain_entry(const Contraction& contraction, std::int64_t position, bool is_complex) {
  const std::vector<std::string> terms = contraction.operands();
  const std::string summed = contraction.summed();
  std::vector<std::int64_t> offsets, strides;
  for (const std::string& term : terms) offsets.push_back(contraction.offset(term, contraction.result(), position));
  for (const char label : summed) {
    for (const std::string& term : terms) strides.push_back(contraction.stride(term, label));
  }
  const std::vector<std::int64_t> extents = contraction.shape(summed);

  const auto sum_from = [&](const auto& self, std::size_t level) -> std::complex<double> {
    if (level == summed.size()) {
      std::complex<double> product = 1;
      for (std::size_t k = 0; k < terms.size(); ++k) {
        const auto part = [&](std::int64_t at) { return example::PortableUniform{k + 1}(at)-0.5; };
        product *= is_complex ? std::complex(part(2 * offsets[k]), part(2 * offsets[k] + 1)) : part(offsets[k]);
      }
      return product;
    }
    const auto advance = [&](std::int64_t steps) {
      for (std::size_t k = 0; k < terms.size(); ++k) offsets[k] += steps * strides[level * terms.size() + k];
    };
    std::complex<double> sum = 0;
    for (std::int64_t index = 0; index < extents[level]; ++index, advance(1)) sum += self(self, level + 1);
    advance(-extents[level]);
    return sum;
  };
  return sum_from(sum_from, 0);
}

template <class P, class B>
struct Trial {
  using Tensor = weft::Tensor<P, B>;
  using Plan = weft::EinsumPlan<P, B, weft::Local>;
  using Real = weft::real_t<Tensor>;
  static constexpr int parts = std::is_floating_point_v<P> ? 1 : 2;

  const Contraction& contraction;
  std::vector<Tensor> operands;
  Tensor result;

  explicit Trial(const Contraction& wanted) : contraction(wanted), result(zeros(wanted.result())) {
    for (const std::string& term : contraction.operands()) {
      auto values = parts_of(operands.emplace_back(zeros(term)));
      values = weft::cast<Real>(example::portable_uniform(operands.size(), values.size()) - 0.5);
    }
  }

  void run() { result = weft::einsum(contraction.equation, operands); }

  template <class... PlanOptions>
  Plan plan(const PlanOptions&... options) const {
    std::vector<weft::Space<weft::dynamic, B, weft::Local>> spaces;
    for (const Tensor& operand : operands) spaces.push_back(operand.space());
    return Plan(contraction.equation, spaces, options...);
  }

  void describe(const Plan& plan, Row& row) const {
    row.add("precision", contraction.precision).add("flops", plan.flops());
    row.add("workspace", static_cast<double>(plan.workspace())).add("slices", static_cast<double>(plan.slices()));
    row.add("plan", (std::ostringstream() << plan).str());
  }

  /// The probe is a sum with random weights, so a value that is wrong or misplaced moves it.
  void add_fingerprint(Row& row) {
    const auto values = parts_of(result);
    row.add("norm", norm(weft::cast<double>(values)).value());
    row.add("probe", dot(weft::cast<double>(values), example::portable_uniform(0, values.size()) - 0.5).value());
  }

  /// The largest error of some entries, the last among them, over the root mean square of all.
  double spot_error(int count) {
    const auto values = parts_of(result);
    const double typical = norm(weft::cast<double>(values)).value() / std::sqrt(static_cast<double>(result.size()));
    double largest = 0;
    for (int k = 0; k < count; ++k) {
      const double share = k == 0 ? 1 : example::PortableUniform{99}(k);
      const auto position = static_cast<std::int64_t>(share * static_cast<double>(result.size() - 1));
      const std::vector<Real> entry = to_host(values.slice(parts * position, parts * (position + 1)));
      const std::complex<double> found(entry[0], parts == 2 ? entry.back() : 0);
      const double error = std::abs(found - plain_entry(contraction, position, parts == 2)) / typical;
      if (std::isnan(error)) return error;
      largest = std::max(largest, error);
    }
    return largest;
  }

  Tensor zeros(const std::string& term) const { return Tensor(weft::Extents<weft::dynamic>(contraction.shape(term))); }

  static auto parts_of(Tensor& tensor) {
    return weft::view<weft::Vector<Real, B>>(reinterpret_cast<Real*>(tensor.local().data()), {parts * tensor.size()});
  }
};

/// Calls `body` with a `Trial` of the contraction's precision.
template <class B, class Body>
void with_trial(const Contraction& contraction, const Body& body) {
  const auto run_if = [&]<class P>(const char* name, std::type_identity<P>) {
    if (contraction.precision != name) return false;
    Trial<P, B> trial(contraction);
    body(trial);
    return true;
  };
  if (!run_if("fp32", std::type_identity<float>{}) && !run_if("fp64", std::type_identity<double>{}) &&
      !run_if("complex-fp32", std::type_identity<std::complex<float>>{}) &&
      !run_if("complex-fp64", std::type_identity<std::complex<double>>{})) {
    throw std::runtime_error("unknown precision " + contraction.precision);
  }
  B{}.release_cache();
}

}  // namespace bench
