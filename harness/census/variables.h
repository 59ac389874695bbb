// The names by which frames, functions and instances refer to objects, read straight from their memory.
#pragma once

#include <functional>

#include "census/types.h"

namespace memslope::census {

// It is given a name and an object, which may be null.
using VisitVariable = std::function<void(std::string_view, Object*)>;

class Frame {
 public:
  explicit Frame(void* start) : start_(start) {}

  [[nodiscard]] Object* code() const { return reference_at(layout->frame_code); }
  [[nodiscard]] std::string_view function() const { return text_of(field_at(code(), layout->code_name)); }
  [[nodiscard]] std::string_view file() const { return text_of(field_at(code(), layout->code_file)); }
  [[nodiscard]] Object* globals() const { return field_at(start_, layout->frame_globals); }
  [[nodiscard]] Frame caller() const { return Frame(field_at<void*>(start_, layout->frame_caller)); }
  explicit operator bool() const { return start_ != nullptr; }

  // Null from 3.11 on, where a frame is no object.
  [[nodiscard]] Object* as_object() const {
    return layout->is_before("3.11") ? static_cast<Object*>(start_) : nullptr;
  }

  // The dict of a class body, or the one that locals() made; null if it has none but its globals.
  [[nodiscard]] Object* own_namespace() const;

  // Cells are given as they are.
  void for_each_variable(const VisitVariable& visit) const;

 private:
  [[nodiscard]] Object* reference_at(std::size_t offset) const;

  void* start_;
};

// For each thread, oldest first, its frames from the outermost in.
std::vector<std::vector<Frame>> running_stacks();

void for_each_variable_of_generator(Object* generator, const VisitVariable& visit);
void for_each_variable_of_function(Object* function, const VisitVariable& visit);

// Those in its __dict__ and its __slots__. Returns the bytes of the array that stands in for a __dict__.
long long for_each_attribute(Object* object, const TypeFacts& facts, const VisitVariable& visit);

}  // namespace memslope::census
