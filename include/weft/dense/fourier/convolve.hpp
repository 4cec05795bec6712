#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/dense/fourier/direct_sum.hpp"
#include "weft/dense/fourier/operand.hpp"
#include "weft/dense/fourier/overlap_save.hpp"
#include "weft/expr/functions.hpp"

namespace weft {

/// Which entries of a convolution to compute, for an axis with n entries of the image and k of the kernel.
enum class ConvolveMode : std::uint8_t {
  full,   ///< all n + k - 1
  same,   ///< the n in the middle
  valid,  ///< the |n - k| + 1 for which one operand lies wholly within the other
};

enum class ConvolveMethod : std::uint8_t { automatic, direct, fft };

struct ConvolveOptions {
  ConvolveMode mode = ConvolveMode::full;
  ConvolveMethod method = ConvolveMethod::automatic;
};

namespace detail {

inline Reach reach_of(std::int64_t image, std::int64_t kernel, ConvolveMode mode) {
  if (mode == ConvolveMode::same) return {image, kernel, (kernel - 1) / 2, image};
  if (image == 0 || kernel == 0) return {image, kernel, 0, 0};
  if (mode == ConvolveMode::full) return {image, kernel, 0, image + kernel - 1};
  return {image, kernel, std::min(image, kernel) - 1, std::abs(image - kernel) + 1};
}

/// Convolution commutes, and both methods do best with the smaller operand as the kernel.
template <class T>
Window<T> with_smaller_kernel(Window<T> window) {
  if (window.rows.kernel * window.cols.kernel <= window.rows.image * window.cols.image) return window;
  std::swap(window.image, window.kernel);
  std::swap(window.rows.image, window.rows.kernel);
  std::swap(window.cols.image, window.cols.kernel);
  return window;
}

template <class T, Backend B>
bool is_direct_faster(const Window<T>& window) {
  const Tiles tiling = Tiles::suiting<B>(window.rows, window.cols);
  const auto terms = [](const Reach& axis) {
    return static_cast<double>(axis.count) * static_cast<double>(std::min(axis.image, axis.kernel));
  };
  const double entries = (static_cast<double>(tiling.count()) + 0.5) * static_cast<double>(tiling.entries_of_one());
  return terms(window.rows) * terms(window.cols) * (Complex<T> ? 2 : 1) <= Fourier<B>::terms_per_entry * entries;
}

template <class T, Backend B>
void convolve_window(const B& backend, const Window<T>& given, bool is_direct) {
  const Window<T> window = with_smaller_kernel(given);
  if (is_direct) return convolve_directly(backend, window);
  convolve_in_tiles(backend, window, Tiles::suiting<B>(window.rows, window.cols), Fourier<B>::batch_entries(backend));
}

/// How ranks share a convolution: each computes a block of the result from its block of the image and an overlap.
struct ConvolutionBlocks {
  Partition::Pointer image, result;
  Reach mine[2]{};

  WEFT_COLD ConvolutionBlocks(const Partition& given, const Reach& rows, const Reach& cols) {
    const Reach whole[] = {rows, cols};
    std::vector<Axis> wide, computed;
    for (std::size_t a = 0; a < 2; ++a) {
      Axis axis = given.axis(a).is_cyclic() ? Axis::even(whole[a].image, given.axis(a).parts) : given.bare().axis(a);
      computed.push_back(with_same_owners(axis, whole[a].count));
      if (axis.parts > 1) {
        axis.before = whole[a].kernel - 1 - whole[a].first;
        axis.after = whole[a].first;
      }
      wide.push_back(std::move(axis));
    }
    image = with_axes(given, std::move(wide));
    result = with_axes(given, std::move(computed));
    for (std::size_t a = 0; a < 2 && result->held() > 0; ++a) {
      mine[a] = {image->share(a).held, whole[a].kernel,
                 whole[a].first + result->global_index(a, 0) - image->global_index(a, 0), result->share(a).held};
    }
  }
};

/// `whole` has the global shapes, and this rank's memory of arrays with these partitions.
template <class T, Backend B>
void convolve_across_ranks(const B& backend, const Window<T>& whole, const Partition& image, const Partition& kernel,
                           const Partition& result, bool is_direct) {
  const auto fetched = [&](const char* what, const Partition& from, const T*& data, const Partition& to) {
    if (is_same_memory(&from, &to) && !from.has_overlap()) return Buffer<T>();
    Buffer<T> copy(backend, to.held());
    move_entries(backend, what, from, Memory::at(data), to, Memory::at(copy.data()), Width::of<T>());
    data = copy.data();
    return copy;
  };
  const ConvolutionBlocks blocks(image, whole.rows, whole.cols);
  Window<T> mine{whole.image, whole.kernel, whole.result, blocks.mine[0], blocks.mine[1]};
  const Buffer<T> whole_kernel = fetched("kernel", kernel, mine.kernel, *kernel.collected(-1));
  const Buffer<T> wide_image = fetched("overlap", image, mine.image, *blocks.image);
  const bool is_in_place = is_same_memory(blocks.result.get(), &result);
  const Buffer<T> unmoved(backend, is_in_place ? 0 : blocks.result->held());
  if (!is_in_place) mine.result = unmoved.data();
  if (blocks.result->held() > 0) convolve_window(backend, mine, is_direct);
  if (!is_in_place)
    move_entries(backend, "result", *blocks.result, Memory::at(unmoved.data()), result, Memory::at(whole.result),
                 Width::of<T>());
}

template <class B, class D>
void check_convolution(const Space<2, B, D>& image, const Space<2, B, D>& kernel, const ConvolveOptions& options) {
  Fingerprint fingerprint{"the operands or the options of convolve"};
  fingerprint.add(static_cast<int>(options.mode)).add(static_cast<int>(options.method));
  for (const Partition* const partition : {partition_of(image), partition_of(kernel)}) {
    if (partition != nullptr) partition->add_to(fingerprint);
  }
  const auto check = [&] {
    if (team_of(image) != nullptr && team_of(kernel) != nullptr && team_of(image) != team_of(kernel)) {
      fail({"the image and the kernel of convolve are on different communicators"});
    }
    const std::int64_t taller = image.extents()[0] - kernel.extents()[0],
                       wider = image.extents()[1] - kernel.extents()[1];
    if (options.mode == ConvolveMode::valid && std::min(taller, wider) < 0 && std::max(taller, wider) > 0) {
      fail({"a valid convolution needs one operand to fit within the other, but they have the shapes ",
            shape_text(image.extents()), " and ", shape_text(kernel.extents())});
    }
    if (!(image.backend() == kernel.backend())) Engine<B>::order(kernel.backend(), image.backend());
  };
  on_all_ranks(team_of(image), check, fingerprint);
}

template <class Result, class T, class B, class D>
Result convolved(const PlainInput<T, 2, B, D>& image, const PlainInput<T, 2, B, D>& kernel,
                 const ConvolveOptions& options) {
  check_convolution(image.space(), kernel.space(), options);
  const B& backend = image.space().backend();
  const Reach rows = reach_of(image.space().extents()[0], kernel.space().extents()[0], options.mode);
  const Reach cols = reach_of(image.space().extents()[1], kernel.space().extents()[1], options.mode);
  const Space<2, B, D> space = resized_space(image.space(), Extents<2>(rows.count, cols.count), with_same_owners);
  return filled_by<Result, T>(space, [&](T* result) {
    if (kernel.space().size() == 0) return Engine<B>::for_each(backend, space.local_size(), 1, ClearEntry<T>{result});
    const Window<T> window{image.data(), kernel.data(), result, rows, cols};
    const bool is_direct = options.method == ConvolveMethod::automatic
                               ? is_direct_faster<T, B>(with_smaller_kernel(window))
                               : options.method == ConvolveMethod::direct;
    if (partition_if_several(space) == nullptr) {
      convolve_window(backend, window, is_direct);
    } else if constexpr (Spread<D>) {
      convolve_across_ranks(backend, window, *partition_of(image.space()), *partition_of(kernel.space()),
                            *partition_of(space), is_direct);
    }
    // The kernel's own stream must not change or free it while it is read.
    if (!(backend == kernel.space().backend())) Engine<B>::order(backend, kernel.space().backend());
  });
}

}  // namespace detail

/// The convolution of two matrices, which zeros surround. The result is placed like the image.
template <detail::ArrayExpression Image, detail::ArrayExpression Kernel>
[[nodiscard]] auto convolve(Image&& image, Kernel&& kernel, const ConvolveOptions& options = {}) {
  constexpr bool are_matrices = detail::rank_of<Image> == 2 && detail::rank_of<Kernel> == 2;
  static_assert(are_matrices, "weft: convolve takes two matrices");
  if constexpr (are_matrices) {
    using Product = decltype(multiply(std::forward<Image>(image), std::forward<Kernel>(kernel)));
    using T = detail::compute_of<Product>;
    static_assert(detail::LibraryNumber<T>, "weft: convolve computes in float or double; use cast<P>() on the arrays");
    if constexpr (detail::LibraryNumber<T>) {
      using Result = detail::array_for<Product>;
      using Input = detail::PlainInput<T, 2, typename Result::backend_type, typename Result::distribution_type>;
      const Input plain_image(std::forward<Image>(image));
      const Input plain_kernel(std::forward<Kernel>(kernel),
                               plain_image.space().with(Extents<2>{}).with(Map::replicated()));
      return detail::convolved<Result>(plain_image, plain_kernel, options);
    }
  }
}

}  // namespace weft
