// Tables whose cells are a mark and one figure, with the unit in a header.
#pragma once

#include "report/render/document.h"
#include "report/tally.h"

namespace memslope {

// The one figure that stands for some tallies' symptom, in one unit.
class SymptomFigure {
 public:
  explicit SymptomFigure(const Tallies& tallies);

  // "allocator peak", "MiB" and "allocator peak (MiB)". Empty where the tallies assert no figure.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] const std::string& unit() const { return unit_; }
  [[nodiscard]] std::string label() const;

  // "▲ 586". Of several tallies it gives the highest figure, and of none a dash.
  [[nodiscard]] std::string cell(const Tallies& tallies) const;

 private:
  [[nodiscard]] std::optional<double> value_in(const Tally& tally) const;

  std::optional<Check> check_;
  std::string unit_;
  double per_unit_ = 1;
};

// "allocator peak (MiB)" is the same for all tallies of a group.
std::vector<Tallies> by_symptom(const Tallies& tallies);

// The tallies that stand for their cases: each report, and beside a changed one the same as it was written.
Tallies headline_of(const Tallies& tallies);

// Does each case reproduce? A column for each set of allocators that agree.
void add_overview(Document& document, const Record& record, const Tallies& tallies);

// Which variants of one case show its symptom? Likewise, with a table for each symptom.
void add_variant_tables(Document& document, const Tallies& tallies);

// On which versions of PyTorch? A row for each case, or else for each variant of one.
enum class RowsBy { case_id, variant };
void add_version_table(Document& document, Tallies tallies, RowsBy rows_by);

bool spans_versions(const Tallies& tallies);

// Explains the marks that the tallies have.
std::string legend_for(const Tallies& tallies);

}  // namespace memslope
