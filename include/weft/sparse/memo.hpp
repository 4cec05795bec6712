#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <typeinfo>
#include <utility>
#include <vector>

#include "weft/core/config.hpp"

namespace weft::detail {

/// The symbolic work of sparse operations, by the structures and partitions that it was done for. Those are made
/// collectively and never change, so all ranks find and miss alike.
class Memo {
 public:
  /// Shared, so that no other object can take the address of one.
  using Key = std::array<std::shared_ptr<const void>, 3>;

  WEFT_NOINLINE std::shared_ptr<void> find(const std::type_info& kind, const Key& key) {
    for (Entry& entry : entries_) {
      if (*entry.kind != kind || entry.key != key) continue;
      entry.is_used = true;
      return entry.work;
    }
    return nullptr;
  }

  WEFT_NOINLINE void keep(const std::type_info& kind, const Key& key, std::shared_ptr<void> work) {
    entries_.push_back({&kind, key, std::move(work), true});
  }

  /// Drops what has not been asked for since the last call.
  WEFT_NOINLINE void forget_unused() {
    std::erase_if(entries_, [](const Entry& entry) { return !entry.is_used; });
    for (Entry& entry : entries_) entry.is_used = false;
  }

 private:
  struct Entry {
    const std::type_info* kind;
    Key key;
    std::shared_ptr<void> work;
    bool is_used;
  };

  std::vector<Entry> entries_;
};

/// `Work(arguments...)`, from the memo if there is one and it has it.
template <class Work, class... Arguments>
std::shared_ptr<Work> remembered(Memo* memo, const Memo::Key& key, const Arguments&... arguments) {
  if (memo != nullptr) {
    if (const std::shared_ptr<void> found = memo->find(typeid(Work), key)) return std::static_pointer_cast<Work>(found);
  }
  auto work = std::make_shared<Work>(arguments...);
  if (memo != nullptr) memo->keep(typeid(Work), key, work);
  return work;
}

}  // namespace weft::detail
