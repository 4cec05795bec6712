#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "weft/backend/gemm/multiply.hpp"
#include "weft/backend/tiled/tiled.hpp"
#include "weft/tensor/cursor.hpp"

namespace weft::detail::tensor {

/// The tasks that compute, in `T`, for a result stored as `SC`. The operands are stored as `S`, or as `Others` if they
/// differ. Only the pairs of types that the `Scheduler` asks for are compiled.
template <class B, class T, class SC, class S, class... Others>
class Kernels {
  // A product of complex numbers with narrow parts makes whole copies, which no workspace bounds.
  using Factor = std::conditional_t<Complex<S> && Narrow<real_of<S>>, T, S>;

 public:
  using type = T;

  template <class Stored>
  static constexpr Format format() {
    constexpr bool is_that[] = {std::is_same_v<Stored, T>, std::is_same_v<Stored, S>, std::is_same_v<Stored, SC>,
                                std::is_same_v<Stored, Others>...};
    int id = 0;
    while (!is_that[id]) ++id;
    return {id, Width::of<Stored>()};
  }

  static Arithmetic arithmetic(bool allows_tf32) {
    return {format<T>(),
            format<S>(),
            format<Factor>(),
            format<SC>(),
            Complex<T>,
            !Floating<T>,
            allows_tf32,
            Engine<B>::is_device,
            Blas<B>::workspace_bytes,
            Blas<B>::template rules<T>({}, false).most_pitch};
  }

  WEFT_NOINLINE static void run(const B& backend, const Task& task, const Cursor& at, Weight<T> alpha, Weight<T> beta,
                                Weight<T> one, bool allows_tf32) {
    const Format in = at.a.format, out = at.c.format;
    if (!at.has_terms()) return scale(backend, reinterpret_cast<T*>(at.c.data), at.count(task.kept), alpha, beta);
    if (task.kind == Task::Kind::fold)
      return in == format<T>() ? fold<T>(backend, task, at) : fold<S>(backend, task, at);
    if (task.kind == Task::Kind::product) {
      const auto product = out != format<T>()  ? multiply<Factor, SC>
                           : in == format<T>() ? multiply<T, T>
                                               : multiply<Factor, T>;
      return product(backend, task, at, alpha, beta, one, allows_tf32);
    }
    if (task.b < 0 && in == out && at.a.is_conjugated == at.c.is_conjugated && at.count(task.summed) == 1 &&
        alpha.is(1) && beta.is(0)) {
      return copy_modes(backend, at.a.data, at.c.data, at.modes(task.kept), in.width);
    }
    auto sum = out != format<T>()  ? (in == format<T>() ? tiles<T, SC> : tiles<S, SC>)
               : in == format<T>() ? tiles<T, T>
                                   : tiles<S, T>;
    ((sum = in == format<Others>() && out == format<T>() ? tiles<Others, T> : sum), ...);
    sum(backend, task, at, alpha, beta);
  }

  /// The sum of no terms: c = beta c.
  template <class Out>
  static void scale(const B& backend, Out* c, std::int64_t count, Weight<T> alpha, Weight<T> beta) {
    using In = std::conditional_t<std::is_same_v<Out, T>, T, Factor>;
    multiply_dense(backend,
                   Gemm<T, In, In, Out>{{1, 1, count, 0}, {}, {}, Matrices<Out>::packed(c, 1, count), alpha, beta});
  }

 private:
  template <class In, class Out>
  static void tiles(const B& backend, const Task& task, const Cursor& at, Weight<T> alpha, Weight<T> beta) {
    contract_in_tiles(
        backend, ShortSums<T, In, Out>{reinterpret_cast<const In*>(at.a.data), reinterpret_cast<const In*>(at.b.data),
                                       reinterpret_cast<Out*>(at.c.data), at.a.is_conjugated, at.b.is_conjugated,
                                       at.modes(task.kept), at.modes(task.summed), alpha, beta});
  }

  template <class In>
  static void fold(const B& backend, const Task& task, const Cursor& at) {
    const GemmLabels& runs = task.gemm;
    const Load<T, In> entries{reinterpret_cast<const In*>(at.a.data),
                              at.merged(runs.cols.empty() ? runs.depth : runs.cols).a};
    fold_axis<Sum>(backend, entries, {at.count(runs.rows), at.count(runs.depth), at.count(runs.cols)},
                   FoldOutput<T, Unchanged, T>{nullptr, reinterpret_cast<T*>(at.c.data)}, at.room(task));
  }

  template <class In, class Out>
  static void multiply(const B& backend, const Task& task, const Cursor& at, Weight<T> alpha, Weight<T> beta,
                       Weight<T> one, bool allows_tf32) {
    const Mode batch = at.merged(task.gemm.batch), rows = at.merged(task.gemm.rows), cols = at.merged(task.gemm.cols),
               depth = at.merged(task.gemm.depth);
    const LabelList& loops = task.gemm.loops;
    for (std::int64_t call = 0, calls = at.count(loops); call < calls; ++call) {
      Gemm<T, In, In, Out> gemm{
          {batch.extent, rows.extent, cols.extent, depth.extent},
          {reinterpret_cast<const In*>(at.a.data), batch.a, rows.a, depth.a, at.a.is_conjugated},
          {reinterpret_cast<const In*>(at.b.data), batch.b, cols.b, depth.b, at.b.is_conjugated},
          {reinterpret_cast<Out*>(at.c.data), batch.c, rows.extent > 1 ? rows.c : cols.extent, cols.c},
          alpha,
          beta,
          allows_tf32,
          at.room(task)};
      std::int64_t rest = call;
      for (auto label = loops.rbegin(); label != loops.rend(); rest /= at.mode(*label++).extent) {
        const Mode& loop = at.mode(*label);
        const std::int64_t index = rest % loop.extent;
        gemm.a.data += index * loop.a;
        gemm.b.data += index * loop.b;
        gemm.c.data += index * loop.c;
        if (index > 0 && has(task.summed, *label)) gemm.beta = one;
      }
      multiply_dense(backend, gemm);
    }
  }
};

template <class B, class T, class SC, class... Stored>
using kernels_for =
    std::conditional_t<Consensus<Stored...>::holds, Kernels<B, T, SC, typename Consensus<Stored...>::type>,
                       Kernels<B, T, SC, T, Stored...>>;

}  // namespace weft::detail::tensor
