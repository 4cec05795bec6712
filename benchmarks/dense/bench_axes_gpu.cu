// bench_axes_cpu, on a GPU.
#include "dense/bench_axes_cpu.cpp"
