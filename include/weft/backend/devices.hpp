#pragma once

#include <string>

namespace weft::detail {

/// What the CPU backends know of their machine.
template <class B>
struct OneDevice {
  static int visible() { return 1; }
  /// The device that a rank gets, for asking about it.
  static B of_rank(const B& first, int /*rank*/) { return first; }
  /// The same in all processes of a node, however they number the devices.
  static std::string address(const B& /*backend*/) { return {}; }
};

/// How `count` threads share the machine that the backend `first` is part of. This is a single core's answer. Besides
/// the members of `OneDevice`:
///
///   Seat(devices, rank)    lives on the thread of that rank, and has the backend() that it computes on
///   Signal(b)              devices only: after give(b), pass_to(other) makes later work on `other` wait for b's
template <class B>
class Devices : public OneDevice<B> {
 public:
  Devices(const B& /*first*/, int /*count*/) {}

  struct Seat {
    Seat(const Devices& /*devices*/, int /*rank*/) {}
    B backend() const { return {}; }
  };
};

}  // namespace weft::detail
