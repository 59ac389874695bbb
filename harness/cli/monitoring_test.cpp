// The file for Prometheus, and the time series as CSV.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "report/report.h"
#include "report/watch/prometheus.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// Its tensors grow by 1,000 bytes a step on the host and 500 on GPU 1, and a step takes half a second.
Result growing_job() {
  Result run{.id = "watch/glibc", .subject = WatchedRun()};
  run.observed = {.axis = Axis::step, .length = 100, .timing = Timing{.step_seconds = 0.5}};
  run.observed.series = {{Layer::tensors, line_series(1000)}, {Layer::threads, line_series(0)}};
  run.observed.gpus = {{.index = 1, .series = {{Layer::device_tensors, line_series(500)}}}};
  run.judged = {.trend = Trend::growing,
                .forecast = Forecast{.left = 60, .seconds = 30, .limit = 4096, .gpu = 1},
                .later_forecasts = {{.untouched = 1}}};
  return run;
}

TEST(Monitoring, HasBaseUnitsAndOnlyWhatWasMeasured) {
  Tracks tracks;
  add(tracks.tree, 1, {{Layer::tensors, 1}});
  add(tracks.tree, 2, {{Layer::tensors, 2048}, {Layer::heap, 7}, {Layer::threads, 3}});
  add(tracks.gpus[1], 2, {{Layer::device_tensors, 512}});
  const Result run = growing_job();
  const std::string text = metrics_while_running(&run, tracks, {{"out", "o"}}, 1800000000);
  for (const char* line :
       {"# TYPE memslope_layer_bytes gauge", R"(memslope_layer_bytes{layer="tensors",out="o"} 2048)",
        R"(memslope_layer_growth_bytes_per_step{layer="tensors",out="o"} 1000)",
        R"(memslope_layer_growth_bytes_per_second{layer="tensors",out="o"} 2000)",
        R"(memslope_gpu_layer_bytes{gpu="1",layer="device_tensors",out="o"} 512)",
        R"(memslope_threads{out="o"} 3)", R"(memslope_growing{out="o"} 1)",
        R"(memslope_time_to_limit_seconds{memory="gpu1",out="o"} 30)",
        R"(memslope_updated_timestamp_seconds{out="o"} 1800000000)"})
    EXPECT_THAT(text, HasSubstr(fmt::format("\n{}\n", line)));
  EXPECT_THAT(text, AllOf(Not(HasSubstr("heap")), Not(HasSubstr("\"host\""))));
}

TEST(Monitoring, EscapesLabels) {
  EXPECT_THAT(metrics_after_end(nullptr, {{"out", "a\"} 1\nb\\\xff"}}, 0),
              HasSubstr("memslope_running{out=\"a\\\"} 1\\nb\\\\\uFFFD\"} 0\n"));
}

TEST(Monitoring, FollowsAJobAndLeavesNoStaleFigures) {
  const Sandbox sandbox;
  const Outcome outcome = sandbox.shell(R"(
      "$memslope" watch --timeout 120 --out out --step '^step' -- "$planted" mapped leak main 4000 30 >/dev/null &
      until grep -qs ^memslope_time_to_limit_seconds out/memslope.prom || ! kill -0 $!; do sleep 0.1; done
      cat out/memslope.prom; kill $!; wait)");
  EXPECT_THAT(outcome.output,
              AllOf(testing::ContainsRegex("memslope_running.out=\"[^\"]*/out\". 1\n"),
                    testing::ContainsRegex("memslope_layer_bytes.layer=\"mapped\"[^ ]* [1-9]"),
                    HasSubstr("memslope_time_to_limit_seconds{memory=\"host\"")));
  EXPECT_THAT(
      try_read(sandbox.path() / "out/memslope.prom").value(),
      AllOf(testing::ContainsRegex("memslope_running[^ ]* 0\n"), HasSubstr("memslope_peak_footprint_bytes{"),
            Not(HasSubstr("layer")), Not(HasSubstr("limit")), Not(HasSubstr("grow"))));
}

TEST(Monitoring, AFileThatCannotBeWrittenCostsTheJobNothing) {
  const Sandbox sandbox;
  EXPECT_EQ(
      sandbox.shell(R"(mkdir -p out/memslope.prom; "$memslope" watch --out out -- "$planted" tensors leak)")
          .status,
      1);
  EXPECT_TRUE(exists(sandbox.path() / "out/results.json"));
}

TEST(Monitoring, SeriesHaveARowForEachSample) {
  Result run = growing_job();
  run.observed.series = {{Layer::footprint, line_series(0)}};
  run.observed.series[Layer::footprint].samples = {{1, 100}, {2, 4294967296}};
  run.observed.gpus.at(0).series[Layer::device_tensors].samples = {{1, 5}};
  run.observed.steps_marked = 2;
  run.observed.timeline = Timeline{.footprint = {{0.5, 90}}, .steps = {{0.5, 2}}};
  run.observed.processes = {{.pid = 9, .label = "=a,b", .footprint = {{0.5, 80}}}};
  EXPECT_EQ(render({.environments = {{"", {{"gpu", "H100"}}}}, .cells = {run}}, Format::series),
            "id,repeat,node,gpu_model,process,pid,gpu,series,unit,axis,at,value\n"
            "watch/glibc,0,,H100,,,,steps,count,second,0.5,2\n"
            "watch/glibc,0,,H100,,,,footprint,bytes,step,1,100\n"
            "watch/glibc,0,,H100,,,,footprint,bytes,step,2,4294967296\n"
            "watch/glibc,0,,H100,,,,footprint,bytes,second,0.5,90\n"
            "watch/glibc,0,,H100,\"'=a,b\",9,,footprint,bytes,second,0.5,80\n"
            "watch/glibc,0,,H100,,,1,device_tensors,bytes,step,1,5\n");
}

}  // namespace
}  // namespace memslope
