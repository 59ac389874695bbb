// Turns the supervisor's readings of a process tree into the tracks of a Capture.
#pragma once

#include "collect/labels.h"
#include "collect/peak_reader.h"
#include "collect/phase_reader.h"
#include "collect/reading.h"
#include "collect/shared_files.h"
#include "collect/site_reader.h"
#include "launch/plan.h"
#include "launch/relayed_output.h"

namespace memslope {

// Both corpus cells and users' jobs record each reading with these two functions.
void note_processes_and_peak(Capture& capture, const std::vector<ProcessReading>& tree, const Amounts& layers,
                             const SharedStateFile& shared);
void add_to_tracks(Tracks& tracks, double x, const std::vector<ProcessReading>& tree, const Amounts& layers,
                   std::span<const Layer> left_out = {});

// Records a user's job. Besides the readings, it follows the job's counters, activity and sampled stacks over
// time.
class Recorder {
 public:
  Recorder(const Plan& plan, const SharedStateFile& shared, pid_t root, const RelayedOutput* relayed)
      : plan_(plan), shared_(shared), relayed_(relayed) {
    kept_.root = root;
  }

  // `step` is the marked step at which the reading was taken, or the number of lines that had matched when
  // the reading began.
  void add_reading(double seconds, const std::vector<ProcessReading>& tree,
                   std::optional<std::uint64_t> step);
  void add_poll(double seconds, const QuickPoll& polled);

  // Records the probes' counters, both now and at the steps that were marked since the last call. It takes
  // microseconds.
  void add_counts(double seconds);

  // Keeps the stacks of those processes as the peak, since the host's memory has run out.
  void add_shortage(double seconds, Shortage shortage, const std::vector<pid_t>& processes);

  // Returns the processes that have had a request refused since the last call.
  std::vector<pid_t> take_refused() { return std::exchange(refused_, {}); }

  Capture& capture(double seconds);
  Capture& kept() { return kept_; }

 private:
  // Holds one process's running totals as they were last read.
  struct Done {
    double cpu_seconds = 0;
    double bytes_allocated = 0;
    Amount code_loaded;
    bool has_probe = true;
  };

  [[nodiscard]] std::vector<ProcessReading> counters_now() const;
  void add_noted_steps(std::vector<ProcessReading> tree);
  void add_activity(double seconds, const std::vector<ProcessReading>& tree);
  [[nodiscard]] Moment moment_at(double seconds) const;
  void read_stacks(const std::vector<pid_t>& processes);
  void read_gpus_and_refusals(double seconds);
  void add_sites(double seconds, const std::vector<ProcessReading>& tree);
  void add_residency(double seconds);
  void add_counted(Tracks& tracks, double x, const std::vector<ProcessReading>& tree);
  bool counts_for(std::uint64_t step, std::uint64_t& last_step) const;
  int number_of(const GpuFigures& gpu);
  void follow_processes(const std::vector<ProcessReading>& tree);
  void forget_brief_processes();

  const Plan& plan_;
  const SharedStateFile& shared_;
  const RelayedOutput* relayed_;  // This is null without --step.
  Capture kept_;
  Labels labels_;
  SharedFiles shared_files_{shared_};
  SiteReader site_reader_;
  PeakReader peak_reader_{shared_, kept_};
  PhaseReader phase_reader_;
  std::vector<pid_t> refused_;
  double uncounted_ = 0;  // what the layers without counters held at the last reading
  double next_residency_ = 0;
  std::vector<pid_t> living_;
  std::map<pid_t, Done> done_;
  std::map<std::pair<std::uint64_t, int>, int> gpu_numbers_;
  std::uint64_t next_note_ = 0;
  std::uint64_t last_line_read_ = 0;
  std::uint64_t last_line_counted_ = 0;
  int estimates_in_a_row_ = 0;
  double most_held_ = 0;
  double libraries_at_reading_ = -1;
};

}  // namespace memslope
