// Records of delimited text: CSV, MovieLens's .dat files, and edge lists.
#pragma once

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "number.hpp"
#include "text_file.hpp"

namespace example {

inline std::string lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

/// Reads one record after another. The first decides the separator, and how many fields all of them have.
class Table {
 public:
  explicit Table(const std::string& path) : path_(path), text_(read_text(path)), rest_(text_) {
    if (text_.find('\0') != std::string::npos) throw std::runtime_error(path + ": this is not text in UTF-8");
  }
  Table(const Table&) = delete;  // rest_ points into text_
  Table& operator=(const Table&) = delete;

  /// Moves to the next record, past comments and empty rows. Returns false at the end.
  bool next() {
    do {
      skip_blanks_and_comments();
      if (rest_.empty()) return false;
      line_ = lines_ended_ + 1;
      if (width_ == 0) separator_ = find_separator();
      read_fields();
    } while (std::ranges::all_of(fields_, &std::string::empty));

    if (width_ == 0) width_ = fields_.size();
    if (fields_.size() != width_) {
      fail("the line has " + std::to_string(fields_.size()) + " fields, but the first has " + std::to_string(width_));
    }
    return true;
  }

  const std::vector<std::string>& fields() const { return fields_; }
  std::int64_t line() const { return line_; }

  const std::string& text(std::size_t column, const std::string& meaning) const {
    if (fields_[column].empty()) fail("the " + meaning + " is missing");
    return fields_[column];
  }

  double number(std::size_t column, const std::string& meaning) const {
    const std::string& field = text(column, meaning);
    std::string with_point = field;
    const std::size_t comma = field.find(',');
    if (comma != std::string::npos) with_point[comma] = '.';
    const auto value = to_number<double>(with_point);
    if (!value) fail("the " + meaning + " '" + field + "' is not a finite number");
    if (comma != std::string::npos && field.size() - comma == 4) {
      fail("the comma in the " + meaning + " '" + field + "' may mark decimals or thousands; use a point, or nothing");
    }
    return *value;
  }

  [[noreturn]] void fail(const std::string& cause) const { fail_at(line_, cause); }

  [[noreturn]] void fail_at(std::int64_t line, const std::string& cause) const {
    throw std::runtime_error(path_ + ':' + std::to_string(line) + ": " + cause);
  }

 private:
  static constexpr std::string_view blanks = " \t";

  bool take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  bool take_line_end() {
    if (!take("\r\n") && !take("\n") && !take("\r")) return false;
    ++lines_ended_;
    return true;
  }

  std::string_view this_line() const { return rest_.substr(0, rest_.find_first_of("\r\n")); }
  bool at_line_end() const { return rest_.empty() || rest_.front() == '\n' || rest_.front() == '\r'; }
  bool at_blank() const { return rest_.starts_with(' ') || (rest_.starts_with('\t') && separator_ != "\t"); }
  bool at_separator() const { return separator_.empty() ? at_blank() : rest_.starts_with(separator_); }

  void skip_blanks() {
    while (at_blank()) rest_.remove_prefix(1);
  }

  void skip_blanks_and_comments() {
    do {
      const std::string_view line = this_line();
      const bool is_marked = line.starts_with('#') || line.starts_with('%');
      // Among the records, a mark that has no blank after it begins a name, such as a hashtag.
      const bool is_comment = is_marked && (width_ == 0 || line.size() == 1 || line[1] == ' ');
      if (!is_comment && line.find_first_not_of(blanks) != std::string_view::npos) return;
      rest_.remove_prefix(line.size());
    } while (take_line_end());
  }

  /// The first separator outside quotes. Nothing stands for any run of blanks.
  std::string_view find_separator() const {
    bool quoted = false;
    for (std::string_view line = this_line(); !line.empty(); line.remove_prefix(1)) {
      quoted ^= line.front() == '"';
      for (const std::string_view separator : {",", ";", "\t", "::", "|"}) {
        if (!quoted && line.starts_with(separator)) return separator;
      }
    }
    return {};
  }

  void read_fields() {
    fields_.clear();
    do {
      skip_blanks();
      fields_.push_back(take("\"") ? quoted_field() : plain_field());
      skip_blanks();
    } while (!at_line_end() && take(separator_));
    if (!at_line_end()) fail("text follows a closing quote");
    take_line_end();
  }

  std::string plain_field() {
    std::string field;
    for (; !at_line_end() && !at_separator(); rest_.remove_prefix(1)) field += rest_.front();
    return field.erase(field.find_last_not_of(blanks) + 1);
  }

  std::string quoted_field() {
    std::string field;
    while (!rest_.empty()) {
      if (take_line_end()) {
        field += '\n';
      } else if (take("\"") && !rest_.starts_with('"')) {  // two quotes stand for one
        return field;
      } else {
        field += rest_.front();
        rest_.remove_prefix(1);
      }
    }
    fail("a quote is not closed");
  }

  std::string path_, text_;
  std::string_view rest_, separator_;
  std::vector<std::string> fields_;
  std::size_t width_ = 0;
  std::int64_t line_ = 0, lines_ended_ = 0;
};

}  // namespace example
