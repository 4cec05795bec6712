#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "weft/backend/sampled_product.hpp"
#include "weft/dist/halo.hpp"

namespace weft::detail {

/// One exchange of a halo, for the kernels that run outside a pass. An entry of x is `width` numbers. Collective.
template <Backend B, class T>
class HaloExchange {
 public:
  /// Sets off the messages. `own` is this rank's part of x, and the halo is null for `Local`.
  HaloExchange(const B& backend, const Halo* halo, const T* own, std::int64_t width = 1)
      : halo_(halo), own_(own), width_(width) {
    if (halo == nullptr || !halo->is_needed() || width == 0) return;
    buffer_ = Buffer<T>(backend, halo->buffer_entries() * width);
    const Memory border =
        halo->post(channel_.emplace(halo->frame.team(), backend), Memory::at(own),
                   reinterpret_cast<std::byte*>(buffer_.data()), {width * std::int64_t{sizeof(T)}, alignof(T)});
    border_ = reinterpret_cast<const T*>(border.data);
    channel_->start("halo");
  }

  /// Calls `run(range, x)` for the interior rows, and for the others when their entries have arrived.
  template <class F>
  void run_rows(std::int64_t rows, const F& run) {
    if (!channel_) return run(IndexRange{0, rows}, own_);
    run(halo_->interior, own_);
    channel_->finish();
    run(IndexRange{0, halo_->interior.first}, border_);
    run(IndexRange{halo_->interior.last, rows}, border_);
  }

  /// The entry of x for any stored column.
  RowsByColumn<T> when_arrived() {
    if (!channel_) return {own_, own_, 0, width_};
    channel_->finish();
    return {own_, border_, halo_->own(), width_};
  }

 private:
  const Halo* halo_;
  const T *own_, *border_ = nullptr;
  std::int64_t width_;
  Buffer<T> buffer_;
  std::optional<Channel<B>> channel_;
};

}  // namespace weft::detail
