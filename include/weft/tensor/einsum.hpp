#pragma once

#include <cstdint>
#include <memory>
#include <ostream>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/dense/array.hpp"
#include "weft/tensor/lower.hpp"
#include "weft/tensor/report.hpp"

namespace weft {
namespace detail {

template <class List>
concept DenseList =
    Dense<typename std::remove_cvref_t<List>::value_type> &&
    std::is_same_v<std::remove_cvref_t<List>, std::vector<typename std::remove_cvref_t<List>::value_type>>;

template <class... Operands>
concept EinsumOperands = sizeof...(Operands) > 0 && ((ArrayExpression<Operands> && ...) ||
                                                     (sizeof...(Operands) == 1 && (DenseList<Operands> && ...)));

template <class E>
auto einsum_operand(E&& e) {
  if constexpr (DenseList<E>) {
    using List = std::remove_cvref_t<E>;
    if (e.empty()) fail({"einsum: the list of operands is empty"});
    if constexpr (std::is_lvalue_reference_v<E>) {
      return ArrayList<typename List::value_type>{{std::shared_ptr<void>(), &e}};
    } else {
      return ArrayList<typename List::value_type>{std::make_shared<const List>(std::forward<E>(e))};
    }
  } else {
    return operand(std::forward<E>(e));
  }
}

}  // namespace detail

/// The sum, over each label that the result lacks, of the products of the operands' entries. The operands are arrays
/// or formulas, or one `std::vector` of arrays. A result without labels has the shape (1).
template <class... Operands>
  requires detail::EinsumOperands<Operands...>
auto einsum(const EinsumEquation& equation, Operands&&... operands) {
  return detail::make_node(detail::Contracting{equation}, detail::einsum_operand(std::forward<Operands>(operands))...);
}

template <class... Others>
void einsum(const EinsumEquation& /*equation*/, Others&&... /*others*/) {
  static_assert(detail::never<Others...>,
                "weft: einsum() takes dense arrays, or one std::vector of them; numbers go in front of it, and options "
                "into an EinsumPlan");
}

/// An `einsum` that is planned from shapes and maps alone, within a budget, for operands of precision `P`.
template <class P, class B = detail::DefaultBackend, class D = Local>
class EinsumPlan {
 public:
  using space_type = Space<dynamic, B, D>;

  /// The result gets the map for which the fewest bytes move.
  EinsumPlan(const EinsumEquation& equation, const std::vector<space_type>& operands, const EinsumOptions& options = {})
      : op_{equation} {
    plan(operands, nullptr, options);
  }

  // A template, so that braces always mean options.
  template <int Rank>
  EinsumPlan(const EinsumEquation& equation, const std::vector<space_type>& operands, const Space<Rank, B, D>& result,
             const EinsumOptions& options = {})
      : op_{equation}, range_(result) {
    plan(operands, &range_, options);
  }

  /// Lazy, like `einsum`. The operands have the planned shapes.
  template <class... Operands>
    requires detail::EinsumOperands<Operands...>
  auto operator()(Operands&&... operands) const {
    return detail::make_node(op_, detail::einsum_operand(std::forward<Operands>(operands))...);
  }

  const space_type& range() const { return range_; }
  const EinsumPath& path() const { return (program_ ? program_->problem : op_.planned->problem()).path; }
  /// Of all ranks, with what slices repeat but without what copies of a replicated array do.
  double flops() const { return program_ ? program_->schedule.flops : 0; }
  /// The bytes that each rank takes.
  std::int64_t workspace() const { return program_ ? static_cast<std::int64_t>(program_->schedule.workspace) : 0; }
  /// The bytes that all ranks together receive.
  std::int64_t communication() const { return program_ ? static_cast<std::int64_t>(program_->schedule.bytes_sent) : 0; }
  std::int64_t slices() const { return program_ ? program_->schedule.slices : 1; }

  friend std::ostream& operator<<(std::ostream& out, const EinsumPlan& plan) {
    if (!plan.program_) return out << plan.op_.equation << ": no terms\n";
    return out << detail::tensor::Report(plan.op_.equation, *plan.program_).text();
  }

 private:
  using Product = typename detail::ProductTraits<dynamic, Tensor<P, B, D>>::type;
  using Stored = detail::storage_t<P>;
  using Kernels =
      detail::tensor::kernels_for<B, typename Product::compute, detail::storage_t<typename Product::precision>, Stored>;

  void plan(const std::vector<space_type>& spaces, const space_type* result, const EinsumOptions& options) {
    if (spaces.empty()) detail::fail({"einsum: the list of operands is empty"});
    detail::Evaluation<B> ranks;
    std::vector<detail::tensor::Given> operands;
    for (const space_type& space : spaces) {
      ranks.join(detail::partition_of(space));
      const detail::WholeArray array{detail::Memory::at(nullptr), detail::Width::of<Stored>(), space.size(),
                                     detail::partition_of(space)};
      operands.emplace_back(array, space.extents(), Kernels::template format<Stored>());
    }
    if (result != nullptr) ranks.join(detail::partition_of(*result));

    detail::Fingerprint fingerprint{"the equation, the shapes, the maps or the options of an EinsumPlan"};
    const auto work = [&] {
      const detail::tensor::Arithmetic arithmetic = Kernels::arithmetic(detail::uses_tf32<P>);
      op_.planned = detail::tensor::Contraction::of(op_.equation, options, operands, arithmetic);
      const Extents<dynamic>& extents = op_.planned->extents();
      if (result == nullptr) {
        const auto natural =
            detail::is_several(ranks.team()) ? op_.planned->natural_range(ranks.shared_team()) : nullptr;
        range_ = {extents, spaces[0].backend(), detail::distribution_to_adopt(D{}, natural.get(), ranks)};
      }
      if (range_.extents() != extents) detail::fail_shapes("the result of an EinsumPlan", range_.extents(), extents);
      if (const detail::Partition* const partition = detail::partition_of(range_)) {
        op_.range = partition->shared_from_this();
        partition->add_to(fingerprint);
      }
      if (!op_.planned->is_empty()) program_ = op_.planned->program(op_.range.get());
      op_.planned->add_to(fingerprint);
    };
    detail::on_all_ranks(ranks.team(), work, fingerprint);
  }

  detail::Contracting op_;
  space_type range_;
  std::shared_ptr<const detail::tensor::Program> program_;
};

}  // namespace weft
