// What a hunt tried, and what it found. Each leak also has a cell, for each version that it was tried on.
#pragma once

#include "base/text.h"
#include "record/layer.h"

namespace memslope {

// A pair is a subject called in one way, and is named "subject/way".
std::string subject_in(const std::string& pair);
std::string way_in(const std::string& pair);
inline constexpr std::string_view plain_way = "plain";

// The pairs that gain memory for one cause.
struct Suspect {
  enum class Kind {
    leak,
    bounded,    // Its growth does not last, as that of a cache does not.
    unsettled,  // It could not be called often enough to tell which of those two it is.
    own_fault,  // An example registers an operator or a class, or keeps memory in another library.
  };

  std::string id;
  Kind kind = Kind::unsettled;
  bool is_new = false;
  Strings pairs;    // The first one stands for all.
  std::string how;  // Its way, in words.
  bool raises = false;
  Strings sites;  // The functions that allocate what it loses, but for those that any tensor would have.
  Layer layer = Layer::heap;
  double gain = 0;  // a call, as it was screened
  double call_seconds = 0;
  double calls = 0;  // that were made to confirm it
  std::string script;

  [[nodiscard]] bool may_leak() const { return kind == Kind::leak || kind == Kind::unsettled; }
  [[nodiscard]] std::string cell_id() const { return "hunt/" + id; }
};

// It decides which pairs are one suspect, and which suspects of two hunts are the same.
bool have_one_cause(const Suspect& earlier, const Suspect& later);

struct WayTally {
  int ran = 0;
  int raised = 0;  // These were screened too, on their way to the error.
  int not_run = 0;
  int gained = 0;  // of those that ran or raised
};

struct Hunt {
  std::string environment;
  Strings words;
  double seconds = 0;
  int jobs = 0;
  int shard = 0;
  int subjects = 0;
  int subjects_not_run = 0;  // in any way
  std::map<std::string, WayTally> ways;
  Facts mishaps;  // How each pair ended that crashed, hung or passed the limit of memory.
  Strings problems;
  std::vector<Suspect> suspects;
  Strings gone;  // The known leaks whose pairs no longer gain.
};

// Returns the suspect with the same cause that leaks or may, or null.
const Suspect* find_cause(const std::vector<Hunt>& hunts, const Suspect& suspect);

bool has_suspect(const std::vector<Hunt>& hunts, const std::string& id);

}  // namespace memslope
