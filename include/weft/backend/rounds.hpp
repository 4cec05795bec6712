#pragma once

#include <cstdint>

namespace weft::detail {

/// A sequence of passes that a device repeats by itself. All pointers are to the device's memory.
template <class Watched>
struct Rounds {
  int most;
  std::int32_t* stop;      ///< a scalar of the passes, which ends the work once it is not zero
  std::int32_t* earlier;   ///< gets the number of rounds before the one that stopped
  const Watched* watched;  ///< a scalar of the passes
  Watched* history;        ///< gets its value after each round
};

}  // namespace weft::detail
