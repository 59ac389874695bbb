// Takes out of a record or a capture whatever could be a secret, or name its user or host. Everything that is
// saved, reported from a file or cited goes through here. docs/record.md says what is kept.
#pragma once

#include "capture/capture.h"
#include "record/record.h"

namespace memslope {

Record masked(Record record);
Captures masked(Captures captures);

}  // namespace memslope
