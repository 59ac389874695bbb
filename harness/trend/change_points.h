// Where a series changes its ways.
#pragma once

#include <functional>
#include <vector>

namespace memslope {

// Of the items from `first` up to `end`, if they were all of one kind: minus their log-likelihood.
using SegmentCost = std::function<double(std::size_t first, std::size_t end)>;

// Optimal partitioning (Jackson and others, 2005): the segments of `count` items whose costs, with a penalty
// for each, add up to the least. Returns the end of each.
std::vector<std::size_t> optimal_partition(std::size_t count, const SegmentCost& cost, double penalty);

}  // namespace memslope
