// The text of errors, and who hears the log.

#include <doctest/doctest.h>

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "weft/core/log.hpp"

namespace {

std::string heard;

void listen(std::string_view message) { heard += message; }

TEST_CASE("a message joins text and integers of any type") {
  CHECK(weft::detail::join({"from ", std::numeric_limits<std::int64_t>::min(), std::string(" to "),
                            std::numeric_limits<std::uint64_t>::max(), " in ", 0}) ==
        "from -9223372036854775808 to 18446744073709551615 in 0");
}

TEST_CASE("the log goes to the handler that was set last, or to nobody") {
  const weft::LogHandler original = weft::set_log_handler(listen);
  weft::detail::log_note({"row ", 3});
  CHECK((weft::set_log_handler(nullptr) == listen));
  weft::detail::log_note({"unheard"});
  weft::set_log_handler(original);
  CHECK(heard == "row 3");
}

}  // namespace
