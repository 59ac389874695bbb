#include "suite/rows.h"

#include "record/allocators.h"

namespace memslope {
namespace {

constexpr double default_tolerance = 0.01;

Bound read_bound(const StrictTable& row, const std::string& key) {
  Bound bound;
  const StrictTable table(row.at(key), {"min", "max", "near", "within"});
  if (const auto* near = table.find("near")) {
    const double tolerance =
        table.find("within") != nullptr ? read_amount(table.at("within")) : default_tolerance;
    bound = {read_amount(*near) * (1 - tolerance), read_amount(*near) * (1 + tolerance)};
  }
  if (const auto* min = table.find("min")) bound.min = read_amount(*min);
  if (const auto* max = table.find("max")) bound.max = read_amount(*max);
  if (!bound.min && !bound.max) table.fail("'" + key + "' needs min, max or near");
  return bound;
}

std::string read_range(const StrictTable& table, const std::string& key) {
  std::string range = table.optional_text(key);
  const auto is_bound = [](std::string_view part) { return part.starts_with('<') || part.starts_with('>'); };
  if (!range.empty() && !std::ranges::all_of(split(range, ','), is_bound))
    table.fail("'" + range + "' is not like \"<=2.36\"");
  return range;
}

// A symptom is a least rise, and the same one under every allocator and version.
void check_symptom_bound(const StrictTable& table, const Expectation& row, const Symptom& symptom) {
  if (!row.when.allocators.empty() || !row.when.glibc.empty() || !row.when.libtorch.empty() ||
      !row.when.sources.empty())
    table.fail("a symptom's bound may depend on the profile alone; say the rest in 'shows' and 'absent'");
  const bool is_threshold = std::ranges::all_of(
      row.bounds, [](const auto& each) { return each.second.min > 0 && !each.second.max; });
  const bool keeps_growing = row.trends == std::vector{Trend::growing};
  if (row.bounds.empty() || !is_threshold || !(row.trends.empty() || keeps_growing))
    table.fail("a symptom needs a figure with a 'min' and no 'max', and no trend but 'growing'");
  if (symptom.nature == Nature::leak && !keeps_growing)
    table.fail("a leak's symptom needs trend = 'growing'");
  if (symptom.nature == Nature::false_alarm && keeps_growing)
    table.fail("a false alarm does not keep growing");
}

}  // namespace

double read_amount(const toml::node& node) {
  if (const auto number = node.value<double>()) return *number;
  if (const auto* factors = node.as_array()) {
    double product = 1;
    for (const toml::node& factor : *factors) product *= read_amount(factor);
    return product;
  }
  const std::string text = StrictTable::text_of(node);
  try {
    return parse_size(text);
  } catch (const InputError& error) {
    StrictTable::fail(node, error.what());
  }
}

Condition read_condition(const toml::node& node, const Strings& keys) {
  const StrictTable when(node, keys);
  return {when.texts("allocator", default_allocators()),
          read_range(when, "glibc"),
          read_range(when, "libtorch"),
          when.optional_choice<Profile>("profile"),
          when.optional_choice<Device>("device"),
          when.texts("source", {"pip", "conda", "other"})};
}

Expectation read_expectation(const toml::node& node) {
  Strings keys = names_of(every<Figure>());
  keys.insert(keys.end(), {"series", "process", "when", "needs_gpu"});
  const StrictTable row(node, keys);
  Expectation expectation{.needs_gpu = row.optional_text("needs_gpu")};
  if (row.find("process") != nullptr) {
    expectation.series = {row.choice("series", rss_layers),
                          row.choice("process", std::array{Scope::root, Scope::child})};
  } else {
    expectation.series = {row.choice("series", tree_layers())};
  }
  if (const auto* when = row.find("when"))
    expectation.when = read_condition(*when, {"allocator", "glibc", "libtorch", "source", "profile"});
  for (const auto& trend :
       row.texts("trend", names_of(std::array{Trend::growing, Trend::levels_off, Trend::flat})))
    expectation.trends.push_back(named<Trend>(trend));
  std::ranges::sort(expectation.trends);
  for (const Figure figure : every<Figure>()) {
    if (figure != Figure::trend && row.find(name_of(figure)) != nullptr)
      expectation.bounds[figure] = read_bound(row, name_of(figure));
  }
  if (expectation.trends.empty() && expectation.bounds.empty()) row.fail("this row expects nothing");
  return expectation;
}

ExpectationsByDevice read_rows(const StrictTable& table) {
  ExpectationsByDevice rows;
  for (const Device device : every<Device>()) {
    if (table.find(name_of(device)) == nullptr) continue;
    std::ranges::transform(table.items(name_of(device)), std::back_inserter(rows[device]),
                           [](const toml::node* row) { return read_expectation(*row); });
  }
  return rows;
}

void read_presence(const StrictTable& table, Symptom& symptom) {
  if (table.find("shows") == nullptr && table.find("absent") == nullptr) return;
  for (const auto& [key, settings] : {std::pair("shows", &symptom.shows), {"absent", &symptom.absent}}) {
    settings->clear();
    for (const toml::node* setting : table.items(key))
      settings->push_back(
          read_condition(*setting, {"allocator", "glibc", "libtorch", "source", "profile", "device"}));
  }
}

Symptom read_symptom(const StrictTable& table) {
  Symptom symptom{
      .nature = table.optional_choice<Nature>("nature"), .bounds = read_rows(table), .shows = {Condition()}};
  read_presence(table, symptom);
  for (const auto& [device, rows] : symptom.bounds) {
    for (const Expectation& row : rows) check_symptom_bound(table, row, symptom);
  }
  return symptom;
}

}  // namespace memslope
