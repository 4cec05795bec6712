#pragma once

#include <cstdint>

#include "support/backend.hpp"

/// Symmetric positive definite matrices, of which each rank adds its own rows.
namespace test {

/// Diffusion on a square grid, with a conductivity that varies from edge to edge and a mass of `shift`.
inline void add_diffusion(weft::Assembler<Csr<>>& assembler, std::int64_t side, double shift) {
  const auto [first, last] = assembler.my_rows();
  for (std::int64_t p = first; p < last; ++p) {
    const double k = 1 + static_cast<double>(p % 7) / 8;
    assembler.add(p, p, shift);
    if ((p + 1) % side != 0) assembler.add({p, p + 1}, {k, -k, -k, k});
    if (p + side < side * side) assembler.add({p, p + side}, {k, -k, -k, k});
  }
}

/// Links the first of `n` unknowns to all others, backwards, which gives a long row that has to be sorted.
inline void add_hub(weft::Assembler<Csr<>>& assembler, std::int64_t n) {
  const auto [first, last] = assembler.my_rows();
  const double k = 1 / static_cast<double>(n);
  for (std::int64_t p = last - 1; p >= first && p > 0; --p) assembler.add({std::int64_t{0}, p}, {k, -k, -k, k});
}

inline Csr<> diffusion(std::int64_t side, double shift, const B& backend = {}, const D& distribution = {}) {
  weft::Assembler<Csr<>> assembler(side * side, side * side, backend, distribution);
  add_diffusion(assembler, side, shift);
  return assembler.finish();
}

}  // namespace test
