#pragma once

#include <vector>

#include "common.hpp"

namespace names {

inline Values entries(const auto& A) { return weft::to_host(weft::to_dense(A)); }

template <class = void>
void sparse_building() {
  const Values upper{1, 2, 0, 3};
  Csr A = weft::from_triplets<Csr>(2, 2, {0, 0, 1}, {0, 1, 1}, {1, 2, 3});
  expect(entries(A) == upper && A.nnz() == 3 && A.local_nnz() == 3 && A.bytes() > 0 && A.local().columns[1] == 1);
  expect(weft::Csc<double>(A).nnz() == 3 && weft::Coo<double>(A).nnz() == 3 && weft::Dia<double>(A).nnz() == 3);
  const weft::Triplets triplets = weft::to_host(A);
  expect(triplets.i[2] == 1 && triplets.j[2] == 1 && triplets.v[2] == 3);
  const weft::CompressedArrays arrays = weft::to_compressed(A);
  expect(entries(weft::from_compressed<Csr>(2, 2, arrays.offsets, arrays.indices, arrays.values)) == upper);
  const weft::Diagonals bands = weft::to_diagonals(A);
  expect(entries(weft::from_diagonals<Csr>(bands.rows, bands.cols, bands.offsets, bands.data)) == upper);
  expect(entries(weft::diags<Csr>({{-1}, {2}, {-1}}, {-1, 0, 1}, 3, 3)) == entries(weft::laplacian<Csr>({3})));
  expect(weft::eye<Csr>(4).nnz() == 4 && weft::random<Csr>(4, 4, 0.5, 1).nnz() == 8);

  for (const auto layout : {weft::Layout::rows, weft::Layout::sliced, weft::Layout::automatic}) {
    A.use_layout(layout);
    A.values_changed();
    expect(weft::to_host(A * weft::ones(2)) == Values{3, 3});
  }
}

template <class = void>
void sparse_algebra() {
  Csr A = weft::laplacian<Csr>({2});
  const Vec x{1, 2};
  expect(weft::trace(A).value() == 4 && weft::norm(A, weft::Norm::one).value() == 3);
  expect(weft::norm(A, weft::Norm::frobenius).value() > weft::norm(A, weft::Norm::infinity).value());
  expect(entries(weft::scale_rows(weft::scale_columns(A, x), x)) == Values{2, -2, -2, 8});
  expect(weft::to_host(weft::over(weft::MinPlus{}, A) * x) == Values{1, 0});
  const weft::MaxPlus tropical;
  expect(tropical.add(static_cast<double>(tropical.zero()), tropical.multiply(1.0, 2.0)) == 3);
  expect(weft::to_host(weft::inverse_of_lower(A, weft::UnitDiagonal{}) * x) == Values{1, 3});
  expect(weft::to_host(weft::inverse_of_upper(A) * x) == Values{1, 1});

  expect(weft::tril(A).nnz() == 3 && weft::triu(A, 1).nnz() == 1 && weft::prune(A, 1).nnz() == 2);
  expect(entries(weft::submatrix(A, {1, 2}, {0, 2})) == entries(weft::take(A, std::vector{1})));
  expect(weft::reverse_cuthill_mckee(A).size() == 2 && weft::kron(A, A).nnz() == 16 && weft::kronsum(A, A).nnz() == 12);
  expect(weft::hstack(A, A).cols() == 4 && weft::vstack(A, A).rows() == 4);
  expect(weft::blocks<Csr>({{A, nullptr}, {nullptr, A}}).nnz() == 8);
  weft::set_diagonal(A, x);
  expect(weft::to_host(weft::diagonal(A)) == Values{1, 2});
}

template <class = void>
void reassembly() {
  weft::Assembler<Csr> assembler(2, 2);
  for (const auto i : assembler.my_rows()) assembler.add(i, i, 1);
  Csr A = assembler.finish(), square;
  A.set_values({2, 3});
  weft::SparsePlan plan;
  plan.assign(square, A * A);
  const std::vector<int> both{0, 1};
  expect(entries(square) == entries(weft::Pattern<Csr>(2, 2, both, both).assemble(Values{4, 9})));
  Vec b(2);
  weft::constrain(A, b, weft::iota(2) == 0, 5.0);
  expect(weft::to_host(b) == Values{5, 0});
}

}  // namespace names
