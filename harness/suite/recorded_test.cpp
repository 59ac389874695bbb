// Shows on the published record's samples that the corpus's assertions can fail.
#include <gtest/gtest.h>

#include "record/json.h"
#include "record/layers.h"
#include "suite/judge.h"
#include "testing/sandbox.h"

namespace memslope {
namespace {

// For each device.
class Recorded : public testing::TestWithParam<std::string> {
 protected:
  // The first repeat under each allocator.
  [[nodiscard]] std::vector<Cell> cells_of(const Case& each, const Variant& variant) const {
    std::vector<Cell> cells;
    std::ranges::copy_if(record.cells, std::back_inserter(cells), [&](const Cell& cell) {
      return cell.case_id == each.note.id && cell.variant == variant.note.name && cell.device == GetParam() &&
             cell.repeat == 0;
    });
    return cells;
  }

  [[nodiscard]] Status status_as(Cell cell, const Variant& variant) const {
    judge(cell, variant, record.environment_of(cell));
    return cell.status;
  }

  // Such a cell has no figures.
  [[nodiscard]] bool needed_a_gpu(const Cell& cell, const Variant& variant) const {
    const auto needs_gpu = [](const Expectation& row) { return !row.needs_gpu.empty(); };
    return is_rehearsal(record.environment_of(cell)) &&
           std::ranges::any_of(variant.expectations.at(cell.device), needs_gpu);
  }

  // Returns under how many allocators the two differ.
  [[nodiscard]] int expect_mutual_rejection(const Case& each, const Variant& fault,
                                            const Variant& remedy) const {
    int differing = 0;
    const std::vector<Cell> faulty_cells = cells_of(each, fault);
    for (const Cell& cured : cells_of(each, remedy)) {
      const auto faulty = std::ranges::find(faulty_cells, cured.allocator, &Cell::allocator);
      if (faulty == faulty_cells.end() ||
          std::ranges::none_of(expectations_for(fault, cured, record.environment_of(cured)), is_symptom))
        continue;
      EXPECT_EQ(status_as(*faulty, remedy), Status::fail) << faulty->id << " as " << remedy.note.name;
      EXPECT_EQ(status_as(cured, fault), Status::fail) << cured.id << " as " << fault.note.name;
      ++differing;
    }
    return differing;
  }

  Record record = read_record(source_file(GetParam() == "cpu" ? "results/quick" : "results/cuda"));
  std::vector<Case> cases = cases_on_device();

 private:
  static std::vector<Case> cases_on_device() {
    std::vector<Case> cases = load_cases();
    for (Case& each : cases)
      std::erase_if(each.variants,
                    [](const Variant& variant) { return !variant.expectations.contains(GetParam()); });
    return cases;
  }
};

INSTANTIATE_TEST_SUITE_P(Device, Recorded, testing::Values("cpu", "cuda"),
                         [](const auto& each) { return each.param; });

TEST_P(Recorded, EveryVariantIsPublishedAndMeetsTodaysExpectations) {
  for (const Case& each : cases) {
    for (const Variant& variant : each.variants) {
      const auto cells = cells_of(each, variant);
      EXPECT_EQ(cells.size(), variant.allocators.empty() ? 4 : variant.allocators.size())
          << each.note.id << "/" << variant.note.name;
      for (const Cell& cell : cells) {
        if (!needed_a_gpu(cell, variant)) {
          EXPECT_EQ(status_as(cell, variant), Status::pass) << cell.id;
        }
      }
    }
  }
}

TEST_P(Recorded, AFaultAndItsRemediesRejectEachOther) {
  for (const Case& each : cases) {
    for (const Variant& remedy : each.variants) {
      if (remedy.note.role != Role::remedy) continue;
      int differing = 0;
      for (const Variant& fault : each.variants) {
        if (fault.note.role == Role::fault) differing += expect_mutual_rejection(each, fault, remedy);
      }
      EXPECT_GT(differing, 0) << each.note.id << "/" << remedy.note.name << " was set against no fault";
    }
  }
}

TEST_P(Recorded, EveryCellRejectsALeakAddedToItsSamples) {
  for (const Case& each : cases) {
    for (const Variant& variant : each.variants) {
      // A guard must notice a small leak. Elsewhere a bound may rightly allow more.
      const double leak = variant.note.role == Role::guard ? 64 : 4 * mebibyte;
      for (Cell cell : cells_of(each, variant)) {
        if (needed_a_gpu(cell, variant)) continue;
        for (auto& [name, series] : cell.series) {
          Points points;
          for (int index = 0; index < 100 && series.samples.size() == 2; ++index)
            points.push_back({cell.length * index / 99, series.samples.back().y});
          if (points.empty()) points = series.samples;
          for (Point& point : points) point.y += leak * point.x;
          series = make_series(points, series.unit, layer_named(name).least_rise);
        }
        EXPECT_EQ(status_as(cell, variant), Status::fail) << cell.id;
      }
    }
  }
}

}  // namespace
}  // namespace memslope
