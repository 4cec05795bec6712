#pragma once

#include <filesystem>
#include <set>
#include <weft/hdf5.hpp>
#include <weft/io.hpp>
#include <weft/npz.hpp>

#include "common.hpp"

namespace names {

template <class = void>
void files() {
  const Csr A = weft::laplacian<Csr>({3});
  weft::write_matrix_market("A.mtx", A);
  using Info = weft::MatrixMarketInfo;
  const Info info = weft::matrix_market_info("A.mtx");
  expect(info.entries == 7 && weft::read_matrix_market<Csr>("A.mtx").rows() == info.rows);
  expect(info.format == Info::Format::coordinate && info.format != Info::Format::array);
  const std::set other_fields{Info::Field::integer, Info::Field::complex, Info::Field::pattern};
  expect(info.field == Info::Field::real && !other_fields.contains(info.field));
  const std::set mirrored{Info::Symmetry::symmetric, Info::Symmetry::skew_symmetric, Info::Symmetry::hermitian};
  expect(info.symmetry == Info::Symmetry::general && !mirrored.contains(info.symmetry));

  weft::write_npy("x.npy", Vec{1, 2});
  Values values(2);
  weft::NpySource<double>("x.npy").read(0, values);
  expect(values == Values{1, 2} && weft::to_host(weft::read_npy<Vec>("x.npy")) == values);
  weft::write_npz("A.npz", A, weft::NpzOptions{.compressed = false});
  expect(weft::read_npz<Csr>("A.npz").nnz() == 7);
  weft::spy("A.svg", A, weft::SpyOptions{.title = "A", .resolution = 8});
  expect(std::filesystem::file_size("A.svg") > 0);

  bool is_refused = false;
  try {
    weft::Hdf5Source<double>("absent.h5", "x").read(0, values);
  } catch (const weft::Error&) {
    is_refused = true;
  }
  expect(is_refused);
}

}  // namespace names
