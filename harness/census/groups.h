#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "census/cpython.h"

namespace memslope::census {

// Objects by a key, in the order in which the keys were first met.
template <typename Key>
class Groups {
 public:
  Objects& operator[](Key key) {
    const auto [entry, is_new] = indices_.try_emplace(key, groups_.size());
    if (is_new) groups_.emplace_back(key, Objects());
    return groups_[entry->second].second;
  }

  [[nodiscard]] bool contains(Key key) const { return indices_.contains(key); }
  [[nodiscard]] std::size_t size() const { return groups_.size(); }
  auto begin() { return groups_.begin(); }
  auto end() { return groups_.end(); }

 private:
  std::vector<std::pair<Key, Objects>> groups_;
  boost::unordered_flat_map<Key, std::size_t> indices_;
};

}  // namespace memslope::census
