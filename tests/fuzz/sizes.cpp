// Amounts of memory as text, such as "36 GiB".

#include <cstdint>
#include <cstdlib>
#include <sstream>
#include <string>
#include <string_view>

#include "target.hpp"
#include "weft/storage/bytes.hpp"

void fuzz::try_input(std::string_view input) {
  weft::Bytes size;
  if (!refusal_of([&] { size = input; }).empty()) return;
  require(size.count() >= 0, "a size is not negative");
  require(weft::Bytes(std::to_string(size.count())) == size, "the count of a size reads back exactly");
  const weft::Bytes rounded((std::ostringstream() << size).str());
  require(std::abs(rounded.count() - size.count()) <= size.count() / 199, "a printed size reads back to three digits");
}
