#include "cli/metrics_file.h"

#include <unistd.h>

#include <ctime>

#include "mask/text.h"
#include "record/record.h"
#include "report/watch/prometheus.h"

namespace memslope {

MetricsFile::MetricsFile(const Path& out, const std::optional<Node>& node) {
  if (out.empty()) return;
  file_ = out / (node ? node->name : "") / metrics_file_name;
  // The node exporter refuses two series with the same labels, so these differ for each `watch` on a machine.
  std::error_code ignored;
  labels_["out"] = without_names(canonical(out, ignored));
  if (node) labels_["part"] = node->name;
  write(metrics_while_running(nullptr, {}, labels_, std::time(nullptr)));
}

void MetricsFile::update(const Result& so_far, const Capture& capture) const {
  Facts labels = labels_;
  if (capture.cuda == Cuda::stand_in) labels["gpu_model"] = stand_in_gpu;
  write(metrics_while_running(&so_far, capture.by_time, labels, std::time(nullptr)));
}

void MetricsFile::end(const Result* result) noexcept {
  try {
    write(metrics_after_end(result, labels_, std::time(nullptr)));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The report must not be lost for the metrics.
  }
  file_.clear();
}

void MetricsFile::write(const std::string& text) const {
  if (file_.empty()) return;
  try {
    write_atomically(file_, text);
  } catch (const std::system_error&) {
    // On a full disk, no figures are better than old ones.
    unlink(file_.c_str());
  }
}

}  // namespace memslope
