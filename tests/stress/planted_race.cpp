// Races on purpose, within a pass or between two host threads. Unless ThreadSanitizer reports both, its silence about
// the other tests means nothing.

#include <string_view>
#include <thread>
#include <weft/weft.hpp>

int main(int argc, char** argv) {
  weft::Vector<double, weft::OpenMP> x(1 << 16);
  if (argc > 1 && argv[1] == std::string_view("pass")) {
    double last = 0;
    x = elementwise([&last](double value) { return last = value; }, x);
  } else {
    std::thread other([&] { x += 1; });
    x += 1;
    other.join();
  }
  return 0;
}
