// What is known to be harmless to publish. Whatever is not known to be so is masked.
#pragma once

#include <string_view>

namespace memslope {

// It is made only of common words of training and serving, single letters and plain numbers: "val_loss",
// "cuda:0".
bool is_common(std::string_view text);

// It has five significant digits at most, or is a whole number of KiB.
bool is_plain_number(std::string_view text);

// A run of letters and digits as programmers write them in names: "conv2d", "HTTPServer", "fp16". A generated
// key is longer, or changes between cases and digits more often.
bool is_spelled_as_a_name(std::string_view word);

// An environment variable whose value is a setting of an allocator, a thread pool or CUDA.
bool is_known_tunable(std::string_view name);

}  // namespace memslope
