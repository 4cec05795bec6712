// Row and column numbers for the ids in a file, which may have gaps or be words.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace example {

class Names {
 public:
  /// A provisional number, which `sort` replaces.
  int number_of(const std::string& name) {
    const auto [entry, is_new] = numbers_.try_emplace(name, static_cast<int>(names_.size()));
    if (is_new) names_.push_back(name);
    return entry->second;
  }

  /// Returns the names in order, and renumbers the lists to match, so that the order of a file's lines has no effect.
  /// Shorter names come first, which puts whole numbers in their natural order.
  std::vector<std::string> sort(std::initializer_list<std::vector<int>*> lists) && {
    std::ranges::sort(names_, [](const std::string& a, const std::string& b) {
      return a.size() != b.size() ? a.size() < b.size() : a < b;
    });
    std::vector<int> final_number(names_.size());
    for (int k = 0; k < std::ssize(names_); ++k) final_number[numbers_.at(names_[k])] = k;
    for (std::vector<int>* list : lists) {
      for (int& number : *list) number = final_number[number];
    }
    return std::move(names_);
  }

 private:
  std::unordered_map<std::string, int> numbers_;
  std::vector<std::string> names_;
};

}  // namespace example
