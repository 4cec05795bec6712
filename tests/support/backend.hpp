#pragma once

#include <weft/weft.hpp>
#ifdef __CUDACC__
#include <weft/cuda.cuh>
#endif

/// The backend that this build of the suite runs on.
namespace test {

using B = weft::WEFT_TEST_BACKEND;
using D = weft::Local;

template <class P = double>
using Vec = weft::Vector<P, B, D>;
template <class P = double>
using Mat = weft::Matrix<P, B, D>;
template <class P = double, class Index = std::int32_t>
using Csr = weft::Csr<P, B, D, Index>;
template <class P = double, class Index = std::int32_t>
using Coo = weft::Coo<P, B, D, Index>;

inline constexpr bool on_device = weft::detail::Engine<B>::is_device;

}  // namespace test
