// From the text of an equation and the shapes of its operands to a network of labelled axes.

#include <doctest/doctest.h>

#include <climits>
#include <cstdint>
#include <numeric>
#include <span>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weft/tensor/network.hpp"

namespace {

using doctest::Contains;
using weft::EinsumEquation;
using weft::detail::Network;
using Shape = std::vector<std::int64_t>;
using Labels = std::vector<int>;

std::string printed(const EinsumEquation& equation) { return (std::ostringstream() << equation).str(); }

Network network(const EinsumEquation& equation, const std::vector<Shape>& shapes) {
  return weft::detail::network_of(equation, std::vector<std::span<const std::int64_t>>(shapes.begin(), shapes.end()));
}

/// The names of all axes, and the shape of the result.
std::string summary(const EinsumEquation& equation, const std::vector<Shape>& shapes) {
  const Network made = network(equation, shapes);
  std::string text;
  for (const Labels& labels : made.operands) text += made.text(labels) + ' ';
  Shape shape;
  for (const int label : made.result) shape.push_back(made.extents[label]);
  return text + "-> " + made.text(made.result) + ' ' + weft::detail::shape_text(shape);
}

Labels labels_from(int first, int count) {
  Labels labels(count);
  std::iota(labels.begin(), labels.end(), first);
  return labels;
}

TEST_CASE("einsum equations: NumPy's notation") {
  const std::pair<const char*, const char*> cases[] = {{"abk,kc->acb", "abk,kc->acb"},
                                                       {" a b , b c -> c a ", "ab,bc->ca"},
                                                       {"ij,jk", "ij,jk->ik"},
                                                       {"ba", "ba->ab"},
                                                       {"aZ,bA", "aZ,bA->AZab"},
                                                       {"ii", "ii->"},
                                                       {"ii->i", "ii->i"},
                                                       {"i,i,i", "i,i,i->"},
                                                       {"ij->", "ij->"},
                                                       {"", "->"},
                                                       {",i", ",i->i"},
                                                       {"j...i,k", "j...i,k->...ijk"},
                                                       {"i...->...i", "i...->...i"}};
  for (const auto& [text, expected] : cases) CHECK(printed(text) == expected);
  CHECK(printed(std::string("ij,j")) == "ij,j->i");
  CHECK(printed(std::string_view("ij,jk").substr(0, 4)) == "ij,j->i");
}

TEST_CASE("einsum equations: integer labels") {
  CHECK(printed({{{0, 17}, {17, -3}}, {-3, 0}}) == "[0 17],[17 -3]->[-3 0]");
  CHECK(printed({{{0}, {0}}, {}}) == "[0],[0]->[]");
  CHECK(printed(EinsumEquation({{INT_MAX, 5}, {5, INT_MIN}})) ==
        "[2147483647 5],[5 -2147483648]->[-2147483648 2147483647]");
  CHECK(printed(EinsumEquation({{1}, {0}})) == "[1],[0]->[0 1]");
  CHECK(printed(EinsumEquation({{0, 1}, {1}})) == "[0 1],[1]->[0]");
  CHECK(printed(EinsumEquation({{1, 0}})) == "[1 0]->[0 1]");
  CHECK(summary({{{0, 17}, {17, -3}, {}}, {-3, 0}}, {{2, 3}, {3, 4}, {1}}) == "[0 17] [17 -3] [_] -> [-3 0] (4 x 2)");
  CHECK(network(EinsumEquation(std::vector<Labels>{labels_from(100, 64)}), {Shape(64, 1)}).result ==
        labels_from(0, 64));
}

TEST_CASE("einsum equations: equality") {
  CHECK(EinsumEquation("ij,jk") == EinsumEquation("ij, jk -> ik"));
  CHECK(EinsumEquation("ij,jk") != EinsumEquation("ij,jk->ki"));
  CHECK(EinsumEquation("...i->...i") != EinsumEquation("i...->...i"));
  CHECK(EinsumEquation({{0, 1}, {1}}) == EinsumEquation({{0, 1}, {1}}, {0}));
}

TEST_CASE("einsum equations: a text that is in use is parsed once") {
  const EinsumEquation first("ab,bc");
  for (std::size_t k = 0; k < 200; ++k) {
    CHECK(printed("ab" + std::string(k, ' ')) == "ab->ab");
    using weft::detail::notation_of;
    if (k % 30 == 0) CHECK(&notation_of(EinsumEquation(std::string("ab,bc"))) == &notation_of(first));
  }
  char changing[] = "ab->ab";
  const EinsumEquation before(changing);
  std::swap(changing[4], changing[5]);
  CHECK(printed(changing) == "ab->ba");
  CHECK(printed(before) == "ab->ab");
}

TEST_CASE("einsum equations: malformed texts") {
  const std::pair<std::string, const char*> cases[] = {
      {"ij;jk", R"(einsum "ij;jk": the character ";" at position 2 is no label)"},
      {"i1", R"("1" at position 1 is no label)"},
      {"i\tj", R"("i\x09j": the character "\x09" at position 1)"},
      {std::string("i\0j", 3), R"("\x00" at position 1)"},
      {"ij\xE2\x86\x92i", R"("ij\xE2\x86\x92i": a non-ASCII arrow at position 2; write "->")"},
      {"\xE2\x80\xA6i", "a non-ASCII ellipsis at position 0; write three dots"},
      {"i\xCE\xB1", "the non-ASCII character at position 1"},
      {"i\xFF", R"("i\xFF": the non-ASCII character at position 1)"},
      {"ij-", "a broken arrow at position 2"},
      {"ij- >i", "a broken arrow at position 2"},
      {"ij>i", "a broken arrow at position 2"},
      {"i->i->i", "a second arrow at position 4"},
      {"ij->i,j", "a comma at position 5, after the arrow"},
      {"i..", "a broken ellipsis at position 1"},
      {"....i", "a broken ellipsis at position 3"},
      {"...i...", "a second ellipsis in one term at position 4"},
      {"ij->iji", "the result repeats the label i, as its labels 0 and 2"},
      {"ij->ik", "the label k of the result is in no operand"},
      {"i," + std::string(65, 'a'), "operand 1 has 65 labels, but an array has at most 64 axes"},
      {std::string(500, ',') + '?', R"(" (shortened): the character "?" at position 500)"}};
  for (int attempt = 0; attempt < 2; ++attempt) {
    for (const auto& bad : cases) CHECK_THROWS_WITH_AS(printed(bad.first), Contains(bad.second), weft::Error);
  }
  const char* const null = nullptr;
  CHECK_THROWS_WITH_AS(printed(null), Contains("null pointer"), weft::Error);
}

TEST_CASE("einsum equations: the longest text") {
  CHECK(printed("ij" + std::string(65'534, ' ')) == "ij->ij");
  CHECK_THROWS_WITH_AS(printed(std::string(65'537, ',')), Contains("it has 65537 characters, but the most is 65536"),
                       weft::Error);
}

TEST_CASE("einsum equations: malformed lists") {
  CHECK_THROWS_WITH_AS(EinsumEquation(std::vector<Labels>()), Contains("at least one operand"), weft::Error);
  CHECK_THROWS_WITH_AS(printed({{{4, 5}}, {6}}), Contains("the label 6 of the result is in no operand"), weft::Error);
  CHECK_THROWS_WITH_AS(EinsumEquation(std::vector<Labels>{labels_from(0, 40), labels_from(40, 25)}),
                       Contains("the result has 65 labels"), weft::Error);
}

TEST_CASE("einsum equations: every axis gets a label") {
  const Network made = network("kbk,bc->cb", {{2, 3, 2}, {3, 0}});
  CHECK(made.operands == std::vector<Labels>{{0, 1, 0}, {1, 2}});
  CHECK(made.result == Labels{2, 1});
  CHECK(made.extents == Shape{2, 3, 0});
  CHECK(made.names == std::vector<std::string>{"k", "b", "c"});

  const Network scalars = network(",i,i,", {{1}, {4}, {4}, {1}});
  CHECK(scalars.operands == std::vector<Labels>{{0}, {1}, {1}, {2}});
  CHECK(scalars.result == Labels{3});
  CHECK(scalars.extents == Shape{1, 4, 1, 1});
}

TEST_CASE("einsum equations: an ellipsis broadcasts") {
  CHECK(summary("...ij,...jk", {{5, 6, 2, 3}, {6, 3, 4}}) == ".0.1ij .1jk -> .0.1ik (5 x 6 x 2 x 4)");
  CHECK(summary("i...,...i->i...", {{2, 1, 6}, {5, 1, 2}}) == "i_.1 .0_i -> i.0.1 (2 x 5 x 6)");
  CHECK(summary("a...b,...->b...a", {{2, 1, 3}, {1}}) == "a.0b .0 -> b.0a (3 x 1 x 2)");
  CHECK(summary("...,...", {{1}, {0}}) == "_ .0 -> .0 (0)");
  CHECK(summary("...i->i", {{3}}) == "i -> i (3)");
  CHECK(summary("i->...", {{3}}) == "i -> _ (1)");
  CHECK(network("...,...,...", {{1}, {1}, {7}}).operands == std::vector<Labels>{{1}, {2}, {0}});
}

TEST_CASE("einsum equations: shapes that do not fit") {
  struct Case {
    const char* equation;
    std::vector<Shape> shapes;
    const char* message;
  };
  const std::int64_t huge = std::int64_t{1} << 32;
  const Case cases[] = {
      {"ij,jk",
       {{2, 3}, {4, 5}},
       R"(einsum "ij,jk->ik": the label j has the extent 3 at axis 1 of operand 0 (2 x 3), but 4 at axis 0 of operand 1 (4 x 5))"},
      {"i,i", {{1}, {4}}, "the label i has the extent 1 at axis 0 of operand 0 (1), but 4"},
      {"i...i", {{2, 9, 3}}, "the extent 2 at axis 0 of operand 0 (2 x 9 x 3), but 3 at axis 2 of operand 0"},
      {"ij,jk", {{2, 3}}, "the equation has 2 operands, but got 1"},
      {"i", {{2}, {2}}, "the equation has 1 operand, but got 2"},
      {"i,jk", {{2}, {3}}, "operand 1 has 2 labels, jk, but 1 axis, (3)"},
      {"i", {{2, 3}}, "operand 0 has 1 label, i, but 2 axes, (2 x 3)"},
      {"i...j", {{2}}, "operand 0 has 2 labels, i...j, but 1 axis"},
      {"i,", {{2}, {2}}, "operand 1 has no labels, so its shape must be (1), not (2)"},
      {"...,...,i...",
       {{1}, {2}, {5, 3}},
       "cannot broadcast the extent 2 at axis 0 of operand 1 (2) with 3 at axis 1 of operand 2 (5 x 3)"},
      {"...i->i", {{2, 3}}, "the ellipsis stands for 1 axis, so the result needs one too"},
      {"...", {Shape(65, 1)}, "operand 0 has 65 axes"},
      {"...,i", {Shape(64, 1), {1}}, "the result would have 65 axes"},
      {"i,j", {{huge}, {huge}}, "the result (4294967296 x 4294967296) would have more than 2^63 entries"}};
  for (const Case& bad : cases) {
    CHECK_THROWS_WITH_AS(network(bad.equation, bad.shapes), Contains(bad.message), weft::Error);
  }
}

}  // namespace
