#pragma once

// The memory of an array as the values of a .npy file.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weft/dist/route.hpp"
#include "weft/io/npy_runs.hpp"
#include "weft/io/team_file.hpp"

namespace weft::detail::npy {

using Sink = FunctionRef<std::string_view>;

/// Hands over memory of the backend in pieces, so that the host needs no copy of it all.
template <Backend B>
void send_bytes(const B& backend, const void* memory, std::int64_t count, Sink sink) {
  constexpr std::int64_t piece_bytes = 1 << 22;
  std::string piece;
  for (std::int64_t done = 0; done < count; done += piece_bytes) {
    piece.resize(static_cast<std::size_t>(std::min(piece_bytes, count - done)));
    download(backend, piece.data(), static_cast<const char*>(memory) + done, std::ssize(piece));
    sink(piece);
  }
}

/// Whether each rank owns one stretch of the file, and those follow each other in the order of the grid.
inline bool is_in_file_order(const Partition& partition) {
  const std::vector<Axis>& axes = partition.grid().axes;
  return !axes[0].is_cyclic() &&
         std::all_of(axes.begin() + 1, axes.end(), [](const Axis& axis) { return axis.parts == 1; });
}

/// This rank's even share of the values of the file, each as its bytes. Collective.
template <std::size_t Width, Backend B>
std::vector<std::array<char, Width>> even_share_of_file(const std::string& name, std::span<const std::int64_t> shape,
                                                        std::int64_t size, const Partition& partition, const B& backend,
                                                        const void* memory) {
  using Bytes = std::array<char, Width>;
  Team& team = partition.team();
  std::vector<std::int64_t> positions;
  std::vector<Bytes> values;
  with_file(&team, name, "writing", [&] {
    if (!partition.is_first_copy()) return;
    values.resize(static_cast<std::size_t>(partition.held()));
    download(backend, values.data(), static_cast<const Bytes*>(memory), partition.held());
    positions.reserve(static_cast<std::size_t>(partition.owned()));
    ShareWalk(shape, &partition, /*fortran_order=*/false, /*with_overlap=*/false)([&](Run run) {
      for (std::int64_t k = 0; k < run.count; ++k) {
        values[positions.size()] = values.data()[run.offset + k];  // closes the gaps of the overlap
        positions.push_back(run.position + k);
      }
    });
  });

  const Axis shares = Axis::even(size, team.size());
  const Route route(team, std::ssize(positions), [&](std::int64_t k) { return shares.part_of(positions.data()[k]); });
  const Buffer<std::int64_t> at = route.deliver("file", positions.data());
  const Buffer<Bytes> what = route.deliver("file", values.data());
  with_file(&team, name, "writing", [&] { values.resize(static_cast<std::size_t>(route.arriving())); });
  const std::int64_t first = shares.bound(team.rank());
  for (std::size_t k = 0; k < values.size(); ++k) values.data()[at.data()[k] - first] = what.data()[k];
  return values;
}

/// Of an array with `size` entries, at least one, of which this rank's are in `memory`. Collective.
template <std::size_t Width, Backend B>
void write_shares(const std::string& name, std::string_view head, std::span<const std::int64_t> shape,
                  std::int64_t size, const Partition& partition, const B& backend, const void* memory) {
  Team& team = partition.team();
  if (is_in_file_order(partition)) {
    constexpr std::int64_t width = Width;
    const auto send_mine = [&](Sink sink) {
      if (!partition.is_first_copy() || partition.owned() == 0) return;
      send_bytes(backend, static_cast<const char*>(memory) + partition.first_owned() * width, partition.owned() * width,
                 sink);
    };
    return TeamWriter::write(team, name, head, partition.grid().ranks, send_mine, Gzip::never);
  }
  const auto mine = even_share_of_file<Width>(name, shape, size, partition, backend, memory);
  std::vector<int> order(static_cast<std::size_t>(team.size()));
  std::iota(order.begin(), order.end(), 0);
  const std::string_view bytes(reinterpret_cast<const char*>(mine.data()), mine.size() * Width);
  TeamWriter::write(team, name, head, order, [&](Sink sink) { sink(bytes); }, Gzip::never);
}

}  // namespace weft::detail::npy
