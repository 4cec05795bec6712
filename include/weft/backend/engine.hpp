#pragma once

#include <atomic>
#include <concepts>

namespace weft::detail {

/// What a backend does for the layers above it. A specialisation has these static members, whose first argument is the
/// backend. All work is ordered on the backend, and only `upload` and `download` wait for it.
///
///   is_device                          whether its memory is out of the host's reach
///   allocate(b, bytes)                 a `Block` from its pool
///   place(b, source, bytes)            devices only: a `Block` that holds host data at once, even in a recording
///   can_reach(b, pointer)              devices only: whether its kernels can follow the pointer
///   copy, upload, download             (b, to, from, bytes): within its memory, from the host, to the host
///   run(b, pass, launch)               the loop and the epilogue of a pass
///   repeat(b, passes, length, rounds)  devices only: all of the `Rounds` by itself, or else false and nothing
///   for_each(b, count, cost, f)        f(i) in any order, where a call touches about `cost` entries
///   for_each_in_order(b, count, f)     f(i, wait), where wait(k) returns once the call for an earlier k has
///   exclusive_scan(b, data, count)     in place
///   fold_groups(b, count, length, f)   for each group g of about `length` terms, f.store(g, total), where the total is
///                                      f.add over f.share(g, lane, lanes) of some number of lanes
///   sort_entries(b, positions, starts, columns, order)   a stable sort by row and then column; see `SortedEntries`
///   count_product_rows(b, left, right, counts)           the lengths of the rows of a product of sparse matrices
///   multiply_matrices(b, product)      the rest of that `MatrixProduct`
///   sample_products(b, product)        a `SampledProduct`
///   inner_products(b, work), combine(b, work)            see `InnerProducts` and `Combinations`
///   copy_tiles(b, copy), sum_tiles(b, sums)              a `WordCopy`, and `ShortSums` with sorted and merged modes
///   TriangularSolver<T, Index>         made from sorted rows that hold just a triangle, and with solve(b, rhs, x)
///   is_recording(b)                    whether work is being captured into a graph, not run
///   Recording(b, work), replay()       devices only: the passes of `work`, kept to be queued again at little cost
///   order(first, second)               later work on `second` waits for earlier work on `first`
template <class B>
struct Engine;

template <class B>
concept Backend = requires {
  { Engine<B>::is_device } -> std::convertible_to<bool>;
};

/// Unless negative, the number of this process among those that share the devices of its node.
inline std::atomic<int> device_turn{-1};

}  // namespace weft::detail
