#pragma once

#include <cstdint>

/// The global `operator new` of a program that links heap.cpp, which counts and can be made to fail.
namespace test::heap {

/// Asks `refuses`, unless it is null, about each allocation of any thread.
void set_veto(bool (*refuses)());

/// That have been allocated and not yet freed.
std::int64_t blocks();
std::int64_t bytes();

/// The most bytes since the last call.
std::int64_t take_peak();

}  // namespace test::heap
