# Decides whether weft's own programs are built with CUDA (WEFT_CUDA) and can be run with it (weft_has_gpu).
# Unless -DWEFT_CUDA=ON or OFF says otherwise, they are when there is both a GPU and nvcc. The default is not cached,
# so that a toolkit installed later is picked up.

execute_process(COMMAND nvidia-smi --list-gpus OUTPUT_VARIABLE gpus ERROR_QUIET)
string(REGEX MATCH "^GPU 0: ([^(]*) [(]" weft_has_gpu "${gpus}")
set(gpu_name "${CMAKE_MATCH_1}")

find_program(WEFT_NVCC NAMES ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX} nvcc PATHS /usr/local/cuda/bin)
mark_as_advanced(WEFT_NVCC)
if(NOT DEFINED WEFT_CUDA AND weft_has_gpu AND WEFT_NVCC)
  set(WEFT_CUDA ON)
endif()

if(WEFT_CUDA AND weft_has_gpu)
  message(STATUS "weft: using the GPU (${gpu_name})")
  set(default_architecture native)
elseif(WEFT_CUDA)
  message(STATUS "weft: no GPU found; CUDA code is compiled but not run")
  set(default_architecture 90)
elseif(NOT weft_has_gpu)
  message(STATUS "weft: no GPU found; using the CPU only")
elseif(WEFT_NVCC)
  message(STATUS "weft: using the CPU only, because WEFT_CUDA is off")
else()
  message(STATUS "weft: using the CPU only; the GPU (${gpu_name}) needs the CUDA Toolkit, and nvcc was not found")
endif()

if(WEFT_CUDA)
  if(NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES ${default_architecture} CACHE STRING "GPU architectures to compile for")
  endif()
  if(WEFT_NVCC)
    set(CMAKE_CUDA_COMPILER ${WEFT_NVCC} CACHE FILEPATH "CUDA compiler")
  endif()
  enable_language(CUDA)
endif()
