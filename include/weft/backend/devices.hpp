#pragma once

namespace weft::detail {

/// How `count` threads share the machine that the backend `first` is part of. This is a single core's answer.
///
///   visible()              how many devices there are
///   Seat(devices, rank)    lives on the thread of that rank, and has the backend() that it computes on
///   Signal(b)              devices only: after give(b), pass_to(other) makes later work on `other` wait for that on
///   `b`
template <class B>
class Devices {
 public:
  Devices(const B& /*first*/, int /*count*/) {}

  static int visible() { return 1; }

  struct Seat {
    Seat(const Devices& /*devices*/, int /*rank*/) {}
    B backend() const { return {}; }
  };
};

}  // namespace weft::detail
