// Every cell, comparison and Python reproducer of the corpus as a GoogleTest test.
#include <gtest/gtest.h>

#include <iostream>

#include "measure/machine.h"
#include "record/json.h"
#include "report/sections.h"
#include "suite/judge.h"
#include "suite/repeat_command.h"
#include "testing/ports.h"

namespace memslope {
namespace {

struct CorpusTest {
  std::string name;
  Words labels;
  std::function<void()> body;
};

// CTest has no --env, so a CUDA cell takes the caching allocator's settings from the caller.
Facts variables_for(const std::string& device) {
  Facts variables = inherited_variables();
  std::erase_if(variables, [&](const auto& variable) {
    return device != "cuda" || variable.second.empty() ||
           !has(Words{"PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_ALLOC_CONF"}, variable.first);
  });
  return variables;
}

const CellRunner& runner_for(std::string_view name) {
  const std::string device(name);
  static std::map<std::string, CellRunner> runners;
  const Facts variables = variables_for(device);
  const Conditions conditions{
      .devices = {device}, .variables = variables, .max_memory = memory_limit() / 2, .alone = false};
  const auto [runner, is_new] = runners.try_emplace(device, conditions);
  if (is_new) std::cout << note_on_dropped_variables(variables);
  return runner->second;
}

void test_cell(const Job& job) {
  const Record record = runner_for(job.device).run(job);
  const Cell& cell = record.cells.front();
  if (const Path folder = lookup(inherited_variables(), "MEMSLOPE_RECORDS"); !folder.empty()) {
    create_directories(folder);
    write_atomically(folder / (replace_all(cell.id, "/", "-") + ".json"), to_json_text(record));
  }
  if (is_rehearsal(record.environment_of(cell))) std::cout << rehearsal_notice << '\n';
  if (cell.status == Status::skip) GTEST_SKIP() << cell.reason;
  for (const Check& check : cell.checks)
    std::cout << check.series << ": " << check.measured << " (" << name_of(check.status) << ")\n";
  EXPECT_TRUE(cell.status == Status::pass)
      << cell.id << ": " << cell.verdict << "\n"
      << cell.reason << "\n"
      << cell.output << "\nTo repeat it: " << repeat_command(record, {&cell});
}

void test_comparison(const ComparisonRule& rule, const std::vector<Job>& jobs) {
  const CellRunner& runner = runner_for("cpu");
  if (!in_range(lookup(runner.environment(jobs.front()), "glibc"), rule.glibc))
    GTEST_SKIP() << "it is asserted for glibc " << rule.glibc;
  Record record;
  for (const Job& job : jobs) {
    if (const auto reason = runner.reason_to_skip(job)) GTEST_SKIP() << *reason;
    record.absorb(runner.run(job));
  }
  const Cell& first = record.cells.front();
  const auto check = judge(rule, first.case_id, first.environment, record);
  if (!check) FAIL() << "a cell was not measured: " << first.reason << record.cells.back().reason;
  EXPECT_TRUE(check->status == Status::pass)
      << check->series << ": expected the " << check->expected << "; measured " << check->measured
      << "\nTo repeat it: " << repeat_command(record, {&first, &record.cells.back()});
}

std::vector<CorpusTest> tests_for(const std::vector<Case>& cases) {
  std::vector<CorpusTest> tests;
  const std::vector<Job> jobs = jobs_for(cases, {});
  for (const Job& job : jobs) {
    const std::string& id = job.of_case->note.id;
    tests.push_back({job.id(), {job.device, job.allocator.name, id}, [=] { test_cell(job); }});
    if (job.id() != id + "/reported/cpu/glibc") continue;
    tests.push_back({id + "/python", {"python", id}, [=] { test_python_port(runner_for("cpu"), job); }});
  }
  for (const Case& each : cases) {
    for (const ComparisonRule& rule : each.note.comparisons) {
      std::vector<Job> pair;
      Words labels = {"cpu", each.note.id};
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
