// Joins the records of one job's nodes, and finds which nodes are absent.
#pragma once

#include "record/record.h"

namespace memslope {

// Returns null unless the result is a watched run of one node of a job.
const Node* node_of(const Result& result);
bool has_nodes(const Record& record);

// Returns whether it is the record of a whole job, and not just what one node saved.
bool is_job(const Record& record);

// Returns the rank in a label such as "loader worker 0 of rank 1", if there is one.
std::optional<int> rank_in(std::string_view label);

// What to do with the nodes that are not of the job that started last.
enum class OtherJobs { refuse, leave_out };

// Each cell's id gains its node's name. A node that is given twice counts once. Throws InputError if a record
// is not of a node, or to refuse another job.
Record join_nodes(std::vector<Record> records, OtherJobs other_jobs);

// Keeps only the ends of the series of single processes, which are most of a node's record.
void shorten_processes(Record& job);

struct Attendance {
  int expected = 0;  // The job has at least this many nodes.
  int present = 0;
  std::vector<int> missing;  // These indices have no record. It is empty if some node has no index.
  bool is_complete = false;  // Every node left a readable record of its whole run.
};

// The record must have nodes.
Attendance attendance_of(const Record& record);

}  // namespace memslope
