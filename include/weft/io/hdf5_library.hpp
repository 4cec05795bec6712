#pragma once

// The C interface of HDF5, with exceptions and scopes.

#include <hdf5.h>

#include <mutex>
#include <string>
#include <utility>

#include "weft/core/error.hpp"

namespace weft::detail::hdf5 {

/// The right to call the library, which is not always built for threads. Meanwhile it prints no errors of its own.
class Turn {
 public:
  Turn() : lock_(mutex()) {
    is_saved_ = H5Eget_auto2(H5E_DEFAULT, &printer_, &argument_) >= 0;
    if (is_saved_) H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    if (is_saved_) H5Eset_auto2(H5E_DEFAULT, printer_, argument_);
  }

 private:
  static std::mutex& mutex() {
    static std::mutex instance;
    return instance;
  }

  std::lock_guard<std::mutex> lock_;
  H5E_auto2_t printer_ = nullptr;
  void* argument_ = nullptr;
  bool is_saved_ = false;
};

/// With the innermost cause that the library has noted.
[[noreturn]] WEFT_COLD inline void fail_call(const std::string& subject, const char* activity) {
  const char* cause = nullptr;
  const auto note = [](unsigned depth, const H5E_error2_t* error, void* noted) -> herr_t {
    if (depth == 0) *static_cast<const char**>(noted) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note, static_cast<void*>(&cause));
  const std::string message = join({subject, ": cannot ", activity, ": ", cause != nullptr ? cause : "HDF5 failed"});
  H5Eclear2(H5E_DEFAULT);
  throw Error(message);
}

/// Owns an object of any kind. It may be dropped only during a `Turn`.
class Handle {
 public:
  Handle() = default;
  explicit Handle(hid_t id) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }

 private:
  hid_t id_ = -1;
};

}  // namespace weft::detail::hdf5
