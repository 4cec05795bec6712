// Solves Poisson's equation on a cube and shows how an iteration is planned. Compiled as CUDA, it runs on the GPU.

#include <chrono>
#include <iostream>
#include <weft/weft.hpp>

#ifdef __CUDACC__
#include <weft/cuda.cuh>
using B = weft::Cuda;
constexpr const char* processor = "GPU";
constexpr int side = 256;
#else
using B = weft::OpenMP;
constexpr const char* processor = "CPU";
constexpr int side = 100;
#endif

using Vec = weft::Vector<double, B>;

int main() {
  const auto A = weft::laplacian<weft::Csr<double, B>>({side, side, side});
  const Vec b = A * weft::ones(A.cols());
  Vec x(A.domain());
  std::cout << "Poisson's equation on a cube of side " << side << ", on the " << processor << ": " << A.rows()
            << " unknowns, " << A.nnz() << " matrix entries\n";

  const auto start = std::chrono::steady_clock::now();
  const auto result = weft::cg(A, b, x, {.rtol = 1e-8});
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

  std::cout.precision(3);
  std::cout << "weft::cg: " << result << ", in " << time.count() << " s\n"
            << "Largest error against the exact solution: " << max(abs(x - 1.0)) << '\n';

  // After the solve, so that the plan shows the layout that weft has chosen for A by then.
  Vec p(A.domain()), q(A.range()), r(A.range());
  weft::Scalar<double, B> rr, pq, next;
  std::cout << "\nAn iteration of conjugate gradients is seven statements:\n"
               "  q = A * p;          pq = dot(p, q);\n"
               "  r -= rr / pq * q;   next = dot(r, r);\n"
               "  x += rr / pq * p;   p = r + next / rr * p;   rr = next;\n\n"
               "Their plan, with vectors and scalars numbered as they appear:\n"
            << weft::explain(into(q) = A * p, into(pq) = dot(p, q), into(r) -= rr / pq * q, into(next) = dot(r, r),
                             into(x) += rr / pq * p, into(p) = r + next / rr * p, into(rr) = next);
  return result.converged() ? 0 : 1;
}
