// The layout of an --out that the nodes of a job may share: each has a folder of its own in it.
#pragma once

#include "base/files.h"
#include "capture/capture.h"
#include "record/record.h"

namespace memslope {

// Returns nothing unless a launcher has started `watch` as one of several. `variables` are those of --env.
std::optional<Node> this_node(const Strings& command, Facts variables);

// Adds the ranks that the capture saw to its node, if it has one.
void add_ranks(Capture& capture);

// While a node's folder is the only one in --out, links there lead to its files, so that an --out for each
// node looks like that of a job on one node. Errors are ignored, since nothing is stored in a link.
void link_if_alone(const Path& node_folder);

// As read_record, but of a shared --out it joins the nodes of the latest job.
Record read_record_or_job(const Path& path);

// Reads what `merge` is given. If any is a node's, the result is the one record of that job.
std::vector<Record> read_for_merge(const std::vector<Path>& paths);

}  // namespace memslope
