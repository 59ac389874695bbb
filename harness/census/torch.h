// Reads tensors and autograd nodes through the accessors of PyTorch's own types in C. None of those gives up
// the GIL, which the copy could not get back from threads that did not come along.
#pragma once

#include "census/path.h"
#include "census/types.h"

namespace memslope::census {

// Memory that views may share.
struct Block {
  std::uintptr_t identity = 0;
  Measure measure = Measure::large;
  long long bytes = 0;
  long long used = 0;  // by the view at hand
  std::string_view use;
};

struct TensorReading {
  std::vector<Block> blocks;
  std::optional<PathNode::TensorKind> kind;
  bool is_opaque = false;
};

// No subclass or mode sees a call after this. It takes the dict of `torch._C`, or null.
void disable_torch_functions(Object* extension);

// A wrapper, such as DTensor, has neither blocks nor a kind. The tensors in its attributes have them.
TensorReading read_tensor(Object* tensor);
std::optional<Block> read_storage(Object* storage);

struct TensorLinks {
  Object* base;  // of a view
  Object* node;  // its grad_fn
  Object* gradient;
  Object* backward_hooks;
  Object* accumulation_hooks;
};
TensorLinks links_of(Object* tensor);

Objects nodes_before(Object* node);

// The tensors that a node saves, as they are packed.
Objects saved_by(Object* node);

}  // namespace memslope::census
