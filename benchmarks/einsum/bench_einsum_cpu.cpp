// weft's side of `benchmarks/run einsum-cpu`, and BLAS beside it for the contractions that are matrix products.
#include <cblas.h>

#include <complex>
#include <cstdint>
#include <exception>
#include <iostream>
#include <string>
#include <type_traits>
#include <weft/lapack.hpp>

#include "trial.hpp"

namespace bench {
namespace {

/// One gemm for each matrix that the last two axes of the result form. There must be one label to sum over.
template <class P>
void call_blas(const Contraction& contraction, const P* a, const P* b, P* c) {
  const std::string result = contraction.result(), batch = result.substr(0, result.size() - 2);
  const char row = result[batch.size()], col = result.back(), depth = contraction.summed().at(0);
  std::string left = contraction.operands()[0], right = contraction.operands()[1];
  if (left.find(row) == left.npos) {
    std::swap(left, right);
    std::swap(a, b);
  }
  const auto extent = [&](char label) { return static_cast<int>(contraction.extent(label)); };
  const auto pitch = [&](const std::string& term, char label) {
    return static_cast<int>(std::max(contraction.stride(term, label), contraction.stride(term, depth)));
  };
  const P one = 1, zero = 0;
  for (std::int64_t member = 0; member < contraction.entries(batch); ++member) {
    const auto call = [&](auto gemm, auto alpha, auto beta) {
      gemm(CblasRowMajor, left.back() == depth ? CblasNoTrans : CblasTrans,
           right.back() == depth ? CblasTrans : CblasNoTrans, extent(row), extent(col), extent(depth), alpha,
           a + contraction.offset(left, batch, member), pitch(left, row), b + contraction.offset(right, batch, member),
           pitch(right, col), beta, c + contraction.offset(result, batch, member), extent(col));
    };
    if constexpr (std::is_same_v<P, float>) call(cblas_sgemm, one, zero);
    if constexpr (std::is_same_v<P, double>) call(cblas_dgemm, one, zero);
    if constexpr (std::is_same_v<P, std::complex<float>>) call(cblas_cgemm, &one, &zero);
    if constexpr (std::is_same_v<P, std::complex<double>>) call(cblas_zgemm, &one, &zero);
  }
}

template <class P>
void measure(Trial<P, weft::OpenMP>& trial, int repetitions, Row& row) {
  constexpr int checked_entries = 4;
  trial.describe(trial.plan(), row);
  const auto with_weft = [&] { trial.run(); };
  const auto with_blas = [&] {
    call_blas<P>(trial.contraction, trial.operands[0].local().data(), trial.operands[1].local().data(),
                 trial.result.local().data());
  };
  with_weft();
  row.add("spot_error", trial.spot_error(checked_entries));
  if (!trial.contraction.name.starts_with("matrix/")) {
    row.add("seconds", seconds_per_call<weft::OpenMP>({with_weft}, repetitions)[0]);
    return;
  }
  trial.result = 0;
  with_blas();
  row.add("peer_spot_error", trial.spot_error(checked_entries));
  const auto seconds = seconds_per_call<weft::OpenMP>({with_weft, with_blas}, repetitions);
  row.add("seconds", seconds[0]).add("peer_seconds", seconds[1]);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  using namespace bench;
  const Options options = Options::of(argc, argv);
  for (const Contraction& contraction : read_contractions(options.file, Sizes::cpu)) {
    if (!options.selects(contraction.name)) continue;
    print_row(contraction.name, [&](Row& row) {
      with_trial<weft::OpenMP>(contraction, [&](auto& trial) { measure(trial, options.repetitions, row); });
    });
  }
} catch (const std::exception& error) {
  std::cerr << "bench_einsum_cpu: " << error.what() << '\n';
  return 1;
}
