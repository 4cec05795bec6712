#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "weft/backend/host/engine.hpp"
#include "weft/backend/host/fftw.hpp"

namespace weft::detail {
namespace host {

/// Never called.
template <class B, class Threads>
Threads threads_of(const SharedMemoryEngine<B, Threads>&);

}  // namespace host

/// Transforms on a CPU, by FFTW.
template <Backend B>
  requires(!Engine<B>::is_device)
struct Fourier<B> {
  template <class Real>
  using Plans = host::FftwPlans<Real>;

  static constexpr std::int64_t longest_tile = 512;
  static constexpr double terms_per_entry = 80;
  static std::int64_t batch_entries(const B&) { return Threads::count() * longest_tile * longest_tile; }

  /// What does not fit the cache goes axis by axis.
  template <class Real>
  static void run(const B& b, const Transform& transform, const void* in, void* out) {
    const bool is_large = overflows_cache(transform);
    void* const source = const_cast<void*>(in);
    if (is_large && transform.axes > 1) {
      Transform first = transform, last{transform.kind, transform.outer, transform.inner, 1};
      last.lengths[0] = std::exchange(first.lengths[--first.axes], 0);
      for (int a = 0; a < first.axes; ++a) last.outer *= first.lengths[a];
      const bool is_to_real = transform.kind == Transform::Kind::to_real;
      if (transform.is_real()) first.kind = is_to_real ? Transform::Kind::inverse : Transform::Kind::forward;
      first.inner *= is_to_real ? last.points_in() : last.points_out();
      if (is_to_real) run<Real>(b, first, source, source);
      run<Real>(b, last, in, out);
      if (!is_to_real) run<Real>(b, first, out, out);
    } else if (is_large && !transform.is_real() && transform.inner >= panel && transform.lengths[0] <= cached_entries) {
      run_on_panels(b, transform, static_cast<const complex<Real>*>(in), static_cast<complex<Real>*>(out));
    } else {
      const std::int64_t useful = transform.outer * transform.points_in() * transform.inner / host::work_per_thread;
      const auto threads = static_cast<int>(std::clamp<std::int64_t>(useful, 1, Threads::count()));
      Plans<Real>::instance().get({transform, in == out, threads}, source, out)->run(source, out);
    }
  }

 private:
  using Threads = decltype(host::threads_of(Engine<B>{}));
  static constexpr std::int64_t cached_entries = 1 << 16, panel = 8;

  /// Rows whose pitch has a large power of two in it compete for a few of the cache's sets.
  static bool overflows_cache(const Transform& transform) {
    const int last = transform.axes - 1;
    const std::int64_t row = std::min(transform.length_in(last), transform.length_out(last));
    const std::int64_t pitch = transform.inner * (last > 0 ? row : 1);
    const std::int64_t entries = transform.inner * std::min(transform.points_in(), transform.points_out());
    return entries > cached_entries * (pitch % 32 == 0 ? 1 : 8);
  }

  /// Copies a few columns at a time into rows. Left to itself, FFTW_ESTIMATE takes a cache line for each entry of a
  /// column, which is many times slower where the pitch is a power of two.
  template <class Real>
  static void run_on_panels(const B& b, const Transform& transform, const complex<Real>* in, complex<Real>* out) {
    const std::int64_t length = transform.lengths[0], inner = transform.inner, across = math::ceil_div(inner, panel);
    const std::int64_t panels = transform.outer * across, entries = panel * length;
    const Buffer<complex<Real>> scratch(b, 2 * entries * std::min<std::int64_t>(panels, Threads::count()));
    const auto plan = Plans<Real>::instance().get({{transform.kind, panel, 1, 1, {length}}, false, 1}, scratch.data(),
                                                  scratch.data() + entries);
    host::for_each_range<Threads>(panels, panels * entries, [&](int part, std::int64_t first, std::int64_t last) {
      complex<Real>*const rows = scratch.data() + 2 * entries * part, *const spectra = rows + entries;
      for (std::int64_t k = first; k < last; ++k) {
        const std::int64_t left = k % across * panel, width = std::min(panel, inner - left);
        const std::int64_t corner = k / across * length * inner + left;
        std::fill(rows + width * length, rows + entries, Real{0});
        for (std::int64_t i = 0; i < length; ++i) {
          for (std::int64_t j = 0; j < width; ++j) rows[j * length + i] = in[corner + i * inner + j];
        }
        plan->run(rows, spectra);
        for (std::int64_t i = 0; i < length; ++i) {
          for (std::int64_t j = 0; j < width; ++j) out[corner + i * inner + j] = spectra[j * length + i];
        }
      }
    });
  }
};

}  // namespace weft::detail
