#pragma once

// The preconditioner that a Request names.

#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <weft/weft.hpp>

#include "any_operator.hpp"
#include "request.hpp"

namespace weft_solve {

/// Returns what `build` does, and adds a way out to its refusal of the matrix.
auto with_advice(const auto& build) {
  try {
    return build();
  } catch (const weft::OutOfMemory&) {
    throw;
  } catch (const weft::Error& error) {
    throw std::runtime_error(std::string(error.what()) + "; try --precond none");
  }
}

template <class Vec, class Matrix>
AnyOperator<Vec> built_from(const Request& request, const Matrix& A) {
  using Any = AnyOperator<Vec>;
  const Preconditioner kind = *request.preconditioner;
  if (kind == Preconditioner::jacobi) return Any::owning(weft::Jacobi(A));
  if (kind == Preconditioner::block_jacobi) return Any::owning(weft::BlockJacobi(A, request.block_size.value_or(4)));
  if (kind == Preconditioner::chebyshev) return Any::owning(weft::Chebyshev(A));
  if (kind == Preconditioner::ilu0) return Any::owning(weft::Ilu0(A));
  if (kind == Preconditioner::ic0) return Any::owning(weft::Ic0(A));
  const weft::AmgOptions options{.block_size = request.block_size.value_or(1)};
  const auto amg = std::make_shared<const weft::Amg<Matrix>>(A, options);
  if (request.explain) std::cout << *amg << '\n';
  return {A.domain(), A.domain(), [amg](typename Any::In x, typename Any::Out y) { y = *amg * x; }, nullptr};
}

/// Built in `Wide` numbers whatever the precision of the solve, since each further type takes long to compile.
template <class Wide, class Vec, class Matrix>
AnyOperator<Vec> preconditioner_for(const Request& request, const Matrix& A) {
  using In = typename AnyOperator<Vec>::In;
  using Out = typename AnyOperator<Vec>::Out;
  using WideMatrix = weft::Csr<Wide, typename Matrix::backend_type, typename Matrix::distribution_type>;
  using WideVec = weft::Vector<Wide, typename Matrix::backend_type, typename Matrix::distribution_type>;
  if (request.preconditioner == Preconditioner::none) {
    const auto copy = [](In x, Out y) { y = x; };
    return {A.domain(), A.domain(), copy, copy};
  }
  auto wide = with_advice([&] {
    if constexpr (std::is_same_v<Matrix, WideMatrix>) {
      return built_from<WideVec>(request, A);
    } else {
      return built_from<WideVec>(request, WideMatrix(A));
    }
  });
  if constexpr (std::is_same_v<Vec, WideVec>) {
    return wide;
  } else {
    const auto narrowed = [](const auto& multiply) {
      return [multiply](In x, Out y) {
        const WideVec operand = weft::cast<Wide>(x);
        WideVec product(y.space());
        multiply(operand, product);
        y = weft::cast<weft::value_t<Vec>>(product);
      };
    };
    return {wide.from, wide.to, narrowed(wide.forward), narrowed(wide.backward)};
  }
}

}  // namespace weft_solve
