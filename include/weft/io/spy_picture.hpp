#pragma once

// From the numbers of entries in the cells of a grid to SVG.

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <string_view>

#include "weft/core/error.hpp"
#include "weft/io/xml_text.hpp"

namespace weft::detail::svg {

inline constexpr std::int64_t longest_side = 512, shortest_side = 128;

/// The pixels along an axis: in proportion to the other, unless that would be too thin to show anything.
inline std::int64_t side(std::int64_t extent, std::int64_t other) {
  if (extent >= other) return longest_side;
  const double ratio = static_cast<double>(extent) / static_cast<double>(other);
  return std::max<std::int64_t>(shortest_side, std::llround(longest_side * ratio));
}

/// The indices of one axis, in cells of `step` each.
struct Bins {
  std::int64_t extent, step, cells;

  /// A shorter side has fewer cells, so that they are no narrower.
  static Bins along(std::int64_t extent, std::int64_t other, int resolution) {
    if (extent == 0) return {0, 1, 0};
    const std::int64_t cells = (resolution * side(extent, other) - 1) / longest_side + 1;
    const std::int64_t step = (extent - 1) / cells + 1;
    return {extent, step, (extent - 1) / step + 1};
  }
};

/// Whatever the locale.
inline std::string decimal(double number) {
  char text[32];
  return {text, std::to_chars(text, std::end(text), number, std::chars_format::general, 6).ptr};
}

class SpyPicture {
 public:
  /// `counts` has the cells row by row.
  SpyPicture(Bins rows, Bins cols, std::span<const double> counts)
      : rows_(rows),
        cols_(cols),
        counts_(counts),
        width_(side(cols.extent, rows.extent)),
        height_(side(rows.extent, cols.extent)) {}

  WEFT_COLD std::string text(std::string_view title, std::int64_t entries) const {
    const std::int64_t top = title.empty() ? margin : margin + 28, full_height = top + height_ + 56;
    // The labels of the rows need room on the left, and the same on the right centres the plot.
    const std::int64_t full_width = longest_side + 2 * std::max(margin, 16 + 8 * std::ssize(join({rows_.extent})));
    const std::string summary =
        join({rows_.extent, " x ", cols_.extent, ", ", entries, entries == 1 ? " entry" : " entries"});
    const std::string escaped = xml_text(title);

    std::string svg = join(
        {"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"", full_width, "\" height=\"", full_height,
         "\" viewBox=\"0 0 ", full_width, " ", full_height, "\" font-family=\"sans-serif\" font-size=\"12\">\n<title>",
         title.empty() ? summary : escaped, "</title>\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n"});
    if (!title.empty()) {
      const std::int64_t fitting_size = std::clamp<std::int64_t>(full_width * 8 / 5 / std::ssize(title), 6, 16);
      svg += label(full_width / 2, 28, "middle", escaped, join({" font-size=\"", fitting_size, "\""}));
    }
    svg +=
        join({"<g transform=\"translate(", (full_width - width_) / 2, " ", top, ")\">\n", cells(), axes(), "</g>\n"});
    svg += label(full_width / 2, top + height_ + 22, "middle", summary);
    if (rows_.step > 1 || cols_.step > 1) {
      svg += label(full_width / 2, top + height_ + 40, "middle",
                   join({"A cell is ", rows_.step, " x ", cols_.step, " positions; darker cells have more entries."}),
                   " fill=\"#666\"");
    }
    return svg + "</svg>\n";
  }

 private:
  static constexpr std::int64_t margin = 40;
  /// Even the lightest, for a lone entry, is plain to see.
  static constexpr std::array shades{"#7fa8d6", "#4f83bf", "#28599a", "#0b2f63"};

  static std::string label(std::int64_t x, std::int64_t y, const char* anchor, std::string_view xml,
                           std::string_view attributes = "") {
    return join({"<text x=\"", x, "\" y=\"", y, "\" text-anchor=\"", anchor, "\"", attributes, ">", xml, "</text>\n"});
  }

  std::string axes() const {
    std::string svg = join({"<rect x=\"-0.5\" y=\"-0.5\" width=\"", width_ + 1, "\" height=\"", height_ + 1,
                            "\" fill=\"none\" stroke=\"#888\"/>\n"});
    svg += label(width_ / 2, -22, "middle", "column");
    svg += label(-height_ / 2, -12, "middle", "row", " transform=\"rotate(-90)\"");
    if (cols_.extent > 0) svg += label(0, -7, "start", "0");
    if (cols_.extent > 1) svg += label(width_, -7, "end", join({cols_.extent - 1}));
    if (rows_.extent > 0) svg += label(-7, 10, "end", "0");
    if (rows_.extent > 1) svg += label(-7, height_, "end", join({rows_.extent - 1}));
    return svg;
  }

  /// One path for each shade, with one rectangle for each run of cells in a row.
  std::string cells() const {
    if (counts_.empty()) return "";
    const bool is_binned = rows_.step > 1 || cols_.step > 1;
    const double fullest = *std::max_element(counts_.begin(), counts_.end());
    const auto shade_at = [&](std::int64_t row, std::int64_t col) {
      constexpr int darkest = shades.size() - 1;
      const double count = counts_.data()[row * cols_.cells + col];
      if (count == 0) return -1;
      if (count == fullest || !is_binned) return darkest;
      return static_cast<int>(std::lround(darkest * std::log(count) / std::log(fullest)));
    };
    std::array<std::string, shades.size()> paths;
    for (std::int64_t row = 0; row < rows_.cells; ++row) {
      for (std::int64_t first = 0, last = 0; first < cols_.cells; first = last) {
        const int shade = shade_at(row, first);
        while (last < cols_.cells && shade_at(row, last) == shade) ++last;
        if (shade >= 0) paths.data()[shade] += join({"M", first, " ", row, "h", last - first, "v1H", first, "z\n"});
      }
    }
    const auto scale = [](std::int64_t pixels, Bins bins) {
      return decimal(static_cast<double>(pixels) / static_cast<double>(bins.cells));
    };
    std::string svg = join({"<g transform=\"scale(", scale(width_, cols_), " ", scale(height_, rows_), ")\">\n"});
    for (std::size_t k = 0; k < shades.size(); ++k) {
      if (!paths[k].empty()) svg += join({"<path fill=\"", shades[k], "\" d=\"", paths[k], "\"/>\n"});
    }
    return svg + "</g>\n";
  }

  Bins rows_, cols_;
  std::span<const double> counts_;
  std::int64_t width_, height_;  ///< of the plot, in pixels
};

}  // namespace weft::detail::svg
