# The OpenMP backend. CMake's own target covers C++ sources only, so nvcc is told to pass the flag on.
weft_needs(OpenMP COMPONENTS CXX)
string(REPLACE " " "$<COMMA>" host_flags "${OpenMP_CXX_FLAGS}")
weft_define_component(LINK OpenMP::OpenMP_CXX OPTIONS "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=${host_flags}>")
