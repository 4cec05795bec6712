#include <weft/fft.hpp>

int main() { return to_host(fft(weft::Vector<double>{1, 2, 3, 4}))[0] == 10.0 ? 0 : 1; }
