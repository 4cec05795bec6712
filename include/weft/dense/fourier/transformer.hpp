#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "weft/backend/fourier.hpp"
#include "weft/dense/fourier/lines.hpp"
#include "weft/dense/fourier/operand.hpp"

/// A transform along any axes of an array on any ranks, as calls of the backend's library and moves between them.
namespace weft::detail {

/// Bit a stands for axis a.
using AxisSet = std::uint64_t;

/// What the user has asked for.
struct TransformRequest {
  Transform::Kind kind;
  AxisSet axes = 0;
  int last = -1;            ///< the axis that was listed last, along which a spectrum of real data is halved
  std::int64_t length = 0;  ///< of the real data along it
};

/// An axis with another extent, in even parts unless it is cyclic.
inline Axis cut_anew(Axis axis, std::int64_t extent) {
  if (!axis.is_cyclic()) axis.bounds = Axis::even(extent, axis.parts).bounds;
  axis.extent = extent;
  return axis;
}

/// Whole along the axis `needed`, and cut along the longest other one, which if possible is not among `pending`.
inline Partition::Pointer with_whole_axis(const Partition& now, int needed, AxisSet pending) {
  const RankGrid& grid = now.grid();
  const int parts = grid.places() / grid.copies;
  const auto merit = [&](int a) {
    const std::int64_t extent = grid.axes.data()[a].extent;
    return std::tuple(math::min<std::int64_t>(extent, parts), (pending >> a & 1) == 0, extent);
  };
  int cut = -1;
  std::vector<Axis> axes;
  for (int a = 0; a < std::ssize(grid.axes); ++a) {
    axes.push_back(Axis::even(grid.axes.data()[a].extent, 1));
    if (a != needed && (cut < 0 || merit(a) > merit(cut))) cut = a;
  }
  if (cut < 0) return now.collected(grid.rank_at(0));
  axes.data()[cut] = Axis::even(axes.data()[cut].extent, parts);
  return with_axes(now, std::move(axes));
}

template <class Real>
struct ScaledEntries {
  Real* data;
  Real factor;

  WEFT_FN ScaledEntries operator()(std::int64_t) const { return *this; }
  WEFT_FN Real read(std::int64_t j) const { return data[j] * factor; }
  WEFT_FN void write(std::int64_t j, Real value) const { data[j] = value; }
};

/// Scales a half spectrum, and cuts or pads it to its length. It also drops the imaginary parts that the spectrum of
/// real data cannot have, since cuFFT does not ignore them.
template <class Real>
struct HalfSpectra {
  const complex<Real>* from;
  complex<Real>* to;
  std::int64_t given, wanted;  ///< the entries of a line
  std::int64_t first_complex, last_complex;
  Real factor;

  WEFT_FN HalfSpectra operator()(std::int64_t line) const {
    return {from + line * given, to + line * wanted, given, wanted, first_complex, last_complex, factor};
  }
  WEFT_FN complex<Real> read(std::int64_t j) const {
    if (j >= given) return Real{0};
    const complex<Real> value = from[j] * factor;
    return first_complex <= j && j < last_complex ? value : complex<Real>(value.real());
  }
  WEFT_FN void write(std::int64_t j, complex<Real> value) const { to[j] = value; }
};

/// Takes the entries from step to step. It writes only to the result and to memory of its own.
template <class Real, Backend B>
class Transformer {
  using Kind = Transform::Kind;
  using Pair = complex<Real>;

 public:
  /// The partitions are null on one rank.
  Transformer(const B& backend, std::span<const std::int64_t> extents, const Partition* from, const void* entries,
              const Partition* to, void* result)
      : backend_(backend), rank_(static_cast<int>(extents.size())), data_(entries), to_(to), result_(result) {
    std::copy(extents.begin(), extents.end(), extents_);
    if (from != nullptr) now_ = from->shared_from_this();
  }

  WEFT_NOINLINE void run(const TransformRequest& request) {
    const bool is_real = request.kind == Kind::from_real || request.kind == Kind::to_real;
    holds_pairs_ = request.kind != Kind::from_real;
    double points = 1;
    for (int a = 0; a < rank_; ++a) {
      if ((request.axes >> a & 1) == 0) continue;
      const bool is_halved = is_real && a == request.last;
      points *= static_cast<double>(is_halved ? request.length : extents_[a]);
      if (!is_halved && extents_[a] > 1) pending_ |= AxisSet{1} << a;
      if (!is_whole(a)) stays_ = false;
    }
    const auto factor = static_cast<Real>(1 / points);
    if (now_ && now_->has_overlap()) {
      stays_ = false;
      move_to(now_->bare().shared_from_this());
    }

    if (request.kind == Kind::from_real) from_real(request.last);
    while (pending_ != 0) along_some_axes(request.kind);
    if (request.kind == Kind::to_real) to_real(request.last, request.length, factor);
    deliver();
    if (request.kind == Kind::inverse) {
      const std::int64_t count = to_ != nullptr ? to_->held() : entries(0, rank_);
      for_each_in_lines(backend_, 1, 2 * count, ScaledEntries<Real>{static_cast<Real*>(result_), factor});
    }
  }

 private:
  bool is_whole(int a) const { return !now_ || now_->axis(static_cast<std::size_t>(a)).parts == 1; }
  bool is_ready(int a) const { return (pending_ >> a & 1) != 0 && is_whole(a); }
  Width width() const { return holds_pairs_ ? Width::of<Pair>() : Width::of<Real>(); }

  /// Of this rank, along the axes from `first` up to `last`.
  std::int64_t entries(int first, int last) const {
    if (now_ && now_->place() < 0) return 0;
    std::int64_t count = 1;
    for (int a = first; a < last; ++a) count *= now_ ? now_->share(static_cast<std::size_t>(a)).held : extents_[a];
    return count;
  }

  /// Lets `write(to)` make the next `count` entries, in the result if they `may_be_final`.
  template <class Write>
  void advance(std::int64_t count, bool may_be_final, const Write& write) {
    const bool is_final = stays_ && may_be_final;
    Buffer<std::byte> memory(backend_, is_final ? 0 : count * width().bytes);
    void* const to = is_final ? result_ : memory.data();
    write(to);
    own_ = std::move(memory);
    data_ = to;
    may_overwrite_ = true;
  }

  void move_to(const Partition::Pointer& next) {
    advance(next->held(), false, [&](void* to) {
      move_entries(backend_, "transform", *now_, Memory::at(data_), *next, Memory::at(to), width());
    });
    now_ = next;
  }

  void copy_to(void* to) const {
    Engine<B>::copy(backend_, to, data_, static_cast<std::size_t>(entries(0, rank_) * width().bytes));
  }

  void align() {
    if (reinterpret_cast<std::uintptr_t>(data_) % Transform::alignment == 0) return;
    advance(entries(0, rank_), false, [&](void* to) { copy_to(to); });
  }

  void make_whole(int a) {
    if (!is_whole(a)) move_to(with_whole_axis(*now_, a, pending_));
  }

  void resize(int a, std::int64_t extent) {
    extents_[a] = extent;
    if (!now_) return;
    std::vector<Axis> axes = now_->grid().axes;
    axes.data()[a] = Axis::even(extent, 1);
    now_ = with_axes(*now_, std::move(axes));
  }

  /// The transform along `last` and the axes just before it that are ready, which are then no longer pending.
  Transform take_axes(Kind kind, int last) {
    int first = last;
    while (first > 0 && last - first + 1 < Transform::most_lengths && is_ready(first - 1)) --first;
    Transform transform{kind, entries(0, first), entries(last + 1, rank_)};
    for (int a = first; a <= last; ++a) {
      transform.lengths[transform.axes++] = extents_[a];
      pending_ &= ~(AxisSet{1} << a);
    }
    return transform;
  }

  void call(const Transform& transform, void* to) const {
    if (transform.outer > 0 && transform.inner > 0) Fourier<B>::template run<Real>(backend_, transform, data_, to);
  }

  void along_some_axes(Kind goal) {
    int last = rank_ - 1;
    while (last >= 0 && !is_ready(last)) --last;
    if (last < 0) return make_whole(std::countr_zero(pending_));
    align();
    const bool is_forward = goal == Kind::forward || goal == Kind::from_real;
    const Transform transform = take_axes(is_forward ? Kind::forward : Kind::inverse, last);
    const bool may_be_final = goal != Kind::to_real;
    if (data_ == result_ || (may_overwrite_ && !(stays_ && may_be_final)))
      return call(transform, const_cast<void*>(data_));
    advance(entries(0, rank_), may_be_final, [&](void* to) { call(transform, to); });
  }

  void from_real(int a) {
    make_whole(a);
    align();
    const Transform transform = take_axes(Kind::from_real, a);
    resize(a, extents_[a] / 2 + 1);
    holds_pairs_ = true;
    advance(entries(0, rank_), true, [&](void* to) { call(transform, to); });
  }

  void to_real(int a, std::int64_t length, Real factor) {
    make_whole(a);
    const Transform transform{Kind::to_real, entries(0, a), entries(a + 1, rank_), 1, {length}};
    const std::int64_t inner = transform.inner, given = extents_[a] * inner, wanted = transform.points_in() * inner;
    const auto prepare = [&](void* to) {
      for_each_in_lines(backend_, transform.outer, wanted,
                        HalfSpectra<Real>{static_cast<const Pair*>(data_), static_cast<Pair*>(to), given, wanted, inner,
                                          (length + 1) / 2 * inner, factor});
    };
    if (may_overwrite_ && given == wanted) {
      prepare(const_cast<void*>(data_));
    } else {
      advance(transform.outer * wanted, false, prepare);
    }
    resize(a, length);
    holds_pairs_ = false;
    advance(entries(0, rank_), true, [&](void* to) { call(transform, to); });
  }

  void deliver() {
    if (!stays_)
      return move_entries(backend_, "transform", *now_, Memory::at(data_), *to_, Memory::at(result_), width());
    if (data_ != result_) copy_to(result_);
  }

  B backend_;
  int rank_;
  std::int64_t extents_[most_axes]{};
  Partition::Pointer now_;
  const void* data_;
  Buffer<std::byte> own_;
  const Partition* to_;
  void* result_;
  AxisSet pending_ = 0;  ///< still to have a complex transform
  bool holds_pairs_ = true, may_overwrite_ = false;
  bool stays_ = true;  ///< no entry changes its rank, and there is no overlap
};

}  // namespace weft::detail
