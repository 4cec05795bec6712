#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/core/extents.hpp"

namespace weft {

/// An array that is read a piece at a time. `read(first, out)` fills `out`, which is host memory, with the entries from
/// the row-major position `first` on. Any thread may call it, and several at once.
template <class S>
concept Source = requires(const S& source, std::int64_t first, std::span<typename S::value_type> out) {
  { source.extents() } -> std::convertible_to<Extents<dynamic>>;
  source.read(first, out);
};

namespace detail {

inline void check_piece(std::int64_t first, std::int64_t count, std::int64_t size) {
  if (first < 0 || count < 0 || first > size || count > size - first) {
    fail({"cannot read ", count, " entries from position ", first, " of a source that has ", size});
  }
}

/// A source of any number type, so that the code that moves its bytes is compiled once.
class UntypedSource {
 public:
  UntypedSource(const Extents<dynamic>& shape, std::int64_t entry_bytes) : extents(shape), width(entry_bytes) {}
  UntypedSource(const UntypedSource&) = delete;
  UntypedSource& operator=(const UntypedSource&) = delete;
  virtual ~UntypedSource() = default;

  template <class Typed>
  static const std::shared_ptr<const UntypedSource>& of(const Typed& source) {
    return source.held_;
  }

  virtual void read(std::int64_t first, std::int64_t count, void* out) const = 0;

  const Extents<dynamic> extents;
  const std::int64_t width;
};

template <Source S>
class HeldSource final : public UntypedSource {
 public:
  using T = typename S::value_type;

  explicit HeldSource(S source) : UntypedSource(source.extents(), sizeof(T)), source_(std::move(source)) {}

  void read(std::int64_t first, std::int64_t count, void* out) const override {
    source_.read(first, std::span<T>(static_cast<T*>(out), static_cast<std::size_t>(count)));
  }

 private:
  S source_;
};

}  // namespace detail

/// Row-major entries in host memory.
template <class T>
class MemorySource {
 public:
  using value_type = T;

  /// Borrows the values, which must outlive all that reads them.
  MemorySource(std::span<const T> values, const Extents<dynamic>& extents) : values_(values), extents_(extents) {
    check_size();
  }

  /// Takes the values, and shares them with its copies.
  MemorySource(std::vector<T>&& values, const Extents<dynamic>& extents)
      : owner_(std::make_shared<const std::vector<T>>(std::move(values))), values_(*owner_), extents_(extents) {
    check_size();
  }

  MemorySource(const std::vector<T>&&, const Extents<dynamic>&) = delete;

  const Extents<dynamic>& extents() const { return extents_; }

  void read(std::int64_t first, std::span<T> out) const {
    detail::check_piece(first, std::ssize(out), std::ssize(values_));
    std::copy_n(values_.data() + first, out.size(), out.data());
  }

 private:
  void check_size() const {
    if (std::ssize(values_) == extents_.size()) return;
    detail::fail({values_.size(), " values do not fill the shape ", detail::shape_text(extents_)});
  }

  std::shared_ptr<const std::vector<T>> owner_;
  std::span<const T> values_;
  Extents<dynamic> extents_;
};

template <class T>
MemorySource(const std::vector<T>&, const Extents<dynamic>&) -> MemorySource<T>;
template <class T, std::size_t Count>
MemorySource(std::span<T, Count>, const Extents<dynamic>&) -> MemorySource<std::remove_const_t<T>>;

/// Any `Source` of `T`, which its copies share. The default has no entries.
template <class T>
class AnySource {
 public:
  using value_type = T;

  AnySource() : AnySource(MemorySource<T>(std::span<const T>(), Extents<dynamic>())) {}

  template <class S>
    requires(!std::same_as<S, AnySource> && Source<S> && std::same_as<typename S::value_type, T>)
  AnySource(S source) : held_(std::make_shared<const detail::HeldSource<S>>(std::move(source))) {}

  const Extents<dynamic>& extents() const { return held_->extents; }

  void read(std::int64_t first, std::span<T> out) const {
    detail::check_piece(first, std::ssize(out), extents().size());
    if (!out.empty()) held_->read(first, std::ssize(out), out.data());
  }

 private:
  friend detail::UntypedSource;

  std::shared_ptr<const detail::UntypedSource> held_;
};

template <Source S>
AnySource(S) -> AnySource<typename S::value_type>;

}  // namespace weft
