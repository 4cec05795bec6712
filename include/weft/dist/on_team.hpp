#pragma once

#include <memory>

#include "weft/dist/space.hpp"

namespace weft::detail {

/// What all `Spread` policies are: a team and a map. `D::usual_team()` serves a `D` for which none was chosen.
template <class D>
class TeamAndMap {
 public:
  /// The same ranks with another map.
  D with(const Map& map) const {
    D other;
    other.choose(chosen() ? chosen()->team : D::usual_team(), map);
    return other;
  }

  /// Those of two spaces are equal if every rank holds the same entries of both.
  friend bool operator==(const D& a, const D& b) { return a.is_like(b); }

 protected:
  void choose(const std::shared_ptr<Team>& team, const Map& map) {
    placing_ = std::make_shared<const Placing>(Placing{team, contents_of(map)});
  }

  const std::shared_ptr<const Placing>& chosen() const { return partition_ ? partition_->placing() : placing_; }

 private:
  friend Ranks;

  std::shared_ptr<const Placing> placing() const { return chosen() ? chosen() : with(Map()).placing_; }

  bool is_like(const TeamAndMap& other) const {
    if (chosen() && other.chosen() && chosen()->team != other.chosen()->team) return false;
    return is_same_memory(partition_.get(), other.partition_.get());
  }

  // At most one is set, since each formula copies its views several times.
  std::shared_ptr<const Placing> placing_;
  Partition::Pointer partition_;
};

/// The distribution policy of any team: of threads, or the one behind a `Distributed`.
class OnTeam : public TeamAndMap<OnTeam> {
 public:
  /// That of an empty array.
  OnTeam() = default;
  OnTeam(const std::shared_ptr<Team>& team, const Map& map = {}) { choose(team, map); }

  int rank() const { return chosen() ? chosen()->team->rank() : 0; }
  int size() const { return chosen() ? chosen()->team->size() : 1; }

 private:
  friend TeamAndMap;

  [[noreturn]] static std::shared_ptr<Team> usual_team() {
    fail({"an array with entries needs a team to be placed on"});
  }
};

}  // namespace weft::detail
