#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/dense/factor/operands.hpp"
#include "weft/dense/values.hpp"
#include "weft/storage/source.hpp"

namespace weft {
namespace detail::train {

/// Left bond, right bond, upper leg, lower leg.
using Shape = std::array<std::int64_t, 4>;

/// Of a chain of cores with these extents, which must be a train.
WEFT_COLD inline std::vector<Shape> checked_shapes(std::span<const Extents<dynamic>> cores) {
  if (cores.empty()) fail({"a tensor train needs at least one core"});
  std::vector<Shape> shapes;
  for (std::size_t site = 0; site < cores.size(); ++site) {
    const Extents<dynamic>& core = cores[site];
    const auto refuse = [&](std::initializer_list<Piece> cause) {
      fail({"the core at site ", site, " has the shape ", shape_text(core), ", but ", join(cause)});
    };
    if (core.order() != 3 && core.order() != 4) refuse({"a core is [left, right, up] or [left, right, up, down]"});
    if (core.order() != cores[0].order()) refuse({"that at site 0 has ", cores[0].order(), " axes"});
    if (core.size() == 0) refuse({"no extent of a core may be 0"});
    if (site == 0 && core[0] != 1) refuse({"the first bond must be 1; periodic trains are not supported"});
    if (site > 0 && core[0] != shapes.back()[1]) {
      refuse({"its left bond must be ", shapes.back()[1], ", the right bond of site ", site - 1});
    }
    if (site + 1 == cores.size() && core[1] != 1)
      refuse({"the last bond must be 1: cores are missing, or the train is periodic, which is not supported"});
    shapes.push_back({core[0], core[1], core[2], core.order() == 4 ? core[3] : 1});
  }
  return shapes;
}

template <class T>
std::vector<T> values_of(const AnySource<T>& source) {
  std::vector<T> values(static_cast<std::size_t>(source.extents().size()));
  source.read(0, std::span(values));
  return values;
}

}  // namespace detail::train

/// A matrix product state or operator. Its cores lie in host memory or in files, never change, and are the same on
/// every rank; `B` and `D` say where its operations compute. Copies share the cores.
template <class P, class B = detail::DefaultBackend, class D = Local>
class TensorTrain {
  static_assert(detail::LibraryNumber<P> && std::is_same_v<P, detail::host_t<P>>,
                "weft: a TensorTrain holds float, double, std::complex<float> or std::complex<double>");

 public:
  using value_type = P;
  using precision_type = P;
  using backend_type = B;
  using distribution_type = D;

  /// All cores are [left, right, up, down], for an MPO, or all are [left, right, up], for an MPS. None is read yet.
  TensorTrain(std::vector<AnySource<P>> cores, const B& backend = {}, const D& distribution = {})
      : backend_(backend), distribution_(distribution) {
    std::vector<Extents<dynamic>> extents;
    extents.reserve(cores.size());
    for (const AnySource<P>& core : cores) extents.push_back(core.extents());
    cores_ = std::make_shared<const Cores>(Cores{std::move(cores), detail::train::checked_shapes(extents)});
  }

  /// Copies the cores to host memory.
  template <int Rank, class CoreB, class CoreD>
  TensorTrain(const std::vector<Array<P, Rank, CoreB, CoreD>>& cores, const B& backend, const D& distribution = {})
      : TensorTrain(copies_of(cores), backend, distribution) {}
  /// The same, on the backend of the first core if that is a `B`.
  template <int Rank, class CoreB, class CoreD>
  TensorTrain(const std::vector<Array<P, Rank, CoreB, CoreD>>& cores)
      : TensorTrain(copies_of(cores), cores.empty() ? B{} : detail::same_or_default<B>(cores[0].space().backend())) {}

  // No moves, which would leave a train without cores.
  TensorTrain(const TensorTrain&) = default;
  TensorTrain& operator=(const TensorTrain&) = default;
  ~TensorTrain() = default;

  int sites() const { return static_cast<int>(cores_->shapes.size()); }
  bool is_mps() const { return cores_->sources[0].extents().order() == 3; }

  /// Left bond, right bond, upper leg and lower leg, which is 1 for an MPS.
  std::array<std::int64_t, 4> shape(int site) const { return cores_->shapes[checked(site)]; }

  /// The `sites() - 1` bonds between neighbours.
  std::vector<std::int64_t> bonds() const {
    std::vector<std::int64_t> bonds;
    for (int site = 1; site < sites(); ++site) bonds.push_back(shape(site)[0]);
    return bonds;
  }

  const AnySource<P>& source(int site) const { return cores_->sources[checked(site)]; }

  /// A copy in the memory of the backend, with as many axes as its source.
  Tensor<P, B> core(int site) const {
    return {Space<dynamic, B, Local>(source(site).extents(), backend_), detail::train::values_of(source(site))};
  }

  const B& backend() const { return backend_; }
  const D& distribution() const { return distribution_; }

 private:
  struct Cores {
    std::vector<AnySource<P>> sources;
    std::vector<detail::train::Shape> shapes;
  };

  template <class Core>
  static std::vector<AnySource<P>> copies_of(const std::vector<Core>& cores) {
    std::vector<AnySource<P>> sources;
    sources.reserve(cores.size());
    for (const Core& core : cores) sources.emplace_back(MemorySource<P>(to_host(core), core.space().extents()));
    return sources;
  }

  std::size_t checked(int site) const {
    if (site < 0 || site >= sites()) detail::fail({"a train of ", sites(), " sites has no site ", site});
    return static_cast<std::size_t>(site);
  }

  std::shared_ptr<const Cores> cores_;
  B backend_;
  D distribution_;
};

}  // namespace weft
