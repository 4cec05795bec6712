#pragma once

#include <cublasLt.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "weft/backend/cuda/blas_handle.cuh"
#include "weft/backend/cuda/data_type.cuh"
#include "weft/backend/cuda/engine.cuh"
#include "weft/backend/cuda/fill_matrices.cuh"
#include "weft/backend/cuda/matrix_vector.cuh"
#include "weft/backend/cuda/thin_product.cuh"

namespace weft::detail {
namespace gpu {

template <class S>
concept Float8 = Narrow<S> && sizeof(S) == 1;

struct Nothing {
  WEFT_FN void operator()(std::int64_t) const {}
};

/// A `BlasCall` in the terms of cuBLAS, which is column-major and so computes cᵀ = b aᵀ.
struct CublasGemm {
  struct Matrix {
    const void* data;
    cudaDataType type;
    std::int64_t pitch, batch_pitch;
    cublasOperation_t operation;
    std::int64_t width;

    void* member(std::int64_t index) const {
      return static_cast<std::byte*>(const_cast<void*>(data)) + index * batch_pitch * width;
    }
  };
  static constexpr const char* activity = "multiplying matrices";

  GemmShape shape;
  Matrix left, right, result;
  const void *alpha, *beta;
  bool has_cells;
  cublasComputeType_t compute;
  void* workspace;
  std::size_t workspace_bytes;

  template <class S>
  static Matrix of(const BlasFactor<S>& factor, bool is_transposed) {
    const cublasOperation_t operation = factor.is_conjugated ? CUBLAS_OP_C : is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    return {factor.data, data_type<S>, factor.pitch, factor.batch_pitch, operation, sizeof(S)};
  }

  void run(cublasHandle_t handle) const {
    check(cublasSetWorkspace(handle, workspace, workspace_bytes), activity);
    check(cublasSetPointerMode(handle, has_cells ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST), activity);
    if (shape.batch > 1) {
      const cublasStatus_t status = cublasGemmStridedBatchedEx_64(
          handle, left.operation, right.operation, shape.cols, shape.rows, shape.depth, alpha, left.data, left.type,
          left.pitch, left.batch_pitch, right.data, right.type, right.pitch, right.batch_pitch, beta, result.member(0),
          result.type, result.pitch, result.batch_pitch, shape.batch, compute, CUBLAS_GEMM_DEFAULT);
      // cuBLAS 13.1 may refuse a batch of integers, whose members then go one by one.
      if (status != CUBLAS_STATUS_NOT_SUPPORTED || compute != CUBLAS_COMPUTE_32I) return check(status, activity);
    }
    for (std::int64_t member = 0; member < shape.batch; ++member) {
      check(cublasGemmEx_64(handle, left.operation, right.operation, shape.cols, shape.rows, shape.depth, alpha,
                            left.member(member), left.type, left.pitch, right.member(member), right.type, right.pitch,
                            beta, result.member(member), result.type, result.pitch, compute, CUBLAS_GEMM_DEFAULT),
            activity);
    }
  }

  /// Only cublasLt has the 8-bit floats.
  void run_light(cublasLtHandle_t handle, cudaStream_t stream) const {
    const auto set = [](auto setter, auto* target, auto attribute, auto value) {
      check(setter(target, attribute, &value, sizeof value), activity);
    };
    cublasLtMatmulDescOpaque_t product;
    check(cublasLtMatmulDescInit(&product, compute, CUDA_R_32F), activity);
    set(cublasLtMatmulDescSetAttribute, &product, CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
    set(cublasLtMatmulDescSetAttribute, &product, CUBLASLT_MATMUL_DESC_POINTER_MODE,
        has_cells ? CUBLASLT_POINTER_MODE_DEVICE : CUBLASLT_POINTER_MODE_HOST);

    const auto layout_of = [&](const Matrix& matrix, std::int64_t length, std::int64_t lines) {
      cublasLtMatrixLayoutOpaque_t layout;
      check(cublasLtMatrixLayoutInit(&layout, matrix.type, length, lines, matrix.pitch), activity);
      if (shape.batch == 1) return layout;
      set(cublasLtMatrixLayoutSetAttribute, &layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<int>(shape.batch));
      set(cublasLtMatrixLayoutSetAttribute, &layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, matrix.batch_pitch);
      return layout;
    };
    auto a = layout_of(left, shape.depth, shape.cols), b = layout_of(right, shape.depth, shape.rows),
         c = layout_of(result, shape.cols, shape.rows);

    cublasLtMatmulPreferenceOpaque_t wishes;
    check(cublasLtMatmulPreferenceInit(&wishes), activity);
    const auto wish = [&](auto attribute, auto value) {
      set(cublasLtMatmulPreferenceSetAttribute, &wishes, attribute, value);
    };
    wish(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace_bytes);
    wish(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
    for (const auto alignment :
         {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
          CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}) {
      wish(alignment, 16);
    }
    cublasLtMatmulHeuristicResult_t choice{};
    int found = 0;
    const cublasStatus_t status =
        cublasLtMatmulAlgoGetHeuristic(handle, &product, &a, &b, &c, &c, &wishes, 1, &choice, &found);
    if (status != CUBLAS_STATUS_SUCCESS || found == 0) {
      fail<DeviceFailure>({"cuBLAS has no product of 8-bit floats for this GPU; cast them to float16"});
    }
    check(cublasLtMatmul(handle, &product, alpha, left.data, &a, right.data, &b, beta, result.data, &c,
                         result.member(0), &c, &choice.algo, workspace, workspace_bytes, stream),
          activity);
  }
};

}  // namespace gpu

template <>
struct Blas<Cuda> {
  template <class T, class SA, class SB>
  class Types {
    using RA = real_of<SA>;
    using RB = real_of<SB>;
    static constexpr bool are_bytes = Integer<T> && std::is_same_v<SA, std::int8_t> && std::is_same_v<SB, std::int8_t>;
    static constexpr bool are_narrow = std::is_same_v<real_of<T>, float> && Complex<SA> == Complex<T> &&
                                       Complex<SB> == Complex<T> && Narrow<RA> && Narrow<RB> &&
                                       (std::is_same_v<RA, RB> || sizeof(RA) + sizeof(RB) == 2);
    // cuBLAS does not multiply e5m2 by itself. Complex ones get here again, as real ones.
    static constexpr bool need_half = std::is_same_v<SA, float8_e5m2> && std::is_same_v<SB, float8_e5m2>;
    using Wide = std::conditional_t<Floating<T>, T, complex_if<double, T>>;
    template <class S>
    using Taken =
        std::conditional_t<are_narrow && need_half, float16, std::conditional_t<are_narrow || are_bytes, S, Wide>>;

   public:
    using Left = Taken<SA>;
    using Right = Taken<SB>;
    using Sum = std::conditional_t<are_bytes, std::int32_t, Wide>;
  };

  template <class W, class SC>
  static constexpr bool writes = Integer<W>       ? std::is_same_v<SC, std::int32_t>
                                 : gpu::Float8<W> ? std::is_same_v<SC, float> || (Narrow<SC> && sizeof(SC) == 2)
                                                  : std::is_same_v<SC, W> || std::is_same_v<SC, compute_t<W>>;

  static constexpr std::int64_t workspace_bytes = 32 << 20;  // as NVIDIA advises for Hopper

  template <class W>
  static BlasRules rules(const GemmShape& shape, bool allows_tf32) {
    constexpr std::int64_t width = sizeof(W), staged_entries = 1 << 28, side = 1 << 14;
    // Bytes have only kernels that read 16 at a time. Other tensor cores fall to slow ones, which a copy is worth
    // avoiding if its entries are used often.
    const bool pads =
        width == 1 || ((Narrow<W> || allows_tf32) && std::min({shape.rows, shape.cols, shape.depth}) >= 256);
    // cuBLAS 13.1 may refuse more than 65,536 lines of integers.
    const std::int64_t most = Integer<W> ? 1 << 16 : 1 << 28, batch = (1 << 16) - 1;
    const std::int64_t rows = std::min(shape.rows + 16, side), cols = std::min(shape.cols + 16, side);
    const std::int64_t depth = staged_entries / std::max(rows, cols) / 64 * 64;
    const std::int64_t entries = rows * cols + (rows + cols) * std::min(shape.depth + 16, depth);
    return {.most = {batch, most, most, 1 << 28},
            .most_staged = {std::clamp<std::int64_t>(staged_entries / entries, 1, batch), side, side, depth},
            .most_pitch = std::numeric_limits<std::int32_t>::max() / 16,  // or its bytes overflow within cuBLAS
            .granule = pads ? 16 / width : 1,
            .alignment = pads ? 16 : width,
            .only_by_depth = width == 1,
            .takes_vector = Integer<W> && shape.batch == 1 && shape.cols == 1 && shape.rows > 1 && shape.depth > 1};
  }

  template <class T, class SA, class SB, class SC>
  static void multiply(const Cuda& backend, const BlasCall<T, SA, SB, SC>& call) {
    if (gpu::multiply_thin(backend, call)) return;
    using gpu::CublasGemm;
    alignas(16) const T alpha = call.alpha.value;
    alignas(16) const T beta = call.beta.value;
    const bool has_cells = call.alpha.cell != nullptr;
    const cublasComputeType_t compute = Integer<T>                             ? CUBLAS_COMPUTE_32I
                                        : sizeof(real_of<T>) == sizeof(double) ? CUBLAS_COMPUTE_64F
                                        : call.allows_tf32                     ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                                               : CUBLAS_COMPUTE_32F;
    // A workspace for each stream makes results repeat, and lets the call be captured into a graph.
    const std::int64_t bytes = std::min(workspace_bytes, call.arena.left());
    const Buffer<std::byte> workspace = Arena(call.arena).take<std::byte>(backend, bytes);
    const CublasGemm gemm{
        call.shape,
        CublasGemm::of(call.b, call.b.by_depth),
        CublasGemm::of(call.a, !call.a.by_depth),
        {call.c.data, gpu::data_type<SC>, call.c.row_pitch, call.c.batch_pitch, CUBLAS_OP_N, sizeof(SC)},
        has_cells ? call.alpha.cell : &alpha,
        has_cells ? call.beta.cell : &beta,
        has_cells,
        compute,
        workspace.data(),
        static_cast<std::size_t>(bytes)};
    const gpu::OnDevice scope(backend.device);
    // The pass that writes the weights lets the next kernel start early, and one of cuBLAS might read them at once.
    if (has_cells) gpu::for_each(backend, 1, gpu::Nothing{});
    cublasHandle_t handle = gpu::blas_handle(backend);
    if constexpr (gpu::Float8<SA>) {
      gemm.run_light(reinterpret_cast<cublasLtHandle_t>(handle), backend.stream);
    } else {
      gemm.run(handle);
    }
  }

  template <class T, class SM, class SX>
  static constexpr bool has_vector_kernel =
      !std::is_same_v<typename Types<T, SM, SX>::Left, SM> || !std::is_same_v<typename Types<T, SM, SX>::Right, SX>;

  template <class T, class SM, class SX>
  static std::int64_t multiply_vector(const Cuda& backend, const Matrices<const SM>& matrix,
                                      const Matrices<const SX>& x, std::int64_t rows, std::int64_t depth, Arena arena,
                                      Buffer<T>& sums) {
    return gpu::multiply_vector(backend, matrix, x, rows, depth, arena, sums);
  }

  template <class S, class F>
  static void fill(const Cuda& backend, std::int64_t batch, std::int64_t rows, std::int64_t cols,
                   const Matrices<S>& out, const F& f, bool reads_down) {
    gpu::fill_matrices(backend, batch, rows, cols, out, f, reads_down);
  }
};

}  // namespace weft::detail
