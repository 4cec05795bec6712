#include <weft/out_of_core.hpp>

int main() {
  return weft::plan_streamed_csr<double>(9, 9, 25, {.resources = {.host_memory = "64 MB"}}).disk_peak == 0 ? 0 : 1;
}
