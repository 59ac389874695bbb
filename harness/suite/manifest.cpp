#include "suite/manifest.h"

#include "measure/allocator.h"
#include "record/layers.h"
#include "suite/strict_table.h"

namespace memslope {
namespace {

constexpr double default_tolerance = 0.01;

// A number, a size such as "2 KiB", or the factors of a product, such as a tensor's shape and 4.
double amount_of(const toml::node& node) {
  if (const auto number = node.value<double>()) return *number;
  if (const auto* factors = node.as_array()) {
    double product = 1;
    for (const toml::node& factor : *factors) product *= amount_of(factor);
    return product;
  }
  const std::string text = StrictTable::text_of(node);
  try {
    return parse_size(text);
  } catch (const InputError& error) {
    StrictTable::fail(node, error.what());
  }
}

Bound read_bound(const StrictTable& row, const std::string& key) {
  Bound bound;
  if (row.find(key) == nullptr) return bound;
  const StrictTable table(row.at(key), {"min", "max", "near", "within"});
  if (const auto* near = table.find("near")) {
    const double tolerance =
        table.find("within") != nullptr ? amount_of(table.at("within")) : default_tolerance;
    bound = {amount_of(*near) * (1 - tolerance), amount_of(*near) * (1 + tolerance)};
  }
  if (const auto* min = table.find("min")) bound.min = amount_of(*min);
  if (const auto* max = table.find("max")) bound.max = amount_of(*max);
  if (!bound.min && !bound.max) table.fail("'" + key + "' needs min, max or near");
  return bound;
}

std::string read_range(const StrictTable& table, const std::string& key) {
  std::string range = table.optional_text(key);
  if (!range.empty() && range.front() != '<' && range.front() != '>')
    table.fail("'" + range + "' is not like \"<=2.36\"");
  return range;
}

Condition read_condition(const StrictTable& owner, const Words& keys) {
  if (owner.find("when") == nullptr) return {};
  const StrictTable when(owner.at("when"), keys);
  return {when.texts("allocator", default_allocators), read_range(when, "glibc"),
          read_range(when, "libtorch"), when.optional_text("profile", profiles)};
}

Words layer_names() {
  Words names;
  for (const Layer& layer : layers) names.emplace_back(layer.name);
  return names;
}

Expectation read_expectation(const toml::node& node) {
  const StrictTable row(node, {"series", "process", "trend", "slope", "early_slope", "warmup", "peak", "rise",
                               "when", "says", "needs_gpu"});
  Expectation expectation{
      .process = row.optional_text("process", {"root", "child"}),
      .slope = read_bound(row, "slope"),
      .early_slope = read_bound(row, "early_slope"),
      .warmup = read_bound(row, "warmup"),
      .peak = read_bound(row, "peak"),
      .rise = read_bound(row, "rise"),
      .when = read_condition(row, {"allocator", "glibc", "libtorch", "profile"}),
      .says = row.optional_text("says"),
      .needs_gpu = row.optional_text("needs_gpu"),
  };
  const Words own_series(process_series.begin(), process_series.end());
  expectation.series = row.text("series", expectation.process.empty() ? layer_names() : own_series);
  const Words trends = row.texts("trend", {"growing", "levels_off", "flat"});
  for (const Trend trend : {Trend::growing, Trend::levels_off, Trend::flat}) {
    if (has(trends, name_of(trend))) expectation.trends.push_back(trend);
  }
  const Words figures = {"slope", "early_slope", "warmup", "peak", "rise"};
  if (trends.empty() &&
      std::ranges::none_of(figures, [&](const auto& key) { return row.find(key) != nullptr; })) {
    row.fail("this row expects nothing");
  }
  return expectation;
}

void override_sizes(Sizes& sizes, const StrictTable& owner, const std::string& profile) {
  for (const auto& [name, value] : owner.entries(profile)) {
    if (name != "scale") sizes[name] = amount_of(*value);
  }
}

Variant read_variant(const toml::node& node, const StrictTable& manifest) {
  const StrictTable table(node,
                          {"name", "role", "summary", "allocators", "env", "quick", "full", "cpu", "cuda"});
  Variant variant{.note = {.name = table.text("name"), .summary = table.text("summary")},
                  .allocators = table.texts("allocators", default_allocators)};
  const std::string role = table.text("role", {"fault", "remedy", "control", "guard"});
  for (const Role known : {Role::fault, Role::remedy, Role::control, Role::guard}) {
    if (role == name_of(known)) variant.note.role = known;
  }
  for (const auto& [name, value] : table.entries("env"))
    variant.variables[name] = StrictTable::text_of(*value);
  for (const auto& profile : profiles) {
    Sizes& sizes = variant.sizes[profile];
    override_sizes(sizes, manifest, "quick");
    override_sizes(sizes, manifest, profile);
    override_sizes(sizes, table, profile);
    sizes.emplace("cost", 1);
    if (sizes["steps"] < 1) manifest.fail("[quick] needs steps");
  }
  for (const auto& device : devices) {
    for (const toml::node* row : table.items(device))
      variant.expectations[device].push_back(read_expectation(*row));
  }
  if (variant.expectations.empty())
    table.fail("the variant '" + variant.note.name + "' expects nothing on any device");
  return variant;
}

// A cell named without an allocator stands for that cell under each.
void read_comparison(const toml::node& node, CaseNote& note) {
  const StrictTable table(node, {"series", "figure", "of", "over", "min", "when"});
  Words cells;
  for (const VariantNote& variant : note.variants) {
    cells.push_back(variant.name + "/cpu");
    for (const auto& allocator : default_allocators)
      cells.push_back(join({variant.name, "cpu", allocator}, "/"));
  }
  const Condition when = read_condition(table, {"glibc", "profile"});
  const ComparisonRule rule{table.text("series", layer_names()),
                            table.text("figure", {"peak", "early_slope"}),
                            table.text("of", cells),
                            table.text("over", cells),
                            amount_of(table.at("min")),
                            when.glibc,
                            when.profile};
  const bool under_each = rule.of.ends_with("/cpu");
  if (under_each != rule.over.ends_with("/cpu"))
    table.fail("name an allocator in both 'of' and 'over', or in neither");
  if (!under_each) return note.comparisons.push_back(rule);
  for (const auto& allocator : default_allocators) {
    ComparisonRule& each = note.comparisons.emplace_back(rule);
    each.of += "/" + allocator;
    each.over += "/" + allocator;
  }
}

Case read_case(const toml::table& document, const Path& folder) {
  const StrictTable table(document, {"title", "source", "question", "answer", "fidelity", "port", "quick",
                                     "full", "variant", "comparison"});
  Case result{
      .note = {folder.filename(), table.text("title"), table.text("source"), table.text("question"),
               table.text("answer"), table.text("fidelity", {"faithful", "analogue"}), table.text("port")},
      .folder = folder};
  for (const auto& profile : profiles) {
    const auto entries = table.entries(profile);
    if (entries.contains("scale")) result.note.scales[profile] = StrictTable::text_of(*entries.at("scale"));
    if (!result.note.scales.contains(profile)) table.fail("[" + profile + "] needs a scale, in words");
  }
  Words names;
  for (const toml::node* node : table.items("variant")) {
    const VariantNote& note = result.variants.emplace_back(read_variant(*node, table)).note;
    if (has(names, note.name)) StrictTable::fail(*node, "there are two variants '" + note.name + "'");
    names.push_back(note.name);
    result.note.variants.push_back(note);
  }
  if (names.empty() || names.front() != "reported")
    table.fail("the first [[variant]] must be named 'reported'");
  for (const toml::node* node : table.items("comparison")) read_comparison(*node, result.note);
  return result;
}

}  // namespace

Case parse_case(std::string_view text, const Path& file) {
  try {
    return read_case(toml::parse(text), file.parent_path());
  } catch (const toml::parse_error& error) {
    throw InputError(
        fmt::format("{}: line {}: {}", file.string(), error.source().begin.line, error.description()));
  } catch (const InputError& error) {
    throw InputError(file.string() + ": " + error.what());
  }
}

std::vector<Case> load_cases(const Path& folder) {
  std::vector<Case> cases;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const Path file = entry.path() / "case.toml";
    if (const auto text = try_read(file)) cases.push_back(parse_case(*text, file));
  }
  std::ranges::sort(cases, {}, [](const Case& each) { return each.note.id; });
  return cases;
}

bool in_range(const std::string& version, const std::string& range) {
  if (range.empty()) return true;
  const bool inclusive = range.size() > 1 && range[1] == '=';
  const int order = compare_versions(version, range.substr(inclusive ? 2 : 1));
  return order == 0 ? inclusive : (order < 0) == (range.front() == '<');
}

}  // namespace memslope
