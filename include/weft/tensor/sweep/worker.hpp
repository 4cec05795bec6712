#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "weft/dist/route.hpp"
#include "weft/storage/storage.hpp"
#include "weft/tensor/einsum.hpp"
#include "weft/tensor/sweep/memory_plan.hpp"

namespace weft::detail::sweep {

/// One of the devices of a sweep, with what all parts of the sweep share on it.
template <class P, class B>
struct Worker {
  const Stack& stack;
  const SrcOptions& options;
  MemoryPlan plan;  ///< whose batches shrink if memory runs out
  std::shared_ptr<Team> team;
  B backend;
  Storage<B> storage;
  Team* ranks;  ///< the team, unless it is of threads

  bool is_first() const { return team->rank() == 0; }
  bool is_callers_thread() const { return ranks != nullptr || is_first(); }
  IndexRange share_of(std::int64_t count) const { return even_share(count, team->rank(), team->size()); }

  View<Tensor<P, B>> tensor(P* data, const Sizes& shape) const {
    return view<Tensor<P, B>>(data, {Extents<dynamic>(shape), backend});
  }
  View<Matrix<P, B>> matrix(P* data, std::int64_t rows, std::int64_t cols) const {
    return view<Matrix<P, B>>(data, {rows, cols, backend});
  }
  View<Vector<P, B>> vector(P* data, std::int64_t count) const { return view<Vector<P, B>>(data, {count, backend}); }

  /// Work that does not communicate. If it fails on one device, it does on all: threads learn of it when they next
  /// meet.
  void alone(FunctionRef<> work) const { on_all_ranks(ranks, work); }

  void on_first(FunctionRef<> work) const {
    alone([&] {
      if (is_first()) work();
    });
  }

  std::int64_t greatest(std::int64_t mine) const {
    if (is_several(team.get())) team->max({&mine, 1});
    return mine;
  }

  /// `rows_of(from, to)` are those that one rank sends another. They lie at the same place on both.
  template <class RowsOf>
  void exchange(const char* what, P* data, std::int64_t row_entries, const RowsOf& rows_of) const {
    if (!is_several(team.get())) return;
    abort_on_exception(*team, [&] {
      Channel<B> channel(*team, backend);
      for (int peer = 0; peer < team->size(); ++peer) {
        if (peer == team->rank()) continue;
        const IndexRange in = rows_of(peer, team->rank()), out = rows_of(team->rank(), peer);
        channel.receive(peer, data + in.first * row_entries, in.size() * row_entries * std::int64_t{sizeof(P)});
        channel.send(peer, data + out.first * row_entries, out.size() * row_entries * std::int64_t{sizeof(P)});
      }
      channel.exchange(what);
    });
  }

  void report(const char* pass, int done, int total) const {
    if (is_callers_thread() && options.progress) options.progress({pass, done, total});
  }
};

/// As the last member of a class, lets no transfer outlive the memory that the others own.
template <class B>
class Drain {
 public:
  explicit Drain(Storage<B>& storage) : storage_(storage) {}
  Drain(const Drain&) = delete;
  Drain& operator=(const Drain&) = delete;
  ~Drain() { storage_.abandon(); }

 private:
  Storage<B>& storage_;
};

}  // namespace weft::detail::sweep
