#pragma once

#include <doctest/doctest.h>

#include <weft/weft.hpp>
#ifdef __CUDACC__
#include <weft/cuda.cuh>
#endif

#include "support/ranks.hpp"

/// The backend and the distribution that this build of the suite runs on.
namespace test {

using B = weft::WEFT_TEST_BACKEND;
#ifdef WEFT_TEST_DISTRIBUTED
using D = weft::Distributed;
#else
using D = weft::Local;
#endif

template <class P = double>
using Vec = weft::Vector<P, B, D>;
template <class P = double>
using Mat = weft::Matrix<P, B, D>;
template <class P = double, class Index = std::int32_t>
using Csr = weft::Csr<P, B, D, Index>;
template <class P = double, class Index = std::int32_t>
using Coo = weft::Coo<P, B, D, Index>;

inline constexpr bool on_device = weft::detail::Engine<B>::is_device;

/// Ranks that share a GPU take turns on it, so each exchange takes milliseconds.
inline bool has_slow_exchanges() { return on_device && !is_alone(); }

/// How often to repeat a random trial.
inline int repeats(int usual) { return has_slow_exchanges() ? 1 + usual / 100 : usual; }

/// Marks a test with so many exchanges that runs with slow ones leave it out.
inline doctest::test_suite many_exchanges() { return doctest::test_suite("many exchanges"); }

/// Marks a test in which one host thread waits for the GPU while another launches, which racecheck cannot follow.
inline doctest::test_suite host_threads() { return doctest::test_suite("host threads"); }

}  // namespace test
