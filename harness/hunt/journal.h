// The file screened.jsonl: a line for each pair as it is finished, from which a hunt can be resumed.
#pragma once

#include "hunt/suspects.h"

namespace memslope {

class Journal {
 public:
  // `setting` is its first line. Throws InputError if a journal that is to be resumed has another.
  Journal(const Path& folder, const Facts& setting, bool resumes);

  void add(const std::vector<Screened>& pairs);
  [[nodiscard]] const ScreenedPairs& pairs() const { return pairs_; }

 private:
  Path path_;
  Descriptor file_;
  ScreenedPairs pairs_;
};

}  // namespace memslope
