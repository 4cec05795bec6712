#include <weft/weft.hpp>

int main() {
  const weft::Vector<double> x{1.0, 2.0, 3.0};
  const double square = dot(x, x);
  return square == 14 ? 0 : 1;
}
