// Runs many short tasks in forked children of one Python, which imports only once. Each is read at the steps
// that it marks. python/memslope/_fork_server.py is the other side.
#pragma once

#include "base/json.h"
#include "collect/site_reader.h"
#include "launch/launch.h"
#include "launch/output.h"
#include "launch/shared_state_file.h"

namespace memslope {

struct Screening {
  Ending ending{Ending::Kind::running};  // The child is still running if it has replied.
  JsonObject reply;
  LayerTracks by_step;
  bool is_whole = true;  // No other process took part, and no memory was out of the probe's sight.
  SiteHistory sites;     // These two are filled in a child that samples stacks.
  std::vector<RawFrame> frames;
};

class ForkServer {
 public:
  // The plan's limits hold for each task: its timeout is the longest wait for a step. Throws if the command
  // does not get ready.
  explicit ForkServer(const Plan& plan);
  ForkServer(const ForkServer&) = delete;
  ForkServer& operator=(const ForkServer&) = delete;
  ~ForkServer();

  // Replaces the child. Returns false if the server has other threads, whose locks the child could wait for,
  // or other processes, which would not be measured.
  bool fork(bool samples_stacks = false);

  // A child that has crashed or passed a limit is gone afterwards.
  Screening run(const JsonObject& task);

  [[nodiscard]] bool has_child() const { return child_ != 0; }
  void end_child();

 private:
  void send(const JsonObject& message) const;
  std::optional<JsonObject> receive(double seconds);
  JsonObject wait_for(const char* key, double seconds);
  void read(double step, Screening& screening);
  void read_sites(Moment moment, Screening& screening);
  [[nodiscard]] bool is_child_alone() const;
  void stop();

  Plan plan_;
  SharedStateFile shared_;
  Launcher launcher_{plan_, shared_.path()};
  CapturedOutput output_;
  Descriptor socket_;
  std::string unread_;
  pid_t server_ = 0;
  pid_t child_ = 0;
  std::optional<SiteReader> site_reader_;
};

}  // namespace memslope
