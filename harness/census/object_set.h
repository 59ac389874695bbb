#pragma once

#include <bitset>
#include <boost/unordered/unordered_node_map.hpp>

#include "census/cpython.h"

namespace memslope::census {

// A bit for every 16 bytes, which is the least that an object takes. Neighbours in memory are mostly met
// together.
class ObjectSet {
 public:
  // Whether it is an object, and is new.
  bool insert(const Object* object) {
    if (object == nullptr || contains(object)) return false;
    bit_for(object) = true;
    return true;
  }

  bool contains(const Object* object) { return bit_for(object); }

 private:
  using Region = std::bitset<std::size_t{1} << 14U>;

  Region::reference bit_for(const Object* object) {
    const std::uintptr_t bit = reinterpret_cast<std::uintptr_t>(object) / sizeof(Object);
    if (const std::uintptr_t number = bit / Region().size(); number != last_number_) {
      last_number_ = number;
      last_ = &regions_[number];
    }
    return (*last_)[bit % last_->size()];
  }

  boost::unordered_node_map<std::uintptr_t, Region> regions_;
  std::uintptr_t last_number_ = UINTPTR_MAX;
  Region* last_ = nullptr;
};

}  // namespace memslope::census
