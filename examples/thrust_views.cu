// weft and Thrust compute on each other's device memory. Both use the default stream, which orders their work.

// First, since it turns off a false warning of GCC in the parts of CUB that Thrust includes too.
#include <weft/cuda.cuh>

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include "common/report.hpp"

namespace {

using Vec = weft::Vector<double, weft::Cuda>;
using Csr = weft::Csr<double, weft::Cuda>;

constexpr int n = 1000;

auto view_of(thrust::device_vector<double>& vector) {
  return weft::view<Vec>(thrust::raw_pointer_cast(vector.data()), std::ssize(vector));
}

void view_device_vector(example::Checks& checks) {
  thrust::device_vector<double> numbers(n);
  thrust::sequence(numbers.begin(), numbers.end());

  auto x = view_of(numbers);
  x = 2 * x + 1;
  checks.expect("Thrust's sum of the odd numbers that weft wrote", thrust::reduce(numbers.begin(), numbers.end()),
                n * n);
}

void run_thrust_on_weft_vector(example::Checks& checks) {
  Vec x = n - weft::iota(n);

  // Without thrust::device, Thrust would take plain pointers for host memory.
  const auto entries = x.local();
  thrust::sort(thrust::device, entries.data(), entries.data() + entries.size());
  checks.expect("entries that Thrust sorted into place",
                static_cast<double>(sum(x == weft::cast<double>(weft::iota(n) + 1)).value()), n);
}

void set_values_from_device(example::Checks& checks) {
  Csr A = weft::laplacian<Csr>({n});
  const Vec x = weft::ones(n);
  thrust::device_vector<double> values(A.local_nnz());

  for (const double value : {1.0, 2.0}) {
    thrust::fill(values.begin(), values.end(), value);
    A.set_values(view_of(values));
    checks.expect("sum of a product with values from Thrust", sum(A * x), value * (3 * n - 2));
  }
}

}  // namespace

int main() {
  example::Checks checks;
  view_device_vector(checks);
  run_thrust_on_weft_vector(checks);
  set_values_from_device(checks);
  return checks.conclude();
}
