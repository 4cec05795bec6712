#pragma once

#include <weft/weft.hpp>

#include "problems/host_csr.hpp"

namespace bench {

/// Converting this to another backend gives a matrix that owns its entries.
inline auto weft_view(const HostCsr& host) {
  return weft::view<weft::Csr<double>>(host.rows(), host.rows(), host.offsets.data(), host.columns.data(),
                                       host.values.data());
}

}  // namespace bench
