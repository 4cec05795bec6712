// Reads a graph from a Matrix Market file or an edge list.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>
#include <weft/io.hpp>

#include "../common/names.hpp"
#include "../common/platform.hpp"
#include "../common/table.hpp"

namespace example {

struct Graph {
  Csr links;                       // entry (i, j) is the weight of the link from i to j
  std::vector<std::string> names;  // if empty, the nodes count from 1, as in Matrix Market

  std::string name(std::int64_t node) const { return names.empty() ? std::to_string(node + 1) : names[node]; }
};

enum class Weights { unspecified, used, ignored };

inline Graph read_adjacency_matrix(const std::string& path) {
  Graph graph{weft::read_matrix_market<Csr>(path), {}};
  if (graph.links.rows() != graph.links.cols()) {
    throw std::runtime_error(path + ": the matrix of a graph is square, but this one is " +
                             std::to_string(graph.links.rows()) + " x " + std::to_string(graph.links.cols()));
  }
  return graph;
}

/// Nodes may be words too, so only the usual headings make a header.
inline bool is_edge_header(const Table& table) {
  constexpr std::array headings{"from,to", "fromnodeid,tonodeid", "source,target",
                                "src,dst", "id_1,id_2",           "node_1,node_2"};
  return std::ranges::find(headings, lower_case(table.fields()[0] + ',' + table.fields()[1])) != headings.end();
}

inline Graph read_edge_list(const std::string& path, Weights weights) {
  Table table(path);
  if (!table.next()) throw std::runtime_error(path + ": there are no links");
  const std::vector<std::string> first = table.fields();
  const std::int64_t first_line = table.line();
  if (first.size() < 2) table.fail("expected two nodes, but the line has one field");
  if (first.size() == 2 && weights == Weights::used) table.fail("--weighted needs a third field");
  if (first.size() > 2 && !first[2].empty() && weights == Weights::unspecified) {
    table.fail("the third field may be a weight or, say, a time; give --weighted or --unweighted");
  }

  Names nodes;
  std::vector<int> from, to;
  std::vector<double> values;
  std::int64_t links_between_words = 0;
  const auto joins_words = [](const auto& link) { return !to_number<double>(link[0]) && !to_number<double>(link[1]); };
  const bool has_header = is_edge_header(table);
  for (bool more = !has_header || table.next(); more; more = table.next()) {
    from.push_back(nodes.number_of(table.text(0, "first node")));
    to.push_back(nodes.number_of(table.text(1, "second node")));
    values.push_back(weights == Weights::used ? table.number(2, "weight") : 1);
    if (values.back() < 0) table.fail("the weight is negative");
    links_between_words += joins_words(table.fields());
  }
  if (!has_header && joins_words(first) && links_between_words == 1 && values.size() > 1) {
    table.fail_at(first_line, "only this line has no number; if it is a header, begin it with #");
  }

  std::vector<std::string> names = std::move(nodes).sort({&from, &to});
  const std::int64_t n = std::ssize(names);
  return {weft::from_triplets<Csr>(n, n, from, to, values), std::move(names)};
}

inline Graph read_graph(const std::string& path, Weights weights) {
  if (std::filesystem::is_fifo(path)) throw std::runtime_error(path + ": a pipe cannot be read twice; save it first");
  const std::string beginning = lower_case(read_text(path, 64).substr(0, 64));
  const bool is_matrix = beginning.find("%matrixmarket") != std::string::npos;
  Graph graph = is_matrix ? read_adjacency_matrix(path) : read_edge_list(path, weights);
  Csr& A = graph.links;
  if (A.rows() == 0) throw std::runtime_error(path + ": there are no nodes");

  A = prune(A);
  const bool has_weights = is_matrix ? weights != Weights::ignored : weights == Weights::used;
  if (!has_weights) A = pow(A, 0);  // so a link that is listed twice counts once
  if (!(min(A).value() >= 0 && std::isfinite(sum(A).value()))) {
    throw std::runtime_error(path + ": a weight is negative or not finite; --unweighted ignores the values");
  }
  return graph;
}

}  // namespace example
