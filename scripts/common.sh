# shellcheck shell=bash
# What the scripts share: finding and installing packages, configuring and building.

missing_packages=()
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}
# Spares a compiler half of its page faults.
huge_pages=glibc.malloc.hugetlb=1

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Prints the comment at the top of the running script.
show_help() {
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$1"
}

# need PACKAGE COMMAND...: notes the Debian package as missing unless the command succeeds. Asking for the thing
# itself, not the package, accepts tools that were installed in some other way.
need() {
  "${@:2}" >/dev/null 2>&1 || missing_packages+=("$1")
}

has_header() {
  "${CXX:-c++}" -E -x c++ -include "$1" /dev/null
}

need_build_tools() {
  need g++ command -v "${CXX:-c++}"
  need cmake command -v cmake
  need ninja-build command -v ninja
  need zlib1g-dev has_header zlib.h
}

need_mpi() {
  need libopenmpi-dev command -v mpicxx
  need openmpi-bin command -v mpiexec
}

need_numerical_libraries() {
  # Debian's other OpenBLAS has threads of its own, which fight with OpenMP's.
  need libopenblas-openmp-dev has_header openblas_config.h
  need liblapacke-dev has_header lapacke.h
  need libfftw3-dev has_header fftw3.h
}

install_missing() {
  ((${#missing_packages[@]})) || return 0
  command -v apt-get >/dev/null || die "please install these (Debian's names) and run again: ${missing_packages[*]}"
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "please run as root, then try again: apt-get install ${missing_packages[*]}"
    as_root=(sudo "${as_root[@]}")
  fi
  echo "Installing with apt-get: ${missing_packages[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -qq --no-install-recommends "${missing_packages[@]}"
  missing_packages=()
}

# install_if_possible PACKAGE COMMAND...: as need and install_missing, for a package that the build can do without.
install_if_possible() {
  (need "$@" && install_missing) || true
  "${@:2}" >/dev/null 2>&1 || echo "Going on without $1."
}

# configure PRESET [CMAKE OPTION...]: shows only warnings, errors and whether a GPU is used.
configure() {
  local version
  version=$(cmake --version | sed -n 's/^cmake version //p')
  printf '3.25\n%s\n' "$version" | sort -C -V || die "CMake 3.25 or newer is needed, not $version: pip install cmake"
  # Forgetting WEFT_CUDA keeps one run's --no-gpu from sticking to the next.
  cmake --preset "$1" -UWEFT_CUDA "${@:2}" | sed -n 's/^-- \(weft: \)/\1/p'
}

# build PRESET [TARGET...]
build() {
  local targets=("${@:2}")
  GLIBC_TUNABLES=$huge_pages cmake --build --preset "$1" --parallel "$jobs" ${targets[@]+"${targets[@]/#/--target=}"}
}
