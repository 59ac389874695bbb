// Keeps the sampled stacks of the highest moments. It reads the probes' shared memory, which outlives them.
#pragma once

#include <functional>

#include "capture/capture.h"
#include "launch/shared_state_file.h"

namespace memslope {

// It fills `capture.peaks`, from the stacks that the capture already has.
class PeakReader {
 public:
  PeakReader(const SharedStateFile& shared, Capture& capture) : shared_(shared), capture_(capture) {}

  // Keeps the host's stacks if they are the highest so far. Freed memory does not make a peak, and nor does
  // memory that is not resident: `resident` is a bound on that, and `uncounted` is what the layers without
  // counters last held.
  void read_host(const std::vector<pid_t>& living, Moment moment, double resident, double uncounted);

  // Keeps the host's stacks as they are now, since memory has run out.
  void read_host_at(Shortage shortage, const std::vector<pid_t>& living, Moment moment);

  // Returns whether a request of that process has been refused since the last call. `number_of` gives the
  // number of the GPU at a place in its state, and `read_stacks` brings the capture's stacks up to date.
  bool read_process(pid_t process, const std::vector<pid_t>& living, Moment moment,
                    const std::function<int(std::size_t)>& number_of,
                    const std::function<void()>& read_stacks);

 private:
  // What one process held of one GPU.
  struct Share {
    std::uint64_t at_peak = 0;
    std::uint32_t refusals = 0;
  };

  [[nodiscard]] PeakSample host_now(const std::vector<pid_t>& living, Moment moment) const;
  [[nodiscard]] double counted_in(const std::vector<pid_t>& living) const;
  void add_stacks(PeakSample& sample, pid_t process, std::optional<std::size_t> gpu, bool at_peak) const;
  void add_request(PeakSample& sample, pid_t process, const probe::Refusal& refusal) const;
  PeakSample& kept_for(std::optional<int> gpu, bool is_refusal = false);

  const SharedStateFile& shared_;
  Capture& capture_;
  double host_height_ = 0;
  std::map<std::pair<pid_t, std::size_t>, Share> shares_;
  std::map<int, std::map<pid_t, std::size_t>> users_;  // of each GPU, with its place in their states
};

}  // namespace memslope
