#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include "weft/eval/fuse.hpp"

namespace weft {

/// A number that lives where the backend computes, so that using a reduction in a later formula does not wait for it.
/// Unless it is given a backend, it joins the device and stream of the first statement that uses it.
template <class P, class B = Serial>
class Scalar {
  using T = detail::compute_t<P>;
  using Engine = detail::Engine<B>;

 public:
  using value_type = detail::host_t<T>;
  using precision_type = value_type;
  using backend_type = B;
  using traits = detail::Traits<value_type, 0, B, void, detail::Typing::scalar>;
  static constexpr detail::Role role = detail::Role::container;
  static constexpr bool is_writable = true;

  Scalar() = default;
  template <detail::Number N>
  Scalar(const N& number) : value_(detail::convert<T>(detail::kernel_t<N>(number))) {}
  template <detail::Number N>
  Scalar(const N& number, const B& backend) : Scalar(number) {
    place(backend);
  }
  /// Zero, placed like the arrays of `space`.
  template <int Rank, class D>
  explicit Scalar(const Space<Rank, B, D>& space) : Scalar(0, space.backend()) {}
  template <detail::Expression E>
    requires(!std::is_same_v<std::remove_cvref_t<E>, Scalar>)
  Scalar(E&& e) {  // NOLINT(bugprone-forwarding-reference-overload)
    fuse(into(*this) = std::forward<E>(e));
  }

  Scalar(const Scalar& other) { *this = other; }
  Scalar(Scalar&& other) noexcept
      : value_(other.value_), home_(std::exchange(other.home_, {})), cell_(std::move(other.cell_)) {}
  ~Scalar() = default;

  // There is no move assignment: a scalar keeps its place, which a captured graph may refer to.
  Scalar& operator=(const Scalar& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    if constexpr (Engine::is_device) {
      if (other.home_) {
        fuse(into(*this) = other);
        return *this;
      }
    }
    *this = other.value_;
    return *this;
  }
  template <detail::Operand E>
    requires(!std::is_same_v<std::remove_cvref_t<E>, Scalar>)
  Scalar& operator=(E&& e) {
    if constexpr (detail::Number<E>) {
      value_ = Scalar(e).value_;
      if constexpr (Engine::is_device) {
        if (home_) fuse(into(*this) = value_);
      }
    } else {
      fuse(into(*this) = std::forward<E>(e));
    }
    return *this;
  }

  /// Waits for the backend.
  value_type value() const {
    if (home_) return detail::downloaded(*home_, cell_.data());
    if constexpr (!Engine::is_device) ++detail::counters.waits;  // so that tests on a CPU see what a GPU would do
    return value_;
  }
  operator value_type() const { return value(); }

 private:
  friend detail::Access;

  void place([[maybe_unused]] const B& backend) const {
    if constexpr (Engine::is_device) {
      cell_ = detail::Buffer<T>(Engine::place(backend, &value_, sizeof(T)));
      home_ = backend;
    }
  }

  const B* home() const { return home_ ? &*home_ : nullptr; }

  T* cell([[maybe_unused]] detail::Evaluation<B>& evaluation) const {
    if constexpr (Engine::is_device) {
      if (!home_) place(evaluation.backend());
      evaluation.use(*home_);
      return cell_.data();
    } else {
      return &value_;
    }
  }

  mutable T value_{};              ///< the value, unless it has moved to a device
  mutable std::optional<B> home_;  ///< that device
  mutable detail::Buffer<T> cell_;
};

/// The `Scalar` that holds a reduction of `V`.
template <class V>
using scalar_t = Scalar<detail::host_t<detail::compute_t<typename std::remove_cvref_t<V>::precision_type>>,
                        typename std::remove_cvref_t<V>::backend_type>;

namespace detail {

/// One number of a larger block in a backend's memory, as an operand.
template <class T, class B>
class ScalarView {
 public:
  using traits = Traits<host_t<T>, 0, B, void, Typing::scalar>;
  static constexpr Role role = Role::view;
  static constexpr bool is_writable = true;

  ScalarView(T* cell, const B& backend) : cell_(cell), backend_(backend) {}

 private:
  friend Access;

  const B* home() const { return &backend_; }
  T* cell(Evaluation<B>& evaluation) const {
    evaluation.use(backend_);
    return cell_;
  }

  T* cell_;
  B backend_;
};

}  // namespace detail
}  // namespace weft
