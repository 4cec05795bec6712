#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "weft/core/math.hpp"
#include "weft/tensor/equation.hpp"
#include "weft/tensor/pairings.hpp"
#include "weft/tensor/sweep/options.hpp"

/// Successive randomized compression (Camaño, Epperly and Tropp, arXiv:2504.06475), as shapes and equations.
///
/// W is the product of the layers' cores at a site, which is never formed. a and b are all its left and right bonds,
/// u and d its legs, c a column of the sketch, and e and f the right and left bonds of the result's core O.
namespace weft::detail::sweep {

using Sizes = std::vector<std::int64_t>;

enum class Stage : std::uint8_t {
  environment,  ///< C'[c,b] = C[c,a] Omega[c,u,d] W[a,b,u,d]
  sketch,       ///< Y[c,e,u,d] = C[c,a] W[a,b,u,d] S[e,b]
  projection,   ///< S'[f,a] = conj(O)[f,e,u,d] S[e,b] W[a,b,u,d]
  first_site,   ///< O[e,u,d] = S[e,b] W[0,b,u,d]
};
inline constexpr std::array stages{Stage::environment, Stage::sketch, Stage::projection, Stage::first_site};

inline const char* name_of(Stage stage) {
  constexpr const char* names[] = {"environment", "sketch", "projection", "contraction"};
  return names[static_cast<int>(stage)];
}

inline std::int64_t& batch_of(Stage stage, SrcPlan::Batches& batches) {
  return *std::array{&batches.environment, &batches.sketch, &batches.projection,
                     &batches.first_site}[static_cast<int>(stage)];
}

/// One stage at one site, for a batch: the first axis of its result and of some operands.
struct Formula {
  enum class Role : std::uint8_t { batched, second_batched, right, core };
  struct Operand {
    Role role;
    Sizes shape;
    friend bool operator==(const Operand&, const Operand&) = default;
  };

  std::vector<Operand> operands;
  Sizes result;
  friend bool operator==(const Formula&, const Formula&) = default;
};

class Stack {
 public:
  using Core = std::array<std::int64_t, 4>;  ///< left, right, up, down
  struct Layer {
    std::vector<Core> cores;
    bool is_mps;
  };

  WEFT_COLD Stack(std::vector<Layer> layers, const SrcOptions& options) : layers_(std::move(layers)) {
    check(options);
    if (depth() > 1 && layers_[0].is_mps) {
      for (Core& core : layers_[0].cores) std::swap(core[2], core[3]);
    }
    check_legs();
    // A few columns more than the greatest rank find all of it, and so do as many as the last site has entries.
    std::int64_t rank = 1;
    for (int site = 0; site < sites(); ++site) rank = std::max(rank, left(site));
    const std::int64_t bond = std::min(options.bond, rank + 16);
    columns_ = sites() == 2 ? legs(1) : bond + std::min(options.oversampling, rank + 16 - bond);
    truncates_ = sites() == 2 || options.oversampling > 0;
    bonds_.assign(sites() + 1, 1);
    for (int site = sites() - 1; site > 0; --site) bonds_[site] = std::min(columns_, bonds_[site + 1] * legs(site));
    for (const Stage stage : stages) equations_.push_back(equation_for(stage));
  }

  int depth() const { return static_cast<int>(layers_.size()); }
  int sites() const { return static_cast<int>(layers_[0].cores.size()); }
  bool is_mps() const { return layers_[0].is_mps || layers_.back().is_mps; }
  std::int64_t columns() const { return columns_; }
  /// Whether a second sweep cuts the bonds down.
  bool truncates() const { return truncates_; }

  const Core& core(int layer, int site) const { return layers_[layer].cores[site]; }
  std::int64_t entries(int layer, int site) const { return product(core(layer, site)); }
  std::int64_t up(int site) const { return core(0, site)[2]; }
  std::int64_t down(int site) const { return core(depth() - 1, site)[3]; }
  std::int64_t legs(int site) const { return product(Sizes{up(site), down(site)}); }
  /// The product of the layers' bonds.
  std::int64_t left(int site) const { return site < sites() ? product(bonds_of(site, 0)) : 1; }
  /// The most that the result has, left of a site, before it is truncated.
  std::int64_t bond(int site) const { return bonds_[site]; }

  /// The whole batch of a stage.
  std::int64_t rows(Stage stage, int site) const {
    return stage == Stage::projection ? bond(site) : stage == Stage::first_site ? bond(1) : columns_;
  }
  std::pair<int, int> sites_of(Stage stage) const {
    return stage == Stage::environment  ? std::pair(0, sites() - 1)
           : stage == Stage::first_site ? std::pair(0, 1)
                                        : std::pair(1, sites());
  }

  const EinsumEquation& equation(Stage stage) const { return equations_[static_cast<int>(stage)]; }

  Formula formula(Stage stage, int site, std::int64_t batch, std::int64_t right_bond) const {
    const auto after = [](std::int64_t first, Sizes rest) { return rest.insert(rest.begin(), first), rest; };
    std::vector<Sizes> cores;
    for (int layer = 0; layer < depth(); ++layer)
      cores.emplace_back(core(layer, site).begin(), core(layer, site).end());
    const Terms<std::int64_t> terms{after(batch, bonds_of(site, 0)),           after(batch, bonds_of(site, 1)),
                                    after(right_bond, bonds_of(site, 1)),      {batch, up(site), down(site)},
                                    {batch, right_bond, up(site), down(site)}, cores};
    Formula made;
    made.result =
        terms.arrange(stage, [&](Formula::Role role, const Sizes& shape) { made.operands.push_back({role, shape}); });
    return made;
  }

  EinsumPath path(Stage stage, SrcPath choice) const {
    EinsumPath pairs;
    if (choice == SrcPath::cheapest) return pairs;
    const int operands = depth() + (stage == Stage::first_site ? 1 : 2);
    for (int left = operands; left > 1; --left) pairs.emplace_back(0, left == operands ? 1 : left - 1);
    return pairs;
  }

 private:
  /// The tensors of all stages, as labels or as extents.
  template <class Axis>
  struct Terms {
    std::vector<Axis> by_left, by_right, right, by_legs, by_bond_and_legs;
    std::vector<std::vector<Axis>> cores;

    /// Calls `add` with each operand of a stage, and returns its result.
    template <class Add>
    std::vector<Axis> arrange(Stage stage, const Add& add) const {
      using Role = Formula::Role;
      add(Role::batched, stage == Stage::projection   ? by_bond_and_legs
                         : stage == Stage::first_site ? by_right
                                                      : by_left);
      if (stage == Stage::environment) add(Role::second_batched, by_legs);
      if (stage == Stage::projection) add(Role::right, right);
      for (const auto& core : cores) add(Role::core, core);
      if (stage == Stage::sketch) add(Role::right, right);
      return *std::array{&by_right, &by_bond_and_legs, &by_left, &by_legs}[static_cast<int>(stage)];
    }
  };

  EinsumEquation equation_for(Stage stage) const {
    constexpr int batch = 0, right_bond = 1, first_leg = 2;
    const int last_leg = first_leg + depth();
    Terms<int> terms{
        {batch}, {batch}, {right_bond}, {batch, first_leg, last_leg}, {batch, right_bond, first_leg, last_leg}, {}};
    for (int layer = 0; layer < depth(); ++layer) {
      const int a = last_leg + 1 + layer, b = a + depth();
      terms.by_left.push_back(a);
      terms.by_right.push_back(b);
      terms.right.push_back(b);
      terms.cores.push_back({a, b, first_leg + layer, first_leg + layer + 1});
    }
    std::vector<std::vector<int>> operands;
    std::vector<int> result =
        terms.arrange(stage, [&](Formula::Role, const std::vector<int>& labels) { operands.push_back(labels); });
    return {std::move(operands), std::move(result)};
  }

  Sizes bonds_of(int site, std::size_t side) const {
    Sizes bonds;
    for (const Layer& layer : layers_) bonds.push_back(layer.cores[site][side]);
    return bonds;
  }

  /// Small enough that sums of products of two such cannot overflow unnoticed.
  template <class List>
  static std::int64_t product(const List& extents) {
    constexpr std::int64_t most = std::int64_t{1} << 40;
    std::int64_t entries = 1;
    for (const std::int64_t extent : extents) {
      if (extent > most / entries)
        fail({"src: the extents ", shape_text(extents), " multiply to more than 2^40; apply fewer layers at a time"});
      entries *= extent;
    }
    return entries;
  }

  void check(const SrcOptions& options) const {
    if (layers_.empty()) fail({"src: the stack is empty"});
    if (depth() >= most_axes) fail({"src: a stack has at most ", most_axes - 1, " layers, not ", depth()});
    if (sites() < 2) fail({"src: a train needs at least two sites to be compressed"});
    if (options.bond < 1) fail({"src: the bond must be at least 1, not ", options.bond});
    if (options.oversampling < 0) fail({"src: the oversampling cannot be ", options.oversampling});
    if (!(options.cutoff >= 0 && options.cutoff < 1)) fail({"src: the cutoff must be at least 0, and less than 1"});
    for (int layer = 0; layer < depth(); ++layer) {
      if (std::ssize(layers_[layer].cores) != sites()) {
        fail({"src: layer ", layer, " has ", layers_[layer].cores.size(), " sites, but layer 0 has ", sites()});
      }
      if (layers_[layer].is_mps && layer > 0 && (layer + 1 < depth() || layers_[0].is_mps)) {
        fail({"src: layer ", layer, " is an MPS, but only the first or the last may be one, and not both"});
      }
    }
  }

  void check_legs() const {
    for (int site = 0; site < sites(); ++site) {
      for (int layer = 1; layer < depth(); ++layer) {
        if (core(layer - 1, site)[3] == core(layer, site)[2]) continue;
        fail({"src: at site ", site, ", the lower leg of layer ", layer - 1, " has the extent ",
              core(layer - 1, site)[3], ", but the upper leg of layer ", layer, " has ", core(layer, site)[2]});
      }
    }
  }

  std::vector<Layer> layers_;
  std::int64_t columns_ = 0;
  bool truncates_ = false;
  Sizes bonds_;
  std::vector<EinsumEquation> equations_;
};

}  // namespace weft::detail::sweep
