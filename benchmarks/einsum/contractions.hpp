// The list in contractions.txt.
#pragma once

#include <cstddef>
#include <cstdint>
#include <fstream>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

inline std::vector<std::string> split(std::string_view text, std::string_view separator) {
  std::vector<std::string> fields;
  for (std::size_t end = 0; (end = text.find(separator)) != text.npos; text.remove_prefix(end + separator.size())) {
    fields.emplace_back(text.substr(0, end));
  }
  fields.emplace_back(text);
  return fields;
}

struct Contraction {
  std::string name;  ///< "family/name"
  std::string precision, equation;
  std::map<char, std::int64_t> extents;

  std::vector<std::string> operands() const { return split(split(equation, "->").at(0), ","); }
  std::string result() const { return split(equation, "->").at(1); }

  std::int64_t extent(char label) const { return extents.at(extents.contains(label) ? label : '*'); }

  std::vector<std::int64_t> shape(const std::string& term) const {
    std::vector<std::int64_t> shape;
    for (const char label : term) shape.push_back(extent(label));
    return shape;
  }

  std::int64_t entries(const std::string& term) const {
    std::int64_t entries = 1;
    for (const char label : term) entries *= extent(label);
    return entries;
  }

  /// Zero if the term lacks the label.
  std::int64_t stride(const std::string& term, char label) const {
    const std::size_t axis = term.find(label);
    return axis == term.npos ? 0 : entries(term.substr(axis + 1));
  }

  /// Within `term`, of the entry that has the row-major `position` among the `labels`.
  std::int64_t offset(const std::string& term, const std::string& labels, std::int64_t position) const {
    std::int64_t offset = 0;
    for (auto label = labels.rbegin(); label != labels.rend(); position /= extent(*label++)) {
      offset += position % extent(*label) * stride(term, *label);
    }
    return offset;
  }

  std::string summed() const {
    std::string labels, seen = result() + ",->";
    for (const char label : equation) {
      if (seen.find(label) == seen.npos) labels += label;
      seen += label;
    }
    return labels;
  }
};

enum class Sizes { gpu, cpu };

inline std::vector<Contraction> read_contractions(const std::string& path, Sizes sizes) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::vector<Contraction> all;
  for (std::string line; std::getline(file, line);) {
    if (line.empty() || line.starts_with('#')) continue;
    const std::vector<std::string> fields = split(line, " | ");
    if (fields.size() != 6) throw std::runtime_error(path + ": this line does not have six fields: " + line);
    Contraction contraction{fields[0] + '/' + fields[1], fields[2], fields[3], {}};
    for (const std::string& group : split(fields[sizes == Sizes::gpu ? 4 : 5], " ")) {
      const std::vector<std::string> sides = split(group, "=");
      for (const char label : sides[0]) contraction.extents[label] = std::stoll(sides.at(1));
    }
    all.push_back(contraction);
  }
  return all;
}

}  // namespace bench
