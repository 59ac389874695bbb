// Every cell, comparison and Python reproducer of the corpus as a GoogleTest test.
#include <gtest/gtest.h>

#include <iostream>

#include "base/clock.h"
#include "base/names.h"
#include "os/cgroup.h"
#include "os/variables.h"
#include "record/allocators.h"
#include "record/json.h"
#include "report/evidence.h"
#include "report/prose.h"
#include "report/repeat_command.h"
#include "report/sections.h"
#include "report/words.h"
#include "suite/comparisons.h"
#include "suite/gtest/ports.h"
#include "suite/manifest.h"

namespace memslope {
namespace {

struct CorpusTest {
  std::string name;
  Strings labels;
  std::function<void()> body;
};

// CTest has no --env, so a CUDA cell takes the caching allocator's settings from the caller.
Facts variables_for(Device device) {
  Facts variables = inherited_variables();
  std::erase_if(variables, [&](const auto& variable) {
    return device != Device::cuda || variable.second.empty() ||
           !has(Strings{"PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_ALLOC_CONF"}, variable.first);
  });
  return variables;
}

const CellRunner& runner_for(const Job& job) {
  static std::map<Platform, CellRunner> runners;
  const Facts variables = variables_for(job.device);
  const Conditions conditions{.platforms = {job.platform()},
                              .variables = variables,
                              .max_memory = memory_limit() / 2,
                              .alone = false};
  const auto [runner, is_new] = runners.try_emplace(job.platform(), conditions);
  if (is_new) std::cout << note_on_dropped_variables(dropped_variables(variables));
  return runner->second;
}

Record run_in_words(const Job& job) {
  const std::string started = utc_now();
  Record record = runner_for(job).run(job);
  record.started = started;
  Result& cell = record.cells.front();
  cell.prose = prose_of_cell(cell);
  return record;
}

void test_cell(const Job& job) {
  const Record record = run_in_words(job);
  const Result& cell = record.cells.front();
  if (const Path folder = lookup(inherited_variables(), "MEMSLOPE_RECORDS"); !folder.empty()) {
    create_directories(folder);
    write_atomically(folder / (replace_all(cell.id, "/", "-") + ".json"), to_json_text(record));
  }
  if (is_rehearsal(record.environment_of(cell))) std::cout << rehearsal_notice << '\n';
  Document checks;
  add_checks(checks, cell);
  std::cout << to_text(checks);
  if (cell.judged.status == Status::skip) GTEST_SKIP() << cell.prose.reason;
  EXPECT_TRUE(cell.judged.status == Status::pass)
      << cell.id << ": " << verdict_of(cell) << "\n"
      << cell.prose.reason << "\n"
      << cell.observed.output << "\nTo repeat it: " << repeat_command(record, {&cell});
}

void test_comparison(const ComparisonRule& rule, const std::vector<Job>& jobs) {
  const CellRunner& runner = runner_for(jobs.front());
  if (!in_range(lookup(runner.environment(jobs.front()), "glibc"), rule.glibc))
    GTEST_SKIP() << "it is asserted for glibc " << rule.glibc;
  Record record;
  for (const Job& job : jobs) {
    if (const auto reason = runner.reason_to_skip(job);
        reason && reason->kind != Obstacle::Kind::harness_failed)
      GTEST_SKIP() << words_for(*reason, job.allocator.name);
    record.absorb(run_in_words(job));
  }
  const Result& first = record.cells.front();
  const auto comparison = judge(rule, first.cell()->case_id, first.environment, record);
  if (!comparison)
    FAIL() << "a cell was not measured: " << first.prose.reason << record.cells.back().prose.reason;
  record.comparisons = {*comparison};
  word_comparisons(record);
  const CheckProse& prose = record.comparisons.front().prose;
  EXPECT_TRUE(comparison->check.status == Status::pass)
      << name_of(rule.layer) << ": expected the " << prose.expected << "; measured " << prose.measured
      << "\nTo repeat it: " << repeat_command(record, {&first, &record.cells.back()});
}

// Without arguments, a repro.py with sizes of its own runs the first variant in Python, and not the port's.
Job reproduced_by_default(const Job& reported, const std::vector<Job>& jobs) {
  if (reported.of_case->note.python_scales.empty()) return reported;
  return *std::ranges::find_if(
      jobs, [&](const Job& job) { return job.of_case == reported.of_case && job.variant->note.python; });
}

std::vector<CorpusTest> tests_for(const std::vector<Case>& cases) {
  std::vector<CorpusTest> tests;
  const std::vector<Job> jobs = jobs_for(cases, {});
  for (const Job& job : jobs) {
    const std::string& id = job.of_case->note.id;
    tests.push_back({job.id(), {name_of(job.device), job.allocator.name, id}, [=] { test_cell(job); }});
    if (job.cell() != CorpusCell{id, std::string(reported_variant), Device::cpu, std::string(glibc_family)})
      continue;
    const Job like = reproduced_by_default(job, jobs);
    tests.push_back({id + "/python", {"python", id}, [=] { test_python_port(runner_for(like), like); }});
    if (!job.of_case->reproducer_as_written.empty())
      tests.push_back(
          {id + "/python_as_written", {"python", id}, [=] { test_python_as_written(*job.of_case); }});
  }
  for (const Case& each : cases) {
    for (const ComparisonRule& rule : each.note.comparisons) {
      std::vector<Job> pair;
      Strings labels = {"cpu", each.note.id};
      for (const Job& job : jobs) {
        if (job.id() != each.note.id + "/" + rule.of && job.id() != each.note.id + "/" + rule.over) continue;
        pair.push_back(job);
        add_once(labels, job.allocator.name);
      }
      if (pair.size() != 2)
        throw InputError(each.note.id + " compares a cell that it does not have: " + rule.of + " or " +
                         rule.over);
      tests.push_back({join({each.note.id, rule.of, "over", rule.over}, "/"), labels,
                       [=] { test_comparison(rule, pair); }});
    }
  }
  return tests;
}

class Registered : public testing::Test {
 public:
  explicit Registered(std::function<void()> body) : body_(std::move(body)) {}
  void TestBody() override { body_(); }

 private:
  std::function<void()> body_;
};

int run_tests(const std::vector<CorpusTest>& tests) {
  for (const CorpusTest& test : tests) {
    testing::RegisterTest("corpus", test.name.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                          [&]() -> testing::Test* { return new Registered(test.body); });
  }
  constexpr int skipped = 77;
  const auto& results = *testing::UnitTest::GetInstance();
  if (RUN_ALL_TESTS() != 0) return 1;
  if (GTEST_FLAG_GET(list_tests)) return 0;
  if (results.test_to_run_count() == 0) return 1;
  return results.successful_test_count() == 0 ? skipped : 0;
}

}  // namespace
}  // namespace memslope

int main(int count, char** words) {
  try {
    testing::InitGoogleTest(&count, words);
    const auto cases = memslope::load_cases();
    const auto tests = memslope::tests_for(cases);
    if (count < 2 || std::string(words[1]) != "--list-for-ctest") return memslope::run_tests(tests);
    for (const auto& test : tests) std::cout << test.name << ' ' << memslope::join(test.labels, " ") << '\n';
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
