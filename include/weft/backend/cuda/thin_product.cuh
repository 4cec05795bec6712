#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

#include "weft/backend/cuda/algorithms.cuh"
#include "weft/backend/cuda/warp.cuh"
#include "weft/backend/gemm/gemm.hpp"
#include "weft/backend/tiled/short_sums.hpp"

/// The product of a long factor with one of a few columns, in single precision. cuBLAS pads those to the width of its
/// tiles, and so is bound by arithmetic where it could be by memory. In double precision it has tensor cores to spare.
namespace weft::detail::gpu {

/// c = alpha tall thinᵀ + beta c. A thread takes a bundle of `tall`: the neighbouring rows that one load holds.
template <class T>
struct ThinProduct {
  static constexpr int most_cols = 16, bundle_rows = 16 / sizeof(T);

  struct alignas(16) Bundle {
    T entries[bundle_rows];
  };

  Matrices<const T> tall, thin;
  Matrices<T> c;
  SumArithmetic<T, T, T> arithmetic;
  int cols, depth;
  unsigned batch, bundles;
  unsigned threads;  ///< for each member: its bundles, rounded up to whole blocks if the members differ in `thin`
  bool stores_bundles;

  std::int64_t blocks() const { return math::ceil_div(batch * threads, block_threads); }
};

template <class T>
__device__ WEFT_INLINE void store_bundles(const ThinProduct<T>& p, const typename ThinProduct<T>::Bundle* sums,
                                          T* out) {
  if (out == nullptr) return;
  const auto arithmetic = p.arithmetic.resolved();
  WEFT_UNROLL
  for (int j = 0; j < p.most_cols; ++j, out += p.c.col_pitch) {
    if (j == p.cols) break;
    auto bundle = sums[j];
    WEFT_UNROLL
    for (int i = 0; i < p.bundle_rows; ++i) bundle.entries[i] = arithmetic.finish(bundle.entries[i], out + i);
    *reinterpret_cast<uint4*>(out) = __builtin_bit_cast(uint4, bundle);
  }
}

/// A warp passes its sums through shared memory, so that neighbouring lanes write neighbouring columns.
template <class T>
__device__ WEFT_INLINE void store_rows(const ThinProduct<T>& p, const typename ThinProduct<T>::Bundle* sums, T* out,
                                       T (*rows)[ThinProduct<T>::most_cols + 1]) {
  constexpr int cols = ThinProduct<T>::most_cols;
  const auto arithmetic = p.arithmetic.resolved();
  const int lane = lane_index(), col = lane % cols;
  WEFT_UNROLL
  for (int i = 0; i < p.bundle_rows; ++i) {
    __syncwarp();
    WEFT_UNROLL
    for (int j = 0; j < cols; ++j) rows[lane][j] = sums[j].entries[i];
    __syncwarp();
    WEFT_NO_UNROLL
    for (int owner = lane / cols; owner < warp_lanes; owner += warp_lanes / cols) {
      T* const bundle = reinterpret_cast<T*>(__shfl_sync(all_lanes, reinterpret_cast<std::uintptr_t>(out), owner));
      if (bundle == nullptr || col >= p.cols) continue;
      T* const entry = bundle + i * p.c.row_pitch + col * p.c.col_pitch;
      *entry = arithmetic.finish(rows[owner][col], entry);
    }
  }
}

/// A thread keeps all columns of its bundle in registers, and loads the next steps of the depth while it multiplies.
template <class T>
__global__ void __launch_bounds__(block_threads, 2) thin_kernel(const ThinProduct<T> p) {
  using Product = ThinProduct<T>;
  using Bundle = typename Product::Bundle;
  constexpr int width = Product::bundle_rows, cols = Product::most_cols, ahead = 4, chunk = 16384 / (cols * sizeof(T));
  __shared__ union {
    Bundle thin[chunk][cols / width];
    T rows[block_threads][cols + 1];  // padded against bank conflicts
  } shared;

  const unsigned first = blockIdx.x * block_threads;
  const unsigned member = (first + threadIdx.x) / p.threads, bundle = (first + threadIdx.x) % p.threads;
  const bool has_bundle = member < p.batch && bundle < p.bundles;
  const T* source = has_bundle ? &p.tall(member, std::int64_t{bundle} * width, 0) : p.tall.data;
  Bundle next[ahead], sums[cols] = {};
  const auto fetch = [&](int k) {
    WEFT_UNROLL
    for (int u = 0; u < ahead; ++u, source += p.tall.col_pitch) {
      next[u] = k + u < p.depth ? __builtin_bit_cast(Bundle, __ldg(reinterpret_cast<const uint4*>(source))) : Bundle{};
    }
  };

  fetch(0);
  for (int start = 0; start < p.depth; start += chunk) {
    const int length = math::min(chunk, math::ceil_div(p.depth - start, ahead) * ahead);
    __syncthreads();
    for (int e = threadIdx.x; e < length * cols; e += block_threads) {
      const int k = e / cols, j = e % cols;
      const bool is_within = start + k < p.depth && j < p.cols;
      shared.thin[k][j / width].entries[j % width] =
          is_within ? p.arithmetic.right(p.thin(first / p.threads, j, start + k)) : T{};
    }
    __syncthreads();
    WEFT_NO_UNROLL
    for (int k = 0; k < length; k += ahead) {
      Bundle loaded[ahead];
      WEFT_UNROLL
      for (int u = 0; u < ahead; ++u) loaded[u] = next[u];
      fetch(start + k + ahead);
      WEFT_UNROLL
      for (int u = 0; u < ahead; ++u) {
        WEFT_UNROLL
        for (int j = 0; j < cols; j += width) {
          const Bundle factors = shared.thin[k + u][j / width];
          WEFT_UNROLL
          for (int e = 0; e < width * width; ++e) {
            T& sum = sums[j + e / width].entries[e % width];
            sum = p.arithmetic.add_product(sum, loaded[u].entries[e % width], factors.entries[e / width]);
          }
        }
      }
    }
  }

  T* const out = has_bundle ? &p.c(member, std::int64_t{bundle} * width, 0) : nullptr;
  if (p.stores_bundles) return store_bundles(p, sums, out);
  __syncthreads();
  store_rows(p, sums, out, shared.rows + warp_in_block() * warp_lanes);
}

/// Empty unless the kernel can do the call.
template <class T>
std::optional<ThinProduct<T>> as_thin(const BlasCall<T, T, T, T>& call) {
  using Product = ThinProduct<T>;
  constexpr int width = Product::bundle_rows;
  const std::int64_t batch = call.shape.batch, depth = call.shape.depth;
  const auto matrices = [](const BlasFactor<T>& factor) {
    const Matrices<const T> lines{factor.data, factor.batch_pitch, factor.pitch, 1, factor.is_conjugated};
    return factor.by_depth ? lines : lines.transposed();
  };
  const auto lies_in_bundles = [&](const auto& m) {
    return m.row_pitch == 1 && m.col_pitch % width == 0 && (batch == 1 || m.batch_pitch % width == 0) &&
           reinterpret_cast<std::uintptr_t>(m.data) % alignof(typename Product::Bundle) == 0;
  };

  const bool a_is_tall = call.shape.rows > call.shape.cols;
  const std::int64_t rows = math::max(call.shape.rows, call.shape.cols),
                     cols = math::min(call.shape.rows, call.shape.cols);
  const Matrices<const T> tall = matrices(a_is_tall ? call.a : call.b), thin = matrices(a_is_tall ? call.b : call.a);
  const Matrices<T> c = a_is_tall ? call.c : call.c.transposed();
  if (cols > Product::most_cols || rows % width != 0 || !lies_in_bundles(tall)) return std::nullopt;

  const std::int64_t bundles = rows / width, granule = batch == 1 || thin.batch_pitch == 0 ? 1 : block_threads;
  const std::int64_t threads = math::ceil_div(bundles, granule) * granule;
  if (math::max(batch * threads, depth) > std::numeric_limits<int>::max() / 2) return std::nullopt;
  const auto arithmetic = SumArithmetic<T, T, T>::of(
      {tall.data, thin.data, c.data, tall.is_conjugated, thin.is_conjugated, {}, {}, call.alpha, call.beta});
  return Product{tall,
                 thin,
                 c,
                 arithmetic,
                 static_cast<int>(cols),
                 static_cast<int>(depth),
                 static_cast<unsigned>(batch),
                 static_cast<unsigned>(bundles),
                 static_cast<unsigned>(threads),
                 lies_in_bundles(c)};
}

template <class T>
void run_thin(const Cuda& backend, const ThinProduct<T>& product) {
  const OnDevice scope(backend.device);
  launch_kernel(backend.stream, product.blocks(), block_threads, thin_kernel<T>, product);
}

/// False, having done nothing, if the call is not of that kind or cuBLAS is as fast.
template <class T, class SA, class SB, class SC>
bool multiply_thin([[maybe_unused]] const Cuda& backend, [[maybe_unused]] const BlasCall<T, SA, SB, SC>& call) {
  bool wins = false;
  if constexpr (std::is_same_v<real_of<T>, float> && std::is_same_v<SA, T> && std::is_same_v<SB, T> &&
                std::is_same_v<SC, T>) {
    const std::optional<ThinProduct<T>> product = as_thin(call);
    if (!product || call.allows_tf32 || product->cols == 1 || product->depth == 1) return false;
    // The depth is never shared out, so the rows alone must keep the device busy.
    wins = product->blocks() >= 4 * device_state(backend.device).multiprocessors &&
           product->bundles >= product->threads - product->threads / 8 &&
           (product->stores_bundles || product->c.col_pitch == 1);
    if (wins) run_thin(backend, *product);
  }
  return wins;
}

}  // namespace weft::detail::gpu
