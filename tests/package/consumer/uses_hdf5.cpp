#include <weft/hdf5.hpp>

int main() {
  try {
    return static_cast<int>(weft::Hdf5Source<double>("absent.h5", "cores").extents().size()) + 1;
  } catch (const weft::Error&) {
    return 0;
  }
}
