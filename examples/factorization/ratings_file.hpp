// Reads a table of user, item and rating, as MovieLens publishes them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <numeric>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "../common/names.hpp"
#include "../common/portable_random.hpp"
#include "../common/table.hpp"
#include "ratings.hpp"

namespace example {

struct RatingColumns {
  std::size_t user = 0, item = 1, rating = 2;
};

/// The column whose heading is one of the words, with or without "id", in any case and with any punctuation.
inline std::size_t column_named(const Table& header, std::initializer_list<std::string> words) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < header.fields().size(); ++column) {
    std::string heading = lower_case(header.fields()[column]);
    std::erase_if(heading, [](char letter) { return letter < 'a' || letter > 'z'; });
    if (heading.ends_with("id")) heading.resize(heading.size() - 2);
    if (std::ranges::find(words, heading) != words.end()) columns.push_back(column);
  }
  if (columns.size() == 1) return columns.front();
  header.fail("the line has no number, so it must be a header, but it names " +
              std::string(columns.empty() ? "no" : "more than one") + " column for the " + *words.begin() +
              "; call the columns user, item and rating");
}

inline RatingColumns columns_of(const Table& header) {
  return {column_named(header, {"user", "customer", "reviewer"}),
          column_named(header, {"item", "movie", "product", "book", "isbn"}),
          column_named(header, {"rating", "score", "stars"})};
}

/// The ratings of a file, in the order of its lines.
struct RatingLines {
  std::vector<int> users, items;
  std::vector<double> values;
  std::vector<std::int64_t> lines;
  std::vector<std::string> user_names, item_names;
};

inline RatingLines read_rating_lines(Table& table) {
  RatingLines file;
  if (!table.next()) return file;
  if (table.fields().size() < 3) table.fail("expected a user, an item and a rating, but the line has fewer fields");
  const auto is_number = [](const std::string& field) { return to_number<double>(field).has_value(); };
  const bool has_header = std::ranges::none_of(table.fields(), is_number);
  const RatingColumns columns = has_header ? columns_of(table) : RatingColumns{};

  Names users, items;
  for (bool more = !has_header || table.next(); more; more = table.next()) {
    file.users.push_back(users.number_of(table.text(columns.user, "user")));
    file.items.push_back(items.number_of(table.text(columns.item, "item")));
    file.values.push_back(table.number(columns.rating, "rating"));
    file.lines.push_back(table.line());
  }
  file.user_names = std::move(users).sort({&file.users});
  file.item_names = std::move(items).sort({&file.items});
  return file;
}

/// Holds out about the given share of the ratings, always the same ones.
inline Ratings read_ratings(const std::string& path, double held_out_share) {
  Table table(path);
  const RatingLines file = read_rating_lines(table);
  if (file.values.empty()) throw std::runtime_error(path + ": there are no ratings");

  const auto position = [&](std::size_t k) { return std::pair(file.users[k], file.items[k]); };
  std::vector<std::size_t> order(file.values.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::sort(order, {}, [&](std::size_t k) { return std::pair(position(k), k); });
  if (const auto twice = std::ranges::adjacent_find(order, {}, position); twice != order.end()) {
    const auto [user, item] = position(twice[0]);
    table.fail_at(file.lines[twice[1]], "user " + file.user_names[user] + " rated item " + file.item_names[item] +
                                            " on line " + std::to_string(file.lines[twice[0]]) + " too; keep one");
  }

  Ratings ratings{static_cast<int>(file.user_names.size()), static_cast<int>(file.item_names.size()), {}, {}};
  std::int64_t number = 0;
  for (const std::size_t k : order) {
    const bool is_held_out = PortableUniform{18}(number++) < held_out_share;
    (is_held_out ? ratings.held_out : ratings.training).push_back({file.users[k], file.items[k], file.values[k]});
  }
  if (ratings.training.empty()) throw std::runtime_error(path + ": all ratings are held out; lower --held-out");
  return ratings;
}

}  // namespace example
