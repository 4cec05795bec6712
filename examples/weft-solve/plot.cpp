#include "plot.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iomanip>
#include <sstream>
#include <vector>
#include <weft/io/xml_text.hpp>

namespace weft_solve {
namespace {

constexpr int left = 70, top = 44, width = 600, height = 340, full_width = 700, full_height = 460;

/// The smallest of 1, 2, 5, 10, 20, … that cuts a span into at most eight parts.
std::int64_t tick_for(std::int64_t span) {
  for (std::int64_t power = 1;; power *= 10) {
    for (const int factor : {1, 2, 5}) {
      if (8 * power * factor >= span) return power * factor;
    }
  }
}

class Plot {
 public:
  /// The curve ends before the first residual that is not finite. A zero lies on the lower edge.
  explicit Plot(std::span<const double> residuals) {
    for (const double residual : residuals) {
      if (!std::isfinite(residual)) break;
      exponents_.push_back(std::log10(residual));
      if (residual == 0) {
        lowest_ = std::min(lowest_, -17);
        continue;
      }
      lowest_ = std::min(lowest_, static_cast<int>(std::floor(exponents_.back())));
      highest_ = std::max(highest_, static_cast<int>(std::ceil(exponents_.back())));
    }
    last_ = std::max<std::int64_t>(std::ssize(exponents_) - 1, 1);
  }

  std::string text(const std::string& title, const std::string& caption) {
    svg_ << std::fixed << std::setprecision(1) << R"(<svg xmlns="http://www.w3.org/2000/svg" width=")" << full_width
         << R"(" height=")" << full_height << R"(" viewBox="0 0 )" << full_width << ' ' << full_height
         << R"(" font-family="sans-serif" font-size="12">)" << "\n<title>" << weft::detail::xml_text(title)
         << "</title>\n"
         << R"(<rect width="100%" height="100%" fill="white"/>)" << '\n';
    const auto size = std::clamp<std::ptrdiff_t>(1000 / (1 + std::ssize(title)), 6, 16);
    label(left + width / 2.0, 26, "middle", title, " font-size=\"" + std::to_string(size) + '"');
    label(left + width / 2.0, top + height + 62, "middle", caption, R"( fill="#666")");
    axes();
    curve();
    return svg_.str() + "</svg>\n";
  }

 private:
  double x_of(std::int64_t iteration) const {
    return left + width * static_cast<double>(iteration) / static_cast<double>(last_);
  }
  double y_of(double exponent) const {
    return top + height * (highest_ - std::max<double>(exponent, lowest_)) / (highest_ - lowest_);
  }

  void label(double x, double y, const char* anchor, const std::string& words, const std::string& attributes = "") {
    svg_ << "<text x=\"" << x << "\" y=\"" << y << "\" text-anchor=\"" << anchor << '"' << attributes << '>'
         << weft::detail::xml_text(words) << "</text>\n";
  }

  void axes() {
    const auto rule = [&](double x, double y, char direction, int length) {
      svg_ << R"(<path stroke="#ddd" d="M)" << x << ' ' << y << direction << length << "\"/>\n";
    };
    for (std::int64_t k = 0, tick = tick_for(last_); k <= last_; k += tick) {
      rule(x_of(k), top, 'v', height);
      label(x_of(k), top + height + 18, "middle", std::to_string(k));
    }
    for (int exponent = lowest_; exponent <= highest_; ++exponent) {
      if (exponent % tick_for(highest_ - lowest_) != 0) continue;
      rule(left, y_of(exponent), 'h', width);
      label(left - 6, y_of(exponent) + 4, "end", exponent == 0 ? "1" : "1e" + std::to_string(exponent));
    }
    svg_ << R"(<path fill="none" stroke="#888" d="M)" << left << ' ' << top << 'v' << height << 'h' << width
         << "\"/>\n";
    label(left + width / 2.0, top + height + 38, "middle", "iteration");
    label(-top - height / 2.0, 18, "middle", "estimate of the relative residual", " transform=\"rotate(-90)\"");
  }

  /// Of the iterations that share a pixel, the two extremes.
  void curve() {
    const auto point = [&](auto at) { svg_ << x_of(at - exponents_.begin()) << ',' << y_of(*at) << '\n'; };
    svg_ << R"(<polyline fill="none" stroke="#28599a" stroke-width="2" stroke-linejoin="round" points=")";
    for (auto first = exponents_.begin(); first != exponents_.end();) {
      const auto end = first + std::min<std::ptrdiff_t>(1 + last_ / width, exponents_.end() - first);
      const auto [least, most] = std::minmax_element(first, end);
      point(std::min(least, most));
      if (least != most) point(std::max(least, most));
      first = end;
    }
    svg_ << "\"/>\n";
  }

  std::vector<double> exponents_;
  int lowest_ = -1, highest_ = 0;
  std::int64_t last_;
  std::ostringstream svg_;
};

}  // namespace

std::string convergence_plot(std::span<const double> residuals, const std::string& title, const std::string& caption) {
  return Plot(residuals).text(title, caption);
}

}  // namespace weft_solve
