#pragma once

#include <cstdlib>
#include <string>
#include <vector>

#include "problems/host_csr.hpp"
#include "problems/random.hpp"

namespace bench {

/// Five points on a square grid; seven or twenty-seven on a cubic one.
enum class Stencil { five_point = 5, seven_point = 7, twenty_seven_point = 27 };

/// Off the diagonal: -1, or symmetric pseudo-random values in [-1, -0.9].
enum class Coefficients { constant, varying };

/// The rows of a Dirichlet problem with `layers` unknowns along the first axis and `side` along each other, last axis
/// fastest, and the stencil's points - 1 on the diagonal.
class Grid {
 public:
  Grid(Stencil stencil, Index layers, Index side, Coefficients coefficients)
      : stencil_(stencil), coefficients_(coefficients), layers_(layers), side_(side) {
    const Index reach_y = is_cubic() ? 1 : 0;
    for (Index x = -1; x <= 1; ++x) {
      for (Index y = -reach_y; y <= reach_y; ++y) {
        for (Index z = -1; z <= 1; ++z) {
          const bool on_an_axis = std::abs(x) + std::abs(y) + std::abs(z) <= 1;
          if (on_an_axis || stencil == Stencil::twenty_seven_point) steps_.push_back({x, y, z});
        }
      }
    }
  }

  Index layers() const { return layers_; }
  Index layer_rows() const { return width() * side_; }
  Index rows() const { return layers_ * layer_rows(); }
  Grid with_layers(Index layers) const { return {stencil_, layers, side_, coefficients_}; }
  Grid shrunk(Index factor) const { return {stencil_, layers_ / factor, side_ / factor, coefficients_}; }

  std::string name() const {
    const std::string side = std::to_string(side_);
    const std::string shape = layers_ == side_ ? side + (is_cubic() ? "^3" : "^2")
                                               : std::to_string(layers_) + "x" + side + (is_cubic() ? "^2" : "");
    return std::to_string(static_cast<int>(stencil_)) + "-point " + shape +
           (coefficients_ == Coefficients::varying ? " varying" : " constant");
  }

  /// Calls `emit(column, value)` for each entry of the row, by increasing column.
  template <class Emit>
  void visit_row(Index row, const Emit& emit) const {
    const auto inside = [](Index coordinate, Index end) { return 0 <= coordinate && coordinate < end; };
    const double diagonal = static_cast<double>(steps_.size() - 1);
    const Index x = row / layer_rows(), y = row / side_ % width(), z = row % side_;
    for (const Step& step : steps_) {
      if (!inside(x + step.x, layers_) || !inside(y + step.y, width()) || !inside(z + step.z, side_)) continue;
      const Index column = row + (step.x * width() + step.y) * side_ + step.z;
      const double coupling = coefficients_ == Coefficients::varying ? random_coupling(row, column) : -1.0;
      emit(column, column == row ? diagonal : coupling);
    }
  }

  /// `count` rows from `first` on, with the columns of the whole matrix.
  HostCsr matrix(Index first, Index count) const {
    return build_csr(count, [&](Index row, const auto& emit) { visit_row(first + row, emit); });
  }

 private:
  struct Step {
    Index x, y, z;
  };

  bool is_cubic() const { return stencil_ != Stencil::five_point; }
  Index width() const { return is_cubic() ? side_ : 1; }

  Stencil stencil_;
  Coefficients coefficients_;
  Index layers_, side_;
  std::vector<Step> steps_;  ///< in the order of their columns
};

}  // namespace bench
