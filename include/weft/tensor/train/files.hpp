#pragma once

#include <filesystem>
#include <memory>
#include <utility>
#include <vector>

#include "weft/io/core_files.hpp"
#include "weft/tensor/train/train.hpp"

namespace weft {

/// Writes the cores as `core_0000.npy`, `core_0001.npy`, ..., a piece at a time. They replace all cores that were in
/// the directory; if this throws before that, those are as they were. Other files stay. Rank 0 writes.
template <class P, class B, class D>
void save_train(const std::filesystem::path& directory, const TensorTrain<P, B, D>& train) {
  detail::CoreFiles<P> files(directory, detail::team_for(train.distribution()));
  for (int site = 0; site < train.sites(); ++site) files.write(site, train.source(site));
  files.publish();
}

/// The train whose cores are the files of that directory, which are mapped and not read. Every rank opens them.
template <class Train>
[[nodiscard]] Train open_train(const std::filesystem::path& directory, const typename Train::backend_type& backend = {},
                               const typename Train::distribution_type& distribution = {}) {
  auto cores = detail::open_cores<value_t<Train>>(directory, detail::team_for(distribution).get());
  try {
    return Train(std::move(cores), backend, distribution);
  } catch (const Error& error) {
    detail::fail({directory.native(), ": ", error.what()});
  }
}

}  // namespace weft
