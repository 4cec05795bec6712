# <weft/cuda.cuh>: the Cuda backend.
weft_needs(CUDAToolkit 13)

# nvcc only warns when device code calls a host function, and then drops the call, so those warnings become errors.
# --expt-relaxed-constexpr must stay out: it silently miscompiles std::complex in kernels.
set(nvcc_flags --extended-lambda --diag-error=20011,20013,20014,20015)
weft_define_component(LINK CUDA::cudart_static CUDA::cusparse CUDA::cublas CUDA::cublasLt CUDA::cusolver CUDA::cufft
                      OPTIONS "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:${nvcc_flags}>")
