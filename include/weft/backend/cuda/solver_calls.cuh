#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <tuple>

#include "weft/backend/cuda/blas_handle.cuh"
#include "weft/backend/cuda/data_type.cuh"
#include "weft/backend/cuda/engine.cuh"
#include "weft/backend/cuda/solver_handle.cuh"
#include "weft/backend/factorisations.hpp"

/// Panels as arguments of cuSOLVER and cuBLAS.
namespace weft::detail::gpu::solver {

template <class T>
using Theirs = decltype(one_for<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));

template <class T>
Theirs<T> number(int whole) {
  return std::bit_cast<Theirs<T>>(convert<T>(whole));
}

template <class T>
Theirs<T>* at(const Panel<T>& panel) {
  return reinterpret_cast<Theirs<T>*>(panel.data());
}

/// Calls a routine of the 64-bit interface with the workspaces that `size_of` asks for the same arguments, and then
/// the pointers to which it reports.
template <class SizeOf, class Routine, class Reports, class... Arguments>
[[nodiscard]] cusolverStatus_t try_with_workspace(const Cuda& b, const char* activity, SizeOf size_of, Routine routine,
                                                  const Reports& reports, Arguments... arguments) {
  const OnDevice scope(b.device);
  auto& [handle, parameters, on_host] = solver_handle(b);
  std::size_t device_bytes = 0, host_bytes = 0;
  check(size_of(handle.get(), parameters.get(), arguments..., &device_bytes, &host_bytes), activity);
  const Buffer<std::byte> on_device(b, static_cast<std::int64_t>(device_bytes) + 1);
  if (on_host.size() < host_bytes) on_host.resize(host_bytes);
  const std::tuple inputs(handle.get(), parameters.get(), arguments..., on_device.data(), device_bytes, on_host.data(),
                          host_bytes);
  return std::apply(routine, std::tuple_cat(inputs, reports));
}

template <class... Rest>
void with_workspace(const Cuda& b, const char* activity, Rest... rest) {
  check(try_with_workspace(b, activity, rest...), activity);
}

template <class T>
void adjoint_of_top(const Cuda& b, const Panel<T>& a, Panel<T>& square) {
  constexpr auto geam = one_for<T>(cublasSgeam_64, cublasDgeam_64, cublasCgeam_64, cublasZgeam_64);
  const Theirs<T> one = number<T>(1), zero{};
  const std::int64_t n = square.rows;
  const OnDevice scope(b.device);
  check(geam(blas_handle(b), CUBLAS_OP_C, CUBLAS_OP_C, n, n, &one, at(a), a.rows, &zero, at(a), a.rows, at(square), n),
        "transposing a factor");
}

template <class T>
struct AddIdentity {
  T* data;
  std::int64_t rows;

  WEFT_FN void operator()(std::int64_t k) const { data[k * (rows + 1)] = data[k * (rows + 1)] + T(1); }
};

}  // namespace weft::detail::gpu::solver
