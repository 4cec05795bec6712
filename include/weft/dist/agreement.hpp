#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weft/core/error.hpp"
#include "weft/core/extents.hpp"
#include "weft/core/function_ref.hpp"
#include "weft/dist/team.hpp"

/// A failure on one rank must not leave the others waiting: either all throw, or the job ends.
namespace weft::detail {

struct OnAllRanks {};

template <class Exception>
struct Agreed : Exception, OnAllRanks {
  using Exception::Exception;
};

/// A hash of arguments that all ranks must give alike.
struct Fingerprint {
  std::string_view subject = "their arguments";
  std::string_view advice{};  ///< ends the message
  std::uint64_t hash = 0;

  Fingerprint& add(std::int64_t value) {
    hash = (hash ^ static_cast<std::uint64_t>(value)) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 29) + 1;
    return *this;
  }

  /// Adds a list in host memory, unless there is no other rank to compare it with.
  template <class T>
  Fingerprint& add_list(const Team* team, const T* items, std::int64_t count) {
    constexpr bool has_padding = alignof(T) > sizeof hash;  // as `long double` has
    if (!has_padding && is_several(team)) add_bytes(std::as_bytes(std::span(items, static_cast<std::size_t>(count))));
    return *this;
  }

 private:
  WEFT_NOINLINE void add_bytes(std::span<const std::byte> bytes) {
    for (std::size_t k = 0; k < bytes.size(); k += sizeof hash) {
      std::int64_t word = 0;
      std::memcpy(&word, &bytes[k], std::min(sizeof word, bytes.size() - k));
      add(word);
    }
  }
};

/// For lists that each rank must give whole.
template <class T>
Fingerprint fingerprint_of_list(const Team* team, const T* items, std::int64_t count) {
  return Fingerprint{"a list of values or indices, or the Map for it", "; every rank must give the whole list"}
      .add_list(team, items, count);
}

/// Gives all ranks the text of `root`.
WEFT_COLD inline void broadcast(Team& team, int root, std::string& text) {
  std::int64_t length[] = {team.rank() == root ? std::ssize(text) : 0};
  team.max(length);
  text.resize(static_cast<std::size_t>(length[0]));
  std::vector<Message> messages;
  for (int peer = 0; peer < team.size(); ++peer) {
    if (peer != team.rank() && (team.rank() == root || peer == root)) {
      messages.push_back({peer, peer == root, text.data(), text.size()});
    }
  }
  team.start(messages);
  team.finish();
}

/// Runs `work`, whose `std::bad_alloc` becomes an `OutOfMemory`.
inline void without_bad_alloc(FunctionRef<> work) try { work(); } catch (const std::bad_alloc&) {
  fail_heap_exhausted();
}

/// Runs `work`, which must not communicate. If it throws on any rank, all throw the error of the first such rank. They
/// also do if their fingerprints, which `work` may add to, differ.
WEFT_NOINLINE inline void on_all_ranks(Team* team, FunctionRef<> work, const Fingerprint& fingerprint = {}) {
  if (!is_several(team)) return without_bad_alloc(work);
  enum Failure : std::int64_t { none, other, memory, kinds };
  Failure failure = none;
  std::string cause;
  try {
    work();
  } catch (const std::bad_alloc&) {
    failure = memory;
    cause = "out of host memory";
  } catch (const std::exception& error) {
    failure = dynamic_cast<const OutOfMemory*>(&error) != nullptr ? memory : other;
    cause = error.what();
  } catch (...) {
    failure = other;
    cause = "an exception was thrown that is not a std::exception";
  }
  const auto hash = static_cast<std::int64_t>(fingerprint.hash);
  std::int64_t votes[] = {failure != none ? (team->size() - team->rank()) * kinds + failure : 0, failure == none, hash,
                          ~hash};
  team->max(votes);
  const auto [first_failure, some_succeeded, highest_hash, inverted_lowest_hash] = votes;
  if (first_failure != 0) {
    const int root = team->size() - static_cast<int>(first_failure / kinds);
    broadcast(*team, root, cause);
    if (some_succeeded != 0) cause += join({" (on rank ", root, ")"});
    if (first_failure % kinds == memory) throw Agreed<OutOfMemory>(cause);
    throw Agreed<Error>(cause);
  }
  if (highest_hash != ~inverted_lowest_hash)
    fail<Agreed<Error>>(
        {"the ranks differ in ", fingerprint.subject, ", or are not making the same call", fingerprint.advice});
}

/// Comes before anything else is made of extents that the user has given, so that all ranks make the same of them.
WEFT_NOINLINE inline void agree_on_extents(Team& team, std::span<const std::int64_t> extents) {
  if (!is_several(&team)) return;
  const std::string subject = join({"a shape, which on rank ", team.rank(), " is ", shape_text(extents)});
  Fingerprint fingerprint{subject};
  for (const std::int64_t extent : extents) fingerprint.add(extent);
  on_all_ranks(&team, [] {}, fingerprint);
}

/// Runs `work`, which may communicate and may find out the team. Running out of memory, or a failing device, on this
/// rank alone ends the job.
WEFT_NOINLINE inline void abort_if_stranded(Team* const& team, FunctionRef<> work) {
  try {
    without_bad_alloc(work);
  } catch (const OnAllRanks&) {
    throw;
  } catch (const std::exception& error) {
    const bool is_local =
        dynamic_cast<const OutOfMemory*>(&error) != nullptr || dynamic_cast<const DeviceFailure*>(&error) != nullptr;
    if (is_local && is_several(team)) team->abort(error.what());
    throw;
  }
}

/// Runs `work`, which other ranks are waiting for. Any exception ends the job.
WEFT_NOINLINE inline void abort_on_exception(Team& team, FunctionRef<> work) {
  try {
    work();
  } catch (const std::exception& error) {
    team.abort(error.what());
  } catch (...) {
    team.abort("an exception was thrown within a pass");
  }
}

}  // namespace weft::detail
