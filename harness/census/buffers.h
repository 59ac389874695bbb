// NumPy's arrays, Pillow's images and Matplotlib's canvases.
#pragma once

#include "census/torch.h"

namespace memslope::census {

struct ArrayReading {
  PathNode::TensorKind kind;
  Block block;     // of the array that it is a view of, or its own
  Object* lender;  // what owns that memory, if no array does
  Objects items;   // of an array of objects
};
ArrayReading read_array(Object* array);

long long bytes_of_pixels(Object* image);

// Of an array, a table or a batch of Arrow's. Slices count with all that they keep.
long long bytes_in_arrow(Object* data);

}  // namespace memslope::census
