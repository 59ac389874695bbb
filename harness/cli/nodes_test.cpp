// The nodes of one job share an --out, and give one report.
#include "record/nodes.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "record/json.h"
#include "report/report.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// One node of eight ranks, in which memory is flat.
Record generated_node(int index, int count) {
  Node node{.index = index,
            .count = count,
            .name = fmt::format("node-{}", index),
            .job = "job",
            .started_ms = 1'000'000 + index};
  Result run{.id = "watch/glibc"};
  run.judged = {.status = Status::pass, .trend = Trend::flat};
  run.observed = {.seconds = 100, .axis = Axis::step, .length = 100};
  run.observed.series[Layer::footprint] = line_series(0);
  for (int rank = 8 * index; rank < 8 * index + 8; ++rank) {
    node.ranks.push_back(rank);
    run.observed.processes.push_back({.pid = rank + 1, .label = fmt::format("rank {}", rank)});
  }
  run.subject = WatchedRun{.allocator = "glibc", .command = "torchrun train.py", .node = node};
  Record record;
  run.environment = record.add_environment({});
  record.cells = {run};
  return record;
}

Node& node_in(Record& record) { return *std::get<WatchedRun>(record.cells.at(0).subject).node; }

// Makes the node's second rank leak.
Record leaking(Record record, double slope, const std::string& variable = "outputs", int line = 15) {
  Result& run = record.cells.at(0);
  Process& process = run.observed.processes.at(1);
  process.series[Layer::tensors] = run.observed.series[Layer::tensors] = line_series(slope);
  run.judged = {.status = Status::fail,
                .trend = Trend::growing,
                .forecast = Forecast{.left = 1e9 / slope, .seconds = 1e9 / slope, .limit = 1e9}};
  run.findings = {{.layer = Layer::tensors,
                   .slope = {slope, slope, slope},
                   .cause = Cause::container,
                   .process = process.label,
                   .sites = {{.own = {"train.py", line, "step"}, .share = 1}},
                   .holders = {{.path = "__main__." + variable, .share = 1, .cause = Cause::container}}}};
  return record;
}

std::string report_on(std::vector<Record> nodes) {
  return render(join_nodes(std::move(nodes), OtherJobs::refuse), Format::text);
}

class Nodes : public testing::Test {
 protected:
  void save(Record record) const {
    sandbox.write("out/" + node_in(record).name + "/results.json", to_json_text(record));
  }

  // In the script, `task JOB NUMBER OUT ARGUMENT...` watches the planted program as one of Slurm's three.
  [[nodiscard]] Outcome slurm(const std::string& script) const {
    return sandbox.shell(
        R"(task() { SLURM_JOB_ID=$1 SLURM_PROCID=$2 SLURM_STEP_NUM_TASKS=3 SLURM_STEP_NUM_NODES=3 \
                              "$memslope" watch --out "$3" -- "$planted" "${@:4}" >/dev/null; }
                         )" +
        script);
  }

  Sandbox sandbox;
};

TEST_F(Nodes, AreGroupedByFindingWithTheWorstFirst) {
  const std::string report =
      report_on({leaking(generated_node(0, 6), 1024), leaking(generated_node(1, 6), 2048),
                 generated_node(2, 6), leaking(generated_node(3, 6), 8192, "losses", 20)});
  EXPECT_THAT(report, testing::StartsWith("memslope: On node 3: Memory grows by 8 KiB a step"));
  EXPECT_THAT(report, HasSubstr("Seen in   rank 25, on node 3\n"));
  EXPECT_THAT(report, HasSubstr("ranks 1 and 9, on nodes 0-1  tensors +2 KiB/step  outputs  train.py:15\n"));
  EXPECT_THAT(
      report,
      HasSubstr(
          "Of 6 nodes: 3 growing, 1 without growth that matters and 2 missing.\n- Missing: nodes 4-5."));
}

TEST_F(Nodes, TheFirstToRunOutOfMemoryLeads) {
  std::vector<Record> nodes = {leaking(generated_node(0, 3), 1e6), generated_node(1, 3),
                               generated_node(2, 3)};
  for (const int index : {1, 2}) {
    nodes.at(index).cells.at(0).observed.peak =
        Peak{.seconds = 90.0 - index, .amount = gibibyte, .shortage = Shortage()};
    nodes.at(index).cells.at(0).judged = {};
  }
  EXPECT_THAT(report_on(nodes), AllOf(testing::StartsWith("memslope: On node 2: Killed at 1 GiB"),
                                      HasSubstr("Seen in   nodes 1-2\n"),
                                      HasSubstr("Of 3 nodes: 2 out of memory and 1 growing.")));
}

TEST_F(Nodes, OneThatALeakKilledGetsItsFix) {
  Record killed = leaking(generated_node(1, 2), 1024);
  killed.cells.at(0).observed.peak = Peak{.seconds = 90, .amount = gibibyte, .shortage = Shortage()};
  EXPECT_THAT(report_on({generated_node(0, 2), killed}),
              AllOf(HasSubstr("On node 1: Killed"), HasSubstr("Fix       `outputs` gets ever larger")));
}

TEST_F(Nodes, AreCalledHealthyOnlyIfAllHaveFinished) {
  std::vector<Record> nodes = {generated_node(0, 3), generated_node(1, 3)};
  EXPECT_THAT(report_on(nodes), HasSubstr("on 2 of 3 nodes, but the answer is not complete"));
  nodes.push_back(generated_node(2, 3));
  EXPECT_THAT(report_on(nodes), HasSubstr("No growth that matters on any of 3 nodes."));
  nodes.back().cells.at(0).observed.ending.kind = Ending::Kind::running;
  EXPECT_THAT(report_on(nodes), AllOf(HasSubstr("not complete"), HasSubstr("killed with memslope: node 2.")));
}

TEST_F(Nodes, WithoutNumbersGoByTheirRanks) {
  std::vector<Record> nodes = {generated_node(0, 3), leaking(generated_node(2, 3), 1024)};
  for (Record& record : nodes) node_in(record).index.reset();
  EXPECT_THAT(report_on(nodes), AllOf(HasSubstr("On the node of ranks 16-23:"), HasSubstr("Missing: 1 node,"),
                                      HasSubstr("only ranks 0-7 and 16-23.")));
}

TEST_F(Nodes, OfDifferentJobsAreNotJoined) {
  const auto error_with = [](const std::function<void(Node&)>& change) -> std::string {
    Record other = generated_node(1, 2);
    change(node_in(other));
    try {
      return report_on({generated_node(0, 2), other});
    } catch (const InputError& error) {
      return std::string("refused: ") + error.what();
    }
  };
  EXPECT_THAT(error_with([](Node& node) { node.job = "other"; }),
              HasSubstr("one job: node-0 and node-1 were started with different job ids"));
  EXPECT_THAT(error_with([](Node& node) { node.count = 3; }), HasSubstr("different sizes"));
  EXPECT_THAT(error_with([](Node& node) { node.started_ms += 101'000; }),
              HasSubstr("did not run at the same time"));
  EXPECT_THAT(error_with([](Node& node) { node.name = "node-0"; }), HasSubstr("two runs of node-0"));
  EXPECT_THAT(error_with([](Node& node) { node.master = "other"; }),
              AllOf(Not(HasSubstr("refused")), HasSubstr("may not be one job")));
  Record alone = generated_node(1, 2);
  std::get<WatchedRun>(alone.cells.at(0).subject).node.reset();
  EXPECT_THROW(report_on({generated_node(0, 2), alone}), InputError);
}

TEST_F(Nodes, FiveHundredAndTwelveFitInFortyLines) {
  for (int index = 0; index < 512; ++index) {
    Record record = leaking(generated_node(index, 512), 1024.0 * (index + 1),
                            "outputs" + std::string(200, '_'), index + 1);
    Result& run = record.cells.at(0);
    Finding& finding = run.findings.at(0);
    finding.sites.at(0).source = "outputs = " + join(Strings(30, "model"), "+");
    finding.sites.resize(3, finding.sites.at(0));
    finding.holders.resize(3, finding.holders.at(0));
    if (index % 7 == 0) run.observed.ending.kind = Ending::Kind::running;
    if (index % 7 == 1) run.observed.ending.code = 1;
    if (index % 7 == 2) run.observed.caveats = {Caveat::no_probe};
    if (index % 7 == 3) node_in(record).started_ms = 0;
    if (index % 7 == 4)
      sandbox.write(fmt::format("out/node-{}/results.json", index), "{\"format\": 2, \"cel");
    if (index % 7 != 4 && index != 5) save(record);
  }
  const Outcome merged = sandbox.memslope({"merge", "out", "--out", "job"});
  EXPECT_EQ(merged.status, 1);
  EXPECT_LT(std::ranges::count(merged.output, '\n'), 40) << merged.output;
  for (const char* words : {"On node 511: Memory grows by 512 KiB a step", "Missing: nodes 3-5, 10-11,",
                            "damaged one, is in node-102,", "an earlier job: node-", "Unfinished", "Fix ",
                            "The worst of 364 other findings"})
    EXPECT_THAT(merged.output, HasSubstr(words));
  EXPECT_EQ(sandbox.memslope({"report", "out"}).output, merged.output);
  EXPECT_THAT(sandbox.memslope({"report", "job", "--details"}).output,
              AllOf(HasSubstr("rank 1, on node 0 "), HasSubstr("500-501 and 507-508.")));
}

TEST_F(Nodes, KeepUsersTextAsText) {
  Record record = leaking(generated_node(0, 2), 1024, "<b>|x");
  const Record job = join_nodes({record, leaking(generated_node(1, 2), 2048)}, OtherJobs::refuse);
  EXPECT_THAT(render(job, Format::html), HasSubstr("<td>&lt;b&gt;|x</td>"));
  EXPECT_THAT(render(job, Format::md), HasSubstr("| &lt;b&gt;\\|x |"));
}

TEST_F(Nodes, ShareAFolder) {
  const Outcome outcome =
      slurm(R"(task 7 0 out tensors leak & task 7 1 out tensors clean & task 7 2 out tensors leak; wait
                                   echo $(ls out); "$memslope" report out
                                   "$memslope" merge out out/node-1 --out out >again; "$memslope" report out | cmp - again)");
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(outcome.output, AllOf(testing::StartsWith("node-0 node-1 node-2\n"),
                                    HasSubstr("Seen in   ranks 0 and 2, on nodes 0 and 2\n"),
                                    HasSubstr("Of 3 nodes: 2 growing")));
  EXPECT_THAT(sandbox.memslope({"compare", "out", "out"}),
              testing::FieldsAre(2, "", HasSubstr("one node at a time")));
}

TEST_F(Nodes, ARerunDoesNotInheritANode) {
  const Outcome outcome = slurm(R"(for number in 0 1 2; do task 7 $number out tensors leak; done
                                   for number in 0 1; do task 8 $number out tensors clean; done; "$memslope" report out)");
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("Missing: node 2."), HasSubstr("an earlier job: node-2."),
                                    Not(HasSubstr("grows by"))));
  EXPECT_TRUE(exists(sandbox.path() / "out/node-0/results.previous.json"));
  EXPECT_THAT(sandbox.shell(R"("$memslope" merge out/node-* --out job)"),
              testing::FieldsAre(2, "", HasSubstr("not the records of one job")));
  // The folder's last run counts, also if that has only one node.
  EXPECT_THAT(
      sandbox
          .shell(R"("$memslope" watch --out out -- "$planted" heap leak >/dev/null; "$memslope" report out)")
          .output,
      AllOf(HasSubstr("malloc"), Not(HasSubstr("node 2"))));
}

TEST_F(Nodes, AnOutForEachLooksAsThatOfOneNode) {
  const Outcome outcome = slurm(R"(task 7 0 run0 tensors clean; task 7 2 run2 tensors clean
                                   test -f run0/results.json -a -f run0/report.html -a -f run0/memslope.prom || echo lacking
                                   "$memslope" replay run2 | diff - <("$memslope" report run2)
                                   "$memslope" merge run0 run1 run2 --out job)");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.output, AllOf(testing::StartsWith("memslope: No growth"), HasSubstr("Missing: node 1."),
                                    HasSubstr("is in run1.")));
  EXPECT_THAT(outcome.errors, HasSubstr("run1: No such file"));
  EXPECT_THAT(sandbox.memslope({"report", "run2"}).output,
              HasSubstr("This report is of node 2, and lacks nodes 0-1."));
}

TEST_F(Nodes, OfOneHostNameAndNoNumberGetAFolderEach) {
  const Outcome outcome = sandbox.shell(
      R"(printf '%s\n' '#!/bin/sh' 'touch here$RANK; until [ -e here0 -a -e here1 ]; do sleep 0.01; done' \
      "$planted tensors leak" >torchrun; chmod +x torchrun
      for rank in 0 1; do RANK=$rank "$memslope" watch --timeout 60 --out out -- ./torchrun --nnodes 2 --rdzv-backend c10d >/dev/null & done
      wait; ls out | grep -c '^node-x'; "$memslope" report out)");
  EXPECT_THAT(outcome.output, AllOf(testing::StartsWith("2\n"), HasSubstr("Of 2 nodes: 2 growing.")));
}

}  // namespace
}  // namespace memslope
