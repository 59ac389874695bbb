// Sites, holders and causes, from `memslope watch` on whole programs.
#include <dlfcn.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "collect/measure.h"
#include "collect/symbols.h"
#include "diagnose/cause/explain.h"
#include "diagnose/diagnose.h"
#include "os/procfs.h"
#include "record/json.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Explain : public testing::Test {
 protected:
  // Returns the first finding.
  Finding watch(Strings options, const Strings& command) {
    options.insert(options.begin(), {"watch", "--out", "out", "--max-memory", "3GiB"});
    options.push_back("--");
    options.insert(options.end(), command.begin(), command.end());
    outcome = sandbox.memslope(options);
    record = read_record(sandbox.path() / "out");
    const std::vector<Finding>& findings = record.cells.at(0).findings;
    return findings.empty() ? Finding() : findings.front();
  }

  void expect_site(const Finding& finding, const std::string& file, const std::string& comment) const {
    ASSERT_THAT(finding.sites, Not(IsEmpty())) << outcome.output;
    const Site& site = finding.sites.front();
    EXPECT_THAT(site.own.file, EndsWith(file)) << outcome.output;
    const std::string code = read_input(source_file("harness/testing/programs") / file, 1 << 20);
    const std::string line(trim(split(code, '\n').at(site.own.line - 1)));
    EXPECT_THAT(line, EndsWith(comment)) << outcome.output;
    EXPECT_THAT(site.source, testing::StartsWith(line.substr(0, line.find_first_of("\"("))))
        << outcome.output;
    EXPECT_GT(site.share, 0.5) << outcome.output;
    EXPECT_THAT(outcome.output, HasSubstr(fmt::format("Made at   {}:{}", file, site.own.line)));
  }

  Sandbox sandbox;
  Outcome outcome;
  Record record;
};

TEST(Symbols, GivesItsMemoryBackWhileThereIsLittleRoom) {
  Dl_info libc{};
  void* const function = dlsym(RTLD_DEFAULT, "a64l");  // no sanitizer replaces it
  ASSERT_NE(dladdr(function, &libc), 0);
  const RawFrame first{libc.dli_fname, static_cast<std::uint64_t>(static_cast<char*>(function) -
                                                                  static_cast<char*>(libc.dli_fbase))};
  const RawFrame second{first.file, first.position + 1};
  Symbols symbols;
  const auto rss = [] { return read_activity(living_folder(descendants_of(getpid()).at(0))).resident_bytes; };
  const auto name_of = [&](RawFrame frame) {
    return symbols.resolve(frame) ? frame.resolved.at(0).function : "";
  };
  EXPECT_EQ(name_of(first), "a64l");
  const double with_tables = rss();
  symbols.leave_free(unlimited);
  EXPECT_EQ(name_of(first), "a64l");
  EXPECT_EQ(name_of(second), "");
  for (int waits = 0; waits < 500 && rss() >= with_tables; ++waits) usleep(10'000);
  EXPECT_LT(rss(), with_tables);
  symbols.leave_free(0);
  EXPECT_EQ(name_of(second), "a64l");
}

TEST_F(Explain, NamesTheLineOfACppProgram) {
  for (const std::string kind : {"heap", "tensors", "mapped", "shared_memory"}) {
    const Finding finding = watch({}, {test_program("leaking_lines"), kind});
    expect_site(finding, "leaking_lines.cpp", "// " + kind);
    EXPECT_EQ(finding.cause, Cause::unknown);
    EXPECT_THAT(record.leads, IsEmpty()) << "a layer and a slope are no evidence";
    EXPECT_THAT(outcome.output, HasSubstr("--explain"));
  }
}

TEST_F(Explain, NamesTheLineOfADeviceTensor) {
  const Finding finding =
      watch({}, {test_program("probed"), "cuda", test_program("libcuda_module.so"), "leak"});
  EXPECT_EQ(finding.layer, Layer::device_tensors);
  expect_site(finding, "cuda_module.cpp", "// the leak");
}

TEST_F(Explain, CudaMallocOutsidePyTorchIsALayerOfItsOwn) {
  const Finding finding =
      watch({}, {test_program("probed"), "cuda", test_program("libcuda_module.so"), "other_leak"});
  EXPECT_EQ(finding.layer, Layer::device_other);
  EXPECT_NEAR(finding.slope.value, mebibyte, 1);
  EXPECT_EQ(record.cells.at(0).observed.series.at(Layer::device_tensors).peak, 100);
  expect_site(finding, "cuda_module.cpp", "// another library's leak");
}

TEST_F(Explain, OtherMakersGpusAreCountedAndSaidToBeUntried) {
  for (const std::string task : {"rocm", "xpu"}) {
    const Finding finding =
        watch({}, {test_program("probed"), "cuda", test_program("libcuda_module.so"), task});
    EXPECT_EQ(finding.layer, Layer::device_tensors);
    EXPECT_NEAR(finding.slope.value, mebibyte, 1);
    const Observation& observed = record.cells.at(0).observed;
    EXPECT_THAT(observed.caveats, testing::Contains(Caveat::untried_gpu));
    EXPECT_FALSE(observed.find(Layer::pinned) || observed.find(Layer::device_other));
  }
}

TEST_F(Explain, DeviceMemoryThatWasNotCountedIsNotFlat) {
  watch({}, {test_program("probed"), "cuda", test_program("libcuda_module.so"), "too_many"});
  EXPECT_EQ(record.cells.at(0).judged.trend, Trend::inconclusive);
  EXPECT_THAT(record.cells.at(0).observed.caveats, testing::Contains(Caveat::device_memory_lost));
}

TEST_F(Explain, SaysThatAProgramWithoutPythonGetsNoCensus) {
  EXPECT_EQ(watch({"--explain"}, {test_program("leaking_lines"), "heap"}).cause, Cause::unknown);
  EXPECT_THAT(outcome.output, HasSubstr("No variables were counted"));
}

TEST_F(Explain, ExportsFoldedStacks) {
  watch({}, {test_program("leaking_lines"), "heap"});
  EXPECT_THAT(sandbox.memslope({"report", "out", "--format", "folded"}).output,
              testing::ContainsRegex("^watch/glibc;heap;.*leaking_lines.cpp:[0-9]+\\)[^\n]* [0-9]+\n"));
}

// ci/pythons runs these on every supported CPython.
class PythonObjects : public Explain {
 protected:
  void SetUp() override {
    if (python_with_torch().empty()) GTEST_SKIP() << no_python;
  }

  Finding explain(const std::string& program) {
    return watch({"--explain"}, {python_with_torch(), programs, program});
  }

  [[nodiscard]] Plan plan_to_explain(const std::string& program) const {
    return {.command = {python_with_torch(), programs, program},
            .allocator = find_allocator("glibc"),
            .takes_censuses = true};
  }

  void expect_cause(const std::string& program, Cause cause, const std::string& holder) {
    const Finding finding = explain(program);
    EXPECT_EQ(finding.cause, cause) << outcome.output;
    EXPECT_THAT(finding.holders.empty() ? "nothing" : finding.holders.front().path, EndsWith(holder))
        << outcome.output;
    expect_site(finding, "object_programs.py", "# " + program);
  }

  const Path programs = source_file("harness/testing/programs/object_programs.py");
};

TEST_F(PythonObjects, AnAttribute) {
  expect_cause("attribute", Cause::container, "__main__.trainer.state['history']");
  // A census falls before or after its step's append.
  EXPECT_NEAR(record.cells.at(0).findings.at(0).holders.at(0).items_slope, 1, 0.05);
  EXPECT_THAT(outcome.output,
              AllOf(HasSubstr(" a step, and had "), HasSubstr("Fix       Clear `trainer.state['history']`")));
}

TEST_F(PythonObjects, SmallObjects) { expect_cause("small_objects", Cause::container, "['history']"); }
TEST_F(PythonObjects, SmallObjectsAreCountedToTheByte) {
  // Each step resizes objects across the limit of 512 bytes, and makes and frees whole arenas.
  sandbox.write("churn.py", R"(
import ctypes, sys
step, kept = ctypes.CDLL(None).memslope_step, None
for number in range(200):
    items, text, data = [], "", bytearray()
    for size in range(700):
        items.append(bytes(size))
        text += "x"
        data += b"y"
    while items:
        del items[-1], data[-1]
    items = [(each, 0.5) for each in range(30000 if number % 7 == 0 else 0)]
    del items
    if sys.argv[1] == "leak":
        kept = (kept, bytes(100))
    step()
)");
  const auto slope_with = [&](const char* variable, const char* mode) {
    outcome = sandbox.shell(shell_line({"env", variable}) + R"( "$memslope" watch --out out -- )" +
                            shell_line({python_with_torch(), "churn.py", mode}));
    const Observation observed = read_record(sandbox.path() / "out").cells.at(0).observed;
    EXPECT_FALSE(grows(observed.find(Layer::mapped)));
    return pace_over(observed.series.at(Layer::heap).samples, {100, 198});
  };
  for (const char* variable : {"PYTHONMALLOC=pymalloc", "PYTHONMALLOC=pymalloc_debug", "PYTHONMALLOC=malloc"})
    EXPECT_NEAR(slope_with(variable, "clean"), 0, 8) << variable;
  constexpr double pair_and_bytes = 64 + 144;
  EXPECT_NEAR(slope_with("PYTHONMALLOC=pymalloc", "leak"), pair_and_bytes, 8);
  EXPECT_GT(slope_with("PYTHONTRACEMALLOC=1", "leak"), pair_and_bytes);  // It keeps a note of each.
}

TEST_F(PythonObjects, FreeListsThatFillAreNoLeakAndHideNone) {
  // Each tuple is made larger than it ends, so it is freed into another list than it came from.
  sandbox.write("tuples.py", R"(
import ctypes, sys, typing
program = ctypes.CDLL(None)
step, malloc = program.memslope_step, program.malloc
A, B, C = map(typing.TypeVar, "ABC")
for number in range(1500):
    tuple[A, B, C, int].__parameters__
    if sys.argv[1] == "leak":
        malloc(24)
    step()
)");
  const auto heap_with = [&](const char* mode) {
    outcome = sandbox.memslope(
        {"watch", "--max-slope", "0", "--out", "out", "--", python_with_torch(), "tuples.py", mode});
    return read_record(sandbox.path() / "out").cells.at(0).observed.series.at(Layer::heap);
  };
  const Series clean = heap_with("clean");
  EXPECT_NE(clean.trend, Trend::growing) << outcome.output;
  EXPECT_GT(slope_of(&clean), 16) << outcome.output;
  EXPECT_GT(clean.detectable_slope, slope_of(&clean)) << outcome.output;
  EXPECT_EQ(heap_with("leak").trend, Trend::growing) << outcome.output;
}

TEST_F(PythonObjects, AClosure) { expect_cause("closure", Cause::container, "__main__.callbacks"); }
TEST_F(PythonObjects, ACache) { expect_cause("cache", Cause::container, "__main__.decode"); }
TEST_F(PythonObjects, ATraceback) { expect_cause("traceback", Cause::container, "__main__.errors"); }
TEST_F(PythonObjects, AnotherThread) { expect_cause("thread", Cause::container, "serve().answers"); }
TEST_F(PythonObjects, ABriefThread) { expect_cause("brief_thread", Cause::container, "['history']"); }
TEST_F(PythonObjects, AQueue) { expect_cause("backlog", Cause::container, "backlog().pool._work_queue"); }
TEST_F(PythonObjects, ExitHandlers) { expect_cause("exit_handlers", Cause::container, "atexit.register()"); }
TEST_F(PythonObjects, CellResults) { expect_cause("cell_results", Cause::container, "__main__.Out"); }
TEST_F(PythonObjects, Frozen) { expect_cause("frozen", Cause::container, "atexit.register()"); }
TEST_F(PythonObjects, Garbage) { expect_cause("garbage", Cause::garbage, "(garbage)"); }

TEST_F(PythonObjects, AComprehension) {
  expect_cause("comprehension", Cause::container, "(unnamed list)");
  EXPECT_THAT(outcome.output, HasSubstr("Fix       A comprehension"));
}

TEST_F(PythonObjects, NativeMemory) {
  expect_cause("native", Cause::native, "nothing");
  EXPECT_THAT(outcome.output, HasSubstr("upstream"));
  EXPECT_THAT(record.leads, IsEmpty());
}

TEST_F(PythonObjects, NativeMemoryAfterACacheHasFilled) {
  expect_cause("native_after_cache", Cause::native, "nothing");
}

TEST_F(PythonObjects, NativeMemoryAfterALevelStart) {
  expect_cause("native_after_level", Cause::native, "nothing");
}

TEST_F(PythonObjects, OnlyGrowthThatTheUserHoldsIsExplained) {
  for (const auto& [program, diagnosis_state] :
       {std::pair("attribute", DiagnosisState::explained), std::pair("healthy", DiagnosisState::level),
        std::pair("native", DiagnosisState::placed)}) {
    Capture capture = measure_job(plan_to_explain(program));
    capture.ending.kind = Ending::Kind::running;  // as a live status sees it
    const Result result = diagnose(capture).result;
    EXPECT_EQ(diagnosis_state_of(result.findings, result.observed, capture), diagnosis_state) << program;
  }
}

TEST_F(PythonObjects, CensusesThatCrowdAtTheEndHideNoHolder) {
  const Plan plan = plan_to_explain("attribute");
  Capture capture = measure_job(plan);
  std::vector<TakenCensus>& taken = capture.censuses.at(capture.root);
  for (TakenCensus& census : taken) census.deep = false;
  std::erase_if(taken, [](const TakenCensus& census) { return census.moment.steps > 140; });
  for (int more = 0; more < 3; ++more) taken.emplace_back(taken.back()).moment.steps += 0.1;
  EXPECT_EQ(diagnose(capture).result.findings.at(0).cause, Cause::container);
}

TEST_F(PythonObjects, DeepCensusesAreForGrowthThatIsNotExplained) {
  constexpr double last_explained_step = 120;
  double steps = 0;
  Plan plan = plan_to_explain("slow");
  plan.on_progress = [&](const Capture& so_far) {
    steps = static_cast<double>(so_far.steps_marked);
    return 0.1;
  };
  plan.diagnosis_state = [&] {
    return steps <= last_explained_step ? DiagnosisState::explained : DiagnosisState::open;
  };
  const Capture capture = measure_job(plan);
  int deep = 0;
  for (const TakenCensus& census : capture.censuses.at(capture.root)) {
    EXPECT_TRUE(!census.deep || census.moment.steps > last_explained_step) << census.moment.steps;
    deep += census.deep ? 1 : 0;
  }
  EXPECT_GE(deep, 2);
}

TEST_F(PythonObjects, ChildProcessesThatNoVariableHolds) {
  const Finding finding = explain("forgotten_children");
  EXPECT_EQ(finding.cause, Cause::processes) << outcome.output;
  EXPECT_THAT(outcome.output, HasSubstr("Held by   multiprocessing.process._children"));
}

TEST_F(PythonObjects, SitesNeedNoFlag) {
  const Finding finding = watch({}, {python_with_torch(), programs, "attribute"});
  expect_site(finding, "object_programs.py", "# attribute");
  EXPECT_THAT(finding.holders, IsEmpty());
}

TEST_F(PythonObjects, ABoundedHistoryHasNoFinding) {
  explain("healthy");
  for (const Finding& finding : record.cells.at(0).findings)
    EXPECT_TRUE(finding.negligible) << outcome.output;
}

TEST_F(PythonObjects, ACopyTakesNothingFromTheFootprintOfForkedProcesses) {
  explain("forked_worker");
  const Observation& observed = record.cells.at(0).observed;
  ASSERT_GT(observed.censuses.value_or(CensusTally()).taken, 2);
  const Points& samples = observed.series.at(Layer::footprint).samples;
  EXPECT_GT(samples.size(), 30);
  EXPECT_GT(lowest_of(samples), 0.9 * samples.back().y) << outcome.output;
}

TEST_F(PythonObjects, ALineThatOnlyReservesAddressesIsNotNamed) {
  const Finding finding = explain("reserved_addresses");
  expect_site(finding, "object_programs.py", "# reserved_addresses");
  for (const Site& site : finding.sites) EXPECT_THAT(site.source, Not(HasSubstr("mmap")));
}

TEST_F(PythonObjects, TheProbesOwnSharedMemoryIsNotTheWorkers) {
  watch({}, {python_with_torch(), programs, "many_workers"});
  EXPECT_LT(record.cells.at(0).observed.series.at(Layer::shared_memory).peak, mebibyte / 2) << outcome.output;
}

TEST_F(PythonObjects, TheProgramNoticesNothing) {
  const Outcome alone = sandbox.shell(shell_line({python_with_torch(), programs, "touchy"}));
  EXPECT_EQ(explain("touchy").cause, Cause::container);
  EXPECT_EQ(record.cells.at(0).observed.exit_status, alone.status);
  EXPECT_EQ(trim(outcome.output.substr(0, outcome.output.find("memslope: "))), trim(alone.output));
  EXPECT_EQ(outcome.errors, alone.errors);
}

TEST_F(PythonObjects, NamesAndSourceLinesStayText) {
  const std::string file = "<i>é|*a*;.py";
  sandbox.write(file, R"(import time
kept = globals()["<b>_x_"] = []
u = 1
del kept
for _ in range(200):
    globals()["<b>_x_"].append(bytearray(100_000)) if 0 <u> 0 else 0
    time.sleep(0.01)
)");
  watch({"--explain"}, {python_with_torch(), file});
  EXPECT_THAT(outcome.output, HasSubstr("Held by   <b>_x_ (" + file + ")"));
  EXPECT_THAT(sandbox.memslope({"report", "out", "--format", "html"}).output,
              AllOf(HasSubstr("&lt;b&gt;_x_ (&lt;i&gt;é"), Not(HasSubstr("<i>")), Not(HasSubstr("<u>"))));
  EXPECT_THAT(sandbox.memslope({"cite", "out"}).output,
              AllOf(HasSubstr("**Held by** "), Not(HasSubstr("**Held by** <b>"))));
  EXPECT_THAT(sandbox.memslope({"report", "out", "--format", "folded"}).output, HasSubstr("*a*,.py:6)"));
}

}  // namespace
}  // namespace memslope
