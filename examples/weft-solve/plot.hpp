#pragma once

#include <span>
#include <string>

namespace weft_solve {

/// An SVG picture of relative residuals, one for each iteration from the 0th on. Its size is bounded.
std::string convergence_plot(std::span<const double> residuals, const std::string& title, const std::string& caption);

}  // namespace weft_solve
