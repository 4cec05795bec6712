// The text of a spy picture.

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "weft/io/spy_picture.hpp"

using weft::detail::xml_text;
using weft::detail::svg::Bins;
using weft::detail::svg::SpyPicture;

TEST_CASE("spy: any title stays text") {
  CHECK(xml_text("</text><script>a && b") == "&lt;/text&gt;&lt;script&gt;a &amp;&amp; b");
  CHECK(xml_text("Δu = ‖f‖ 𝔸") == "Δu = ‖f‖ 𝔸");
  for (const char* bad : {"\x01", "\xe9", "\x80", "\xff"}) CHECK(xml_text(bad + std::string("x")) == "&#xFFFD;x");
  for (const char* bad : {"\xc0\xbc", "\xed\xa0\x80", "\xef\xbf\xbf", "\xf4\x90\x80\x80", "\xe2\x80"}) {
    CHECK(xml_text(bad).starts_with("&#xFFFD;&#xFFFD;"));
  }
  const std::string svg = SpyPicture(Bins::along(0, 0, 8), Bins::along(0, 0, 8), {}).text("<b>", 0);
  CHECK(svg.find("<b>") == std::string::npos);
  CHECK(svg.find("<title>&lt;b&gt;</title>") != std::string::npos);
}

TEST_CASE("spy: fuller cells are darker, and a lone entry shows") {
  const std::vector<double> counts = {1000, 1000, 0, 1};
  const std::string svg = SpyPicture(Bins::along(1000, 799, 2), Bins::along(799, 1000, 2), counts).text("", 2001);
  for (const char* part : {"fill=\"#0b2f63\" d=\"M0 0h2v1H0z\n\"", "fill=\"#7fa8d6\" d=\"M1 1h1v1H1z\n\"",
                           "1000 x 799, 2001 entries", "A cell is 500 x 400 positions"}) {
    CAPTURE(part);
    CHECK(svg.find(part) != std::string::npos);
  }
}
