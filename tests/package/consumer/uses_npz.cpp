#include <weft/npz.hpp>
#include <weft/weft.hpp>

int main() {
  weft::write_npz("A.npz", weft::from_triplets<weft::Csr<double>>(2, 3, {1}, {2}, {5}));
  return weft::read_npz<weft::Csr<double>>("A.npz").nnz() == 1 ? 0 : 1;
}
