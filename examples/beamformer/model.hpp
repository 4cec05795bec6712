// A line of sensors hears two sources at many frequencies. Each frequency is one member of a batch of matrices.
#pragma once

#include <cmath>
#include <complex>
#include <cstdint>
#include <weft/weft.hpp>

#include "../common/portable_random.hpp"

namespace example {

struct BeamSizes {
  std::int64_t snapshots, sensors, beams, frequencies;

  friend bool operator==(const BeamSizes&, const BeamSizes&) = default;
  double flops() const {
    return 16 * static_cast<double>(snapshots * sensors) * static_cast<double>(beams * frequencies);
  }
};

/// The phase with which a plane wave along a beam reaches a sensor, by the position in (frequency, sensor, beam).
struct Steering {
  BeamSizes sizes;

  WEFT_FN weft::complex<double> operator()(std::int64_t position) const {
    constexpr double pi = 3.141592653589793, speed = 1500;
    const std::int64_t line = position / sizes.beams, frequency = 10 + line / sizes.sensors;
    const double angle = 2 * pi * static_cast<double>(position % sizes.beams) / static_cast<double>(sizes.beams - 1);
    const double x = 2000 * static_cast<double>(line % sizes.sensors) / static_cast<double>(sizes.sensors - 1) - 1000;
    const double phase = -2 * pi * static_cast<double>(frequency) * x * std::cos(angle) / speed;
    return {std::cos(phase), std::sin(phase)};
  }
};

struct Noise {
  double level;
  WEFT_FN weft::complex<double> operator()(std::int64_t position) const {
    return level * weft::complex<double>(PortableUniform{21}(position), PortableUniform{22}(position));
  }
};

struct Power {
  template <class T>
  WEFT_FN T operator()(weft::complex<T> z) const {
    return z.real() * z.real() + z.imag() * z.imag();
  }
};

/// `P` is complex. The default map gives each rank some of the frequencies.
template <class P, class B, class D = weft::Local>
struct Beamformer {
  using Batch = weft::Array<P, 3, B, D>;

  BeamSizes sizes;
  Batch sources, steering, heard;
  weft::Matrix<weft::real_t<Batch>, B, D> power;  ///< of each snapshot and beam

  explicit Beamformer(const BeamSizes& given) : sizes(given) {
    const auto [snapshots, sensors, beams, frequencies] = sizes;
    const auto beam = broadcast(weft::iota(beams), {frequencies, snapshots, beams});
    sources = weft::cast<P>((beam == (beams + 2) / 4 - 1) + (beam == (beams + 1) / 2 - 1));
    const auto positions = reshape(weft::iota(frequencies * sensors * beams), {frequencies, sensors, beams});
    steering = weft::cast<P>(weft::elementwise(Steering{sizes}, positions));
    start_with_noise(std::sqrt(static_cast<double>(sensors)));
  }

  void start_with_noise(double level) {
    const auto [snapshots, sensors, beams, frequencies] = sizes;
    const auto positions = reshape(weft::iota(snapshots * sensors * frequencies), {snapshots, sensors, frequencies});
    heard = weft::cast<P>(weft::elementwise(Noise{level}, permute(positions, {2, 0, 1})));
  }

  /// With `steering` as the weights, the peaks fall at the mirror angles; with its conjugate, at the sources.
  void form_beams(const Batch& weights) {
    heard += sources * transpose(steering);
    power = sum(weft::elementwise(Power{}, heard * weights), 0);
  }
};

}  // namespace example
