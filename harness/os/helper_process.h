#pragma once

#include "base/files.h"

namespace memslope {

// A program in lib/memslope, with a socket as its standard input and output. It gets no signal, and ends with
// this object. Make it before a measurement, whose tree it would otherwise join.
class HelperProcess {
 public:
  explicit HelperProcess(std::string name, std::string variable = "");
  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;
  ~HelperProcess();

  // Sending fails if it could not be started, or has ended.
  [[nodiscard]] int socket() const { return socket_.get(); }

 private:
  Descriptor socket_;
  pid_t process_ = 0;
};

}  // namespace memslope
