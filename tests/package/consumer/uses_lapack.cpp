#include <weft/lapack.hpp>

int main() {
  const weft::Matrix<double> A{{1, 2}, {3, 4}};
  return sum(A * A).value() == 54 ? 0 : 1;
}
