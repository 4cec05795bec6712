// Conjugate gradients written by hand. The seven statements of an iteration take three passes over memory.

#include <iostream>
#include <weft/weft.hpp>

using B = weft::Serial;
using Vec = weft::Vector<double, B>;

int main() {
  const auto A = weft::laplacian<weft::Csr<double, B>>({64, 64});
  const Vec b = A * weft::ones(A.cols());
  Vec x(A.domain()), q(A.range()), r = b, p = b;

  // Scalars live where the backend computes, so on a GPU this loop would never wait for the device.
  weft::Scalar<double, B> rr = dot(r, r), pq, next;
  for (int iteration = 0; iteration < 150; ++iteration) {
    // clang-format off
    weft::fuse(into(q) = A * p,        into(pq) = dot(p, q),
               into(r) -= rr / pq * q, into(next) = dot(r, r),
               into(x) += rr / pq * p, into(p) = r + next / rr * p, into(rr) = next);
    // clang-format on
  }

  const double residual = norm(b - A * x) / norm(b);
  std::cout << "relative residual after 150 iterations: " << residual << '\n';
  return residual < 1e-8 ? 0 : 1;
}
