#pragma once

#include <vector>

#include <weft/weft.hpp>

#include "problems/triad_problem.hpp"

namespace bench {

template <class Backend>
class WeftTriad {
 public:
  explicit WeftTriad(const TriadProblem& problem)
      : q_(problem.q), b_(problem.b.span()), c_(problem.c.span()), a_(b_.space()) {}

  void launch() { a_ = b_ + q_ * c_; }
  void wait() const { Backend{}.wait(); }
  std::vector<double> result() const { return weft::to_host(a_); }

 private:
  double q_;
  weft::Vector<double, Backend> b_, c_, a_;
};

}  // namespace bench
