#pragma once

#include <cstdint>
#include <initializer_list>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "weft/core/config.hpp"

namespace weft {

/// Base of all that weft throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An allocation failed. The operands of the statement that needed it are as they were.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

namespace detail {

/// A device or its driver failed, which other ranks know nothing of.
class DeviceFailure : public Error {
 public:
  using Error::Error;
};

/// Made in advance, since there may be no memory for a message when it is needed. Copying it allocates nothing.
inline const OutOfMemory heap_exhausted("out of host memory");

/// What a `std::bad_alloc` becomes on its way out of weft.
[[noreturn]] WEFT_COLD inline void fail_heap_exhausted() { throw OutOfMemory(heap_exhausted); }

/// Text or an integer. Messages are lists of these, so that a check costs its caller no string code.
class Piece {
 public:
  Piece(const char* text) : text_(text) {}
  Piece(std::string_view text) : text_(text) {}
  Piece(const std::string& text) : text_(text) {}
  template <class Integer>
    requires std::is_integral_v<Integer>
  Piece(Integer number) : magnitude_(static_cast<std::uint64_t>(number)), is_number_(true) {
    if constexpr (std::is_signed_v<Integer>) negative_ = number < 0;
    if (negative_) magnitude_ = 0 - magnitude_;
  }

  void append_to(std::string& message) const {
    if (negative_) message += '-';
    if (is_number_) message += std::to_string(magnitude_);
    message += text_;
  }

 private:
  std::string_view text_;
  std::uint64_t magnitude_ = 0;
  bool is_number_ = false;
  bool negative_ = false;
};

WEFT_COLD inline std::string join(std::initializer_list<Piece> pieces) {
  std::string message;
  for (const Piece& piece : pieces) piece.append_to(message);
  return message;
}

template <class Exception = Error>
[[noreturn]] WEFT_COLD void fail(std::initializer_list<Piece> pieces) try {
  throw Exception(join(pieces));
} catch (const std::bad_alloc&) {
  fail_heap_exhausted();
}

}  // namespace detail
}  // namespace weft
