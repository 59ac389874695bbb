// Screens pairs: a few calls of each, and then more of those that gain, with their stacks.
#pragma once

#include "collect/symbols.h"
#include "hunt/catalogue.h"
#include "screen/fork_server.h"

namespace memslope {

struct Screened {
  std::string pair;
  std::string error;   // Why it could not be run.
  std::string mishap;  // How it ended its process.
  std::string raises;  // What each call raises.
  // The rest is set if it gains.
  Amounts gains;  // a call
  double call_seconds = 0;
  std::string script;  // An example has lost its statements that fail.
  Strings sites;
  bool is_own_fault = false;
};

// One line of JSON, and back.
std::string to_json_text(const Screened& screened);
Screened parse_screened(std::string_view line);

class Screener {
 public:
  Screener(const Plan& python, Symbols& symbols);

  // Returns nothing if a signal has asked to stop.
  std::optional<Screened> screen(const Pair& pair);

 private:
  struct Effort {
    int rounds;
    int most_calls;  // in a round, which has fewer if they take longer than `seconds`
    double seconds;
  };
  Screening run(const Pair& pair, const std::string& script, Effort effort);
  Screening run_briefly(const Pair& pair);

  Plan plan_;
  Symbols& symbols_;
  std::optional<ForkServer> server_;
  std::string shared_by_;  // The way whose pairs have run in the child, if others may follow.
  int pairs_in_child_ = 0;
};

}  // namespace memslope
