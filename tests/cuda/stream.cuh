#pragma once

#include <doctest/doctest.h>

#include "support/backend.hpp"

namespace test {

/// A stream of the user's own, which does not synchronise with the default one.
class Stream {
 public:
  Stream() { REQUIRE(cudaStreamCreateWithFlags(&backend.stream, cudaStreamNonBlocking) == cudaSuccess); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { cudaStreamDestroy(backend.stream); }

  weft::Cuda backend;
};

}  // namespace test
