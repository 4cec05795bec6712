#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <utility>

#include "weft/sparse/compressed.hpp"

namespace weft {

/// The positions of the contributions to a sparse matrix `M`, sorted and routed once for any number of lists of values.
/// Each rank gives its own lists, in host memory or as weft vectors.
template <detail::SparseMatrix M>
class Pattern {
  using Where = detail::site_for<M>;
  using Global = typename Where::Global;
  using B = typename M::backend_type;
  using P = typename M::precision_type;
  using T = detail::compute_t<P>;

 public:
  /// The positions may repeat, and lie in the rows of any rank.
  template <detail::IndexList I = std::initializer_list<std::int64_t>,
            detail::IndexList J = std::initializer_list<std::int64_t>>
  Pattern(std::int64_t rows, std::int64_t cols, const I& i, const J& j, const B& backend = {},
          const typename M::distribution_type& distribution = {})
      : Pattern(detail::Access{}, detail::Frame(rows, cols, distribution), i, j, backend) {}

  template <class I, class J>
  Pattern(detail::Access, const detail::Frame& frame, const I& i, const J& j, const B& backend)
      : backend_(backend), assembly_(detail::at_site<Where>(backend, [&](Where site) {
          site.evaluation.join(frame.range.get());
          detail::Held<Global> rows, columns;
          detail::check_frame<typename M::index_type>(frame, [&] {
            count_ = std::ssize(detail::span_of(i));
            if (std::ssize(detail::span_of(j)) != count_) {
              detail::fail({"a Pattern needs lists of one length, but has ", count_, " rows and ",
                            detail::span_of(j).size(), " columns"});
            }
            rows = checked(site, "i", i, frame.rows);
            columns = checked(site, "j", j, frame.cols);
          });
          auto assembly = std::make_shared<const detail::Assembly<Where>>(site, frame, count_, rows.data, columns.data);
          form_ = detail::local_form(site, assembly->skeleton());
          return assembly;
        })) {}

  /// The matrix with the sums of the values at their positions.
  template <detail::ValueList V = std::initializer_list<value_t<M>>>
  [[nodiscard]] M assemble(const V& values) const {
    detail::Share<detail::storage_t<P>, typename M::index_type, B> share{nullptr, form_.halo};
    sum(values, nullptr, [&] {
      share.storage =
          detail::storage_for<M>::owning(backend_, form_.structure, {backend_, form_.structure->at.entries});
      share.storage->expect_new_values();
      return share.storage->values_to_change();
    });
    return M(detail::Access{}, std::move(share));
  }

  /// The same into a matrix: in place if it came from this pattern, and otherwise by replacing it.
  template <detail::ValueList V = std::initializer_list<value_t<M>>>
  void assemble(const V& values, M& matrix) const {
    if (detail::Access::storage(matrix).structure() != form_.structure) {
      matrix = assemble(values);
      return;
    }
    auto& storage = detail::Access::storage_to_change(matrix);
    sum(values, storage.values_to_change(), [&] { return storage.values_to_change(); });
    storage.set_values(storage.values_to_change());
  }

 private:
  template <class List>
  detail::Held<Global> checked(Where site, const char* name, const List& list, std::int64_t extent) const {
    auto indices = detail::on_backend(site.evaluation, list);
    detail::check_indices(backend_, name, indices.data, count_, extent);
    return detail::converted_list<Global>(backend_, std::move(indices), count_);
  }

  /// `overwritten` are the values of the destination, if the user may have given those.
  template <class V, class Destination>
  void sum(const V& values, const detail::storage_t<P>* overwritten, const Destination& destination) const {
    detail::Evaluation<B> evaluation;
    evaluation.offer(backend_, detail::Pull::array);
    detail::Held<T> given;
    detail::on_all_ranks(assembly_->skeleton().frame.ranks(), [&] {
      if (std::ssize(detail::span_of(values)) != count_) {
        detail::fail(
            {"the Pattern has ", count_, " positions, but there are ", detail::span_of(values).size(), " values"});
      }
      given = detail::converted_list<T>(backend_, detail::on_backend(evaluation, values), count_);
      if (overwritten != nullptr && overlap(detail::Region::of(given.data, count_),
                                            detail::Region::of(overwritten, form_.structure->at.entries))) {
        given = detail::transferred<T>(backend_, given.data, count_, backend_);
      }
    });
    assembly_->template sum<T>(given.data, destination);
  }

  B backend_;
  std::int64_t count_ = 0;
  detail::LocalForm<typename M::index_type> form_;
  std::shared_ptr<const detail::Assembly<Where>> assembly_;
};

}  // namespace weft
