// Ranks the nodes of a graph. pagerank.hpp has the formulas.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "../common/report.hpp"
#include "../common/run.hpp"
#include "graph_file.hpp"
#include "pagerank.hpp"

namespace example {
namespace {

constexpr const char* help = R"(Usage: example_pagerank [OPTION...] [FILE]

Prints the nodes with the highest PageRank. FILE, plain or gzip, is a Matrix Market file whose entry (i, j)
is a link from i to j, or a list with the two nodes of a link on each line.
Without it, the graph is $WEFT_TEST_DATA/matrices/ca-GrQc.mtx.gz if that exists, or else a small one;
without any argument, its ranks are checked against reference values.

  --top N           how many nodes to print (default: 10)
  --damping NUMBER  the probability of following a link (default: 0.85)
  --undirected      links lead both ways
  --weighted        the third field of a list is a weight, as the values of a matrix are
  --unweighted      ignore those values, and further fields
)";

constexpr double usual_damping = 0.85;

struct KnownRank {
  int node;  // from 1
  double rank;
};

/// The ranks come from SciPy's direct solver.
struct ReferenceCase {
  Graph graph;
  std::vector<KnownRank> ranks;
};

ReferenceCase reference_case() {
  if (const char* data = std::getenv("WEFT_TEST_DATA")) {
    const std::string path = std::string(data) + "/matrices/ca-GrQc.mtx.gz";
    if (std::filesystem::exists(path)) {
      std::cout << "ca-GrQc: ";
      return {read_graph(path, Weights::unspecified),
              {{2775, 0.00144275878},
               {2715, 0.00134078649},
               {2727, 0.0013054058},
               {4283, 0.00117745131},
               {1935, 0.0011691776}}};
    }
  }
  std::cout << "built-in graph: ";
  // No link leaves the sixth node, and none reaches the seventh.
  const std::vector<int> from{0, 0, 1, 2, 2, 3, 3, 4, 4, 4, 6}, to{1, 2, 2, 0, 3, 2, 4, 0, 3, 5, 4};
  return {{weft::from_triplets<Csr>(7, 7, from, to, std::vector(from.size(), 1.0)), {}},
          {{3, 0.282462163},
           {1, 0.187887888},
           {4, 0.187887888},
           {5, 0.134735311},
           {2, 0.109518817},
           {6, 0.0678414689},
           {7, 0.0296664641}}};
}

void describe(const Csr& links) {
  const std::int64_t dangling = sum(sum(links, 1) == 0);
  std::cout << links.rows() << " nodes, " << links.nnz() << " links, " << dangling << " dangling\n";
}

int check_reference() {
  const ReferenceCase reference = reference_case();
  describe(reference.graph.links);
  const std::vector<double> ranks = to_host(pagerank(reference.graph.links, usual_damping));
  Checks checks;
  for (const auto [node, rank] : reference.ranks)
    checks.expect("node " + std::to_string(node), ranks.at(node - 1), rank);
  checks.expect("highest rank", std::ranges::max(ranks), reference.ranks.front().rank);
  return checks.conclude();
}

void print_top(const Graph& graph, const std::vector<double>& ranks, std::int64_t count) {
  std::vector<std::int64_t> nodes(ranks.size());
  std::iota(nodes.begin(), nodes.end(), std::int64_t{0});
  std::ranges::sort(nodes, {}, [&](std::int64_t node) { return std::pair(-ranks[node], node); });
  nodes.resize(std::min<std::int64_t>(count, std::ssize(nodes)));
  for (const std::int64_t node : nodes) print("node " + graph.name(node), ranks[node]);
}

int run_command(Arguments& arguments) {
  if (arguments.empty()) return check_reference();
  const int top = arguments.number("--top", 1).value_or(10);
  const double damping = arguments.number("--damping", 0.0, 1.0).value_or(usual_damping);
  const bool undirected = arguments.flag("--undirected");
  const bool weighted = arguments.flag("--weighted"), unweighted = arguments.flag("--unweighted");
  const std::optional<std::string> file = arguments.file();
  arguments.finish();
  if (weighted && unweighted) throw UsageError("give only one of --weighted and --unweighted");

  const Weights weights = weighted ? Weights::used : unweighted ? Weights::ignored : Weights::unspecified;
  Graph graph = file ? read_graph(*file, weights) : reference_case().graph;
  if (undirected) graph.links = maximum(graph.links, transpose(graph.links));
  describe(graph.links);
  print_top(graph, to_host(pagerank(graph.links, damping)), top);
  return 0;
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) { return example::run(argc, argv, example::help, example::run_command); }
