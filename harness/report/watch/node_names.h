// Names the nodes and ranks of a job, and those that a report lacks.
#pragma once

#include "record/nodes.h"

namespace memslope {

// A list shows at most this many items or ranges, and counts the rest.
inline constexpr std::size_t few_names = 6;
inline constexpr std::size_t all_names = Node::most;

// "rank 3", or "ranks 0-7, 12 and 14"
std::string numbered(const std::string& thing, std::vector<int> numbers, std::size_t most);

// "nodes 0-7". Nodes without an index go by their ranks, as in "the nodes of ranks 0-15".
std::string nodes_named(const std::vector<const Result*>& runs, std::size_t most);

// Says which nodes are missing, unreadable or of another run.
Strings sentences_on_absent_nodes(const Record& job, std::size_t most);

// For the report of one node: says that it is only a part of its job. It is empty for any other record.
std::string sentence_on_other_nodes(const Record& record);

}  // namespace memslope
