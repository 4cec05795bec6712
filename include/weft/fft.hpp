#pragma once

/// Fourier transforms and convolution. Link `weft::fft`, which brings FFTW and with it the GPL.

#include "weft/backend/host/fourier.hpp"
#include "weft/dense/fourier/convolve.hpp"
#include "weft/dense/fourier/transforms.hpp"
#include "weft/weft.hpp"
