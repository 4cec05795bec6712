#pragma once

#include <stdexcept>
#include <type_traits>
#include <utility>

#include <benchmark/benchmark.h>
#include <weft/weft.hpp>

#include "contestants/weft_view.hpp"
#include "harness/fingerprint.hpp"
#include "harness/operation_trial.hpp"
#include "problems/operands.hpp"
#include "problems/refresh_problem.hpp"
#include "problems/triplets.hpp"

namespace bench {

/// The sparse operations as a user writes them, on ordinary matrices that choose their own layout.
template <class Backend>
class WeftSparse {
 public:
  static void add(const OperationRow& row) {
    switch (row.operation) {
      case Operation::spmv:
        return row.add<Spmv>("weft");
      case Operation::spmm:
        return row.add<Spmm>("weft");
      case Operation::spgemm:
        row.add<Spgemm>("weft");
        return row.add<PlannedSpgemm>("weft numeric");
      case Operation::sddmm:
        return row.add<Sddmm>("weft");
      case Operation::coo_to_csr:
        return row.add<std::conditional_t<std::is_same_v<Backend, weft::OpenMP>, FromTriplets, FromPattern>>("weft");
      case Operation::refresh:
        row.add<SetValues>("weft");
        row.add<RefreshedProduct>("weft product");
        return row.add<Reassemble>("weft assemble");
    }
  }

 private:
  using Csr = weft::Csr<double, Backend>;
  using Vector = weft::Vector<double, Backend>;
  using Matrix = weft::Matrix<double, Backend>;
  using Indices = weft::Vector<Index, Backend>;

  static Matrix dense_copy(const HostArray<double>& values) {
    return Matrix(values.size() / dense_columns, dense_columns, values.span());
  }

  struct OnBackend {
    static void wait() { Backend{}.wait(); }
  };

  struct SparseResult : OnBackend {
    void describe(benchmark::UserCounters& counters) const {
      const auto host = weft::to_compressed(result);
      Fingerprint::sparse(static_cast<Index>(host.rows), host.offsets.data(), host.indices.data(), host.values.data())
          .describe(counters);
    }

    Csr result;
  };

  struct Spmv : OnBackend {
    explicit Spmv(const HostCsr& matrix) : A(weft_view(matrix)), x(operand_x(matrix).span()), y(A.range()) {}

    void launch() { y = A * x; }
    void describe(benchmark::UserCounters& counters) const { Fingerprint::dense(to_host(y), 1).describe(counters); }

    Csr A;
    Vector x, y;
  };

  struct Spmm : OnBackend {
    explicit Spmm(const HostCsr& matrix)
        : A(weft_view(matrix)), X(dense_copy(operand_x(matrix, dense_columns))), Y(X.space()) {}

    void launch() { Y = A * X; }
    void describe(benchmark::UserCounters& counters) const {
      Fingerprint::dense(to_host(Y), dense_columns).describe(counters);
    }

    Csr A;
    Matrix X, Y;
  };

  struct Spgemm : SparseResult {
    explicit Spgemm(const HostCsr& matrix) : A(weft_view(matrix)) {}

    void launch() {
      Csr C = A * A;
      this->result = std::move(C);
    }

    Csr A;
  };

  struct PlannedSpgemm : SparseResult {
    explicit PlannedSpgemm(const HostCsr& matrix) : A(weft_view(matrix)) {}

    void launch() { plan.assign(this->result, A * A); }

    Csr A;
    weft::SparsePlan plan;
  };

  struct Sddmm : SparseResult {
    explicit Sddmm(const HostCsr& matrix)
        : S(weft_view(matrix)), P(dense_copy(operand_p(matrix))), Q(dense_copy(operand_q(matrix))) {}

    void launch() { this->result = multiply(S, P * transpose(Q)); }

    Csr S;
    Matrix P, Q;
  };

  struct FromTriplets : SparseResult {
    explicit FromTriplets(const HostCsr& matrix) : rows(matrix.rows()), given(matrix) {}

    void launch() {
      this->result = weft::from_triplets<Csr>(rows, rows, given.i.span(), given.j.span(), given.v.span());
    }

    Index rows;
    ShuffledTriplets given;
  };

  /// From triplets in the backend's memory.
  struct FromPattern : SparseResult {
    explicit FromPattern(const HostCsr& matrix) : FromPattern(matrix.rows(), ShuffledTriplets(matrix)) {}
    FromPattern(Index size, const ShuffledTriplets& given)
        : rows(size), i(given.i.span()), j(given.j.span()), v(given.v.span()) {}

    void launch() { this->result = weft::Pattern<Csr>(rows, rows, i, j).assemble(v); }

    Index rows;
    Indices i, j;
    Vector v;
  };

  /// Each of these first gives A twice the new values, so that the check fails unless the timed calls change them.
  struct Refresh : OnBackend {
    explicit Refresh(const HostCsr& matrix) : problem(matrix), x(problem.x.span()), y(x.space()) {}

    void describe(benchmark::UserCounters&) {
      y = A * x;
      if (!problem.is_product(to_host(y))) throw std::runtime_error("wrong product with the new values");
    }

    RefreshProblem problem;
    Csr A;
    Vector v, x, y;
  };

  struct SetValues : Refresh {
    explicit SetValues(const HostCsr& matrix) : Refresh(matrix) {
      this->v = this->problem.values.span();
      const Vector doubled = 2 * this->v;
      this->A = Csr(weft_view(matrix));
      this->A.use_layout(weft::Layout::sliced);
      this->A.set_values(doubled);
    }

    void launch() { this->A.set_values(this->v); }
  };

  /// What a refresh is measured in. A stencil with new values is slower than it was with constant ones.
  struct RefreshedProduct : SetValues {
    explicit RefreshedProduct(const HostCsr& matrix) : SetValues(matrix) { SetValues::launch(); }

    void launch() { this->y = this->A * this->x; }
  };

  struct Reassemble : Refresh {
    explicit Reassemble(const HostCsr& matrix) : Refresh(matrix), pattern(shuffle(matrix)) {
      const Vector doubled = 2 * this->v;
      this->A = pattern.assemble(doubled);
      this->A.use_layout(weft::Layout::sliced);
    }

    void launch() { pattern.assemble(this->v, this->A); }

    /// Leaves the new values in v, in the order of the pattern's triplets.
    weft::Pattern<Csr> shuffle(const HostCsr& matrix) {
      const ShuffledTriplets given(matrix, this->problem.values);
      const Indices i(given.i.span()), j(given.j.span());
      this->v = given.v.span();
      return weft::Pattern<Csr>(matrix.rows(), matrix.rows(), i, j);
    }

    weft::Pattern<Csr> pattern;
  };
};

}  // namespace bench
