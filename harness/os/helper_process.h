#pragma once

#include "base/files.h"

namespace memslope {

// Runs a program from lib/memslope, with a socket as its standard input and output. The program starts with
// all signals blocked, and is killed when this object is destroyed. Create the object before a measurement
// starts, or the program would count as part of the measured tree.
class HelperProcess {
 public:
  explicit HelperProcess(std::string name, std::string variable = "");
  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;
  ~HelperProcess();

  // Returns our end of the socket. Sending fails if the helper could not be started, or has ended.
  [[nodiscard]] int socket() const { return socket_.get(); }

 private:
  Descriptor socket_;
  pid_t process_ = 0;
};

}  // namespace memslope
