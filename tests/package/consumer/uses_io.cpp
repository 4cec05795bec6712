#include <weft/io.hpp>
#include <weft/weft.hpp>

int main() {
  const weft::Vector<double> x{1.0, 2.0, 3.0};
  weft::write_matrix_market("x.mtx.gz", x);
  return weft::matrix_market_info("x.mtx.gz").rows == 3 ? 0 : 1;
}
