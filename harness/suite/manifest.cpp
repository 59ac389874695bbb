#include "suite/manifest.h"

#include "record/allocators.h"
#include "suite/rows.h"

namespace memslope {
namespace {

void override_sizes(Sizes& sizes, const StrictTable& owner, Profile profile) {
  for (const auto& [name, value] : owner.entries(name_of(profile))) {
    if (name != "scale") sizes[name] = read_amount(*value);
  }
}

std::map<Profile, std::string> read_scales(const StrictTable& table) {
  std::map<Profile, std::string> scales;
  for (const Profile profile : every<Profile>()) {
    const auto entries = table.entries(name_of(profile));
    if (entries.contains("scale")) scales[profile] = StrictTable::text_of(*entries.at("scale"));
  }
  return scales;
}

// What a variant takes from its case. [python] may give the variants in Python their own.
struct Defaults {
  const StrictTable* sizes = nullptr;
  Symptom symptom;
  bool python = false;
};

// A soak takes long, so a variant asks for it.
std::map<Profile, Sizes> read_sizes(const StrictTable& table, const StrictTable& manifest) {
  std::map<Profile, Sizes> all;
  for (const Profile profile : every<Profile>()) {
    if (profile == Profile::soak && table.find(name_of(profile)) == nullptr) continue;
    if (!read_scales(manifest).contains(profile))
      manifest.fail("[" + name_of(profile) + "] needs a scale, in words");
    Sizes& sizes = all[profile];
    override_sizes(sizes, manifest, Profile::quick);
    override_sizes(sizes, manifest, profile);
    override_sizes(sizes, table, profile);
    sizes.emplace("cost", 1);
    if (sizes["steps"] < 1) manifest.fail("[quick] needs steps");
  }
  return all;
}

// A fault shows the symptom where the case does; a twin lacks it everywhere. Either may say otherwise.
Symptom symptom_for(const Variant& variant, const StrictTable& table, Symptom symptom) {
  if (variant.note.planted) {
    symptom.shows = {Condition()};
  } else if (!variant.is_faulty()) {
    symptom.shows.clear();
    symptom.absent = {Condition()};
  }
  read_presence(table, symptom);
  for (const auto& [device, rows] : variant.expectations) {
    for (const auto& [profile, sizes] : variant.sizes) {
      if (applying(symptom.bounds, {.device = device, .profile = profile}).size() != 1)
        table.fail(fmt::format("[symptom] needs one bound for {} in the {} profile", name_of(device),
                               name_of(profile)));
    }
  }
  return symptom;
}

// From words such as "pillow" and "libtorch>=1.7".
Facts read_needs(const StrictTable& table) {
  Facts needs;
  for (const std::string& need : table.texts("needs")) {
    const std::string library = need.substr(0, need.find_first_of("<>"));
    if (!has(Strings{"libtorch", "opencv", "pillow"}, library))
      table.fail("'needs' knows libtorch, opencv and pillow, but not '" + library + "'");
    needs[library] = need.substr(library.size());
  }
  return needs;
}

Variant read_variant(const toml::node& node, const Defaults& usual, const Defaults& for_python) {
  const StrictTable table(
      node, {"name", "role", "summary", "changed", "planted", "remark", "allocators", "env", "quick", "full",
             "soak", "cpu", "cuda", "shows", "absent", "rows_only", "headline", "python", "needs"});
  const auto& [sizes, symptom, python] = table.flag("python") ? for_python : usual;
  Variant variant{.note = {.name = table.text("name"),
                           .role = table.choice("role", every<Role>()),
                           .summary = table.text("summary"),
                           .changed = table.optional_text("changed"),
                           .planted = table.flag("planted"),
                           .remark = table.optional_text("remark"),
                           .headline = table.flag("headline"),
                           .python = python},
                  .allocators = table.texts("allocators", default_allocators()),
                  .needs = read_needs(table),
                  .sizes = read_sizes(table, *sizes),
                  .expectations = read_rows(table)};
  for (const auto& [name, value] : table.entries("env"))
    variant.variables[name] = StrictTable::text_of(*value);
  if (!table.flag("rows_only")) {
    variant.symptom = symptom_for(variant, table, symptom);
  } else {
    if (table.find("shows") != nullptr || table.find("absent") != nullptr || variant.note.planted)
      table.fail("'shows', 'absent' and 'planted' do not go with 'rows_only'");
    std::erase_if(variant.expectations, [](const auto& device) { return device.second.empty(); });
  }
  if (variant.expectations.empty())
    table.fail("the variant '" + variant.note.name + "' expects nothing on any device");
  return variant;
}

// A bound that nothing is seen to pass, or nothing to miss, is no symptom.
void check_twins(const StrictTable& table, const std::vector<Variant>& variants) {
  if (!variants.front().symptom) table.fail("the symptom must judge 'reported'");
  if (std::ranges::none_of(variants, [](const Variant& each) {
        return each.symptom && !each.is_faulty() && !each.symptom->absent.empty();
      }))
    table.fail("the symptom needs a control or a remedy from which it is absent");
  if (std::ranges::none_of(variants,
                           [](const Variant& each) { return each.symptom && !each.symptom->shows.empty(); }))
    table.fail(
        "the symptom shows nowhere; add a variant with planted = true, to prove that it would be seen");
}

// A cell named without an allocator stands for that cell under each.
void read_comparison(const toml::node& node, CaseNote& note) {
  const StrictTable table(node, {"series", "figure", "of", "over", "min", "when"});
  Strings cells;
  for (const VariantNote& variant : note.variants) {
    cells.push_back(variant.name + "/cpu");
    for (const auto& allocator : default_allocators())
      cells.push_back(join({variant.name, "cpu", allocator}, "/"));
  }
  const Condition when =
      table.find("when") != nullptr ? read_condition(table.at("when"), {"glibc", "profile"}) : Condition();
  const ComparisonRule rule{table.choice("series", tree_layers()),
                            table.choice("figure", std::array{Figure::peak, Figure::early_slope}),
                            table.text("of", cells),
                            table.text("over", cells),
                            read_amount(table.at("min")),
                            when.glibc,
                            when.profile};
  const bool under_each = rule.of.ends_with("/cpu");
  if (under_each != rule.over.ends_with("/cpu"))
    table.fail("name an allocator in both 'of' and 'over', or in neither");
  if (!under_each) return note.comparisons.push_back(rule);
  for (const auto& allocator : default_allocators()) {
    ComparisonRule& each = note.comparisons.emplace_back(rule);
    each.of += "/" + allocator;
    each.over += "/" + allocator;
  }
}

CaseNote read_note(const StrictTable& table, const std::string& id) {
  return {.id = id,
          .rank = table.optional_value<std::int64_t>("rank", "a whole number"),
          .title = table.text("title"),
          .source = table.text("source"),
          .question = table.text("question"),
          .answer = table.text("answer"),
          .cause = table.optional_choice<Cause>("cause"),
          .why = table.optional_text("why"),
          .fidelity = table.choice("fidelity", every<Fidelity>()),
          .port = table.text("port"),
          .scales = read_scales(table)};
}

// A bug is PyTorch's own, and fixed, where the version alone decides whether it shows.
std::string version_with_fix(const Symptom& symptom) {
  const auto by_version = [](const Condition& where) {
    return where == Condition{.libtorch = where.libtorch};
  };
  if (symptom.shows.empty() || symptom.absent.empty() || !std::ranges::all_of(symptom.shows, by_version))
    return "";
  const Condition& absent = symptom.absent.back();
  return by_version(absent) && absent.libtorch.starts_with(">=") ? absent.libtorch.substr(2) : "";
}

Case read_case(const toml::table& document, const Path& folder) {
  const StrictTable table(
      document, {"title", "rank", "source", "question", "answer", "cause", "beyond_census", "why", "keywords",
                 "fidelity", "port", "symptom", "reproducer", "python", "quick", "full", "soak", "variant",
                 "comparison"});
  Case result{.note = read_note(table, folder.filename()),
              .keywords = table.texts("keywords"),
              .beyond_census = table.optional_text("beyond_census"),
              .folder = folder};
  if (table.find("symptom") == nullptr)
    table.fail("a manifest needs a [symptom]; CHANGELOG.md says how to add one");
  const StrictTable stated(table.at("symptom"), {"saw", "nature", "cpu", "cuda", "shows", "absent"});
  const Symptom symptom = read_symptom(stated);
  result.note.saw = stated.text("saw");
  result.note.fixed_by = version_with_fix(symptom);
  const bool has_no_port = !exists(folder / "workload.cpp") && exists(folder / "repro.py");
  const Defaults usual{&table, symptom, has_no_port};
  Defaults for_python{&table, symptom, true};
  std::optional<StrictTable> python;
  if (const auto* node = table.find("python")) {
    python.emplace(*node, Strings{"step", "symptom", "quick", "full", "soak"});
    result.note.python_step = python->optional_text("step");
    result.note.python_scales = read_scales(*python);
    if (python->find("quick") != nullptr) for_python.sizes = &*python;
    if (const auto* own = python->find("symptom"))
      for_python.symptom = read_symptom(StrictTable(*own, {"nature", "cpu", "cuda", "shows", "absent"}));
  }
  if (const auto* node = table.find("reproducer")) {
    const StrictTable reproducer(*node, {"changed", "as_written"});
    result.note.reproducer_changed = reproducer.text("changed");
    for (const toml::node* row : reproducer.items("as_written"))
      result.reproducer_as_written.push_back(read_expectation(*row));
    if (result.reproducer_as_written.empty()) reproducer.fail("'as_written' needs a row");
  }
  Strings names;
  for (const toml::node* node : table.items("variant")) {
    const VariantNote& note = result.variants.emplace_back(read_variant(*node, usual, for_python)).note;
    if (has(names, note.name)) StrictTable::fail(*node, "there are two variants '" + note.name + "'");
    names.push_back(note.name);
    result.note.variants.push_back(note);
  }
  if (names.empty() || names.front() != reported_variant)
    table.fail("the first [[variant]] must be named 'reported'");
  check_twins(table, result.variants);
  std::vector<Variant> in_python = result.variants;
  std::erase_if(in_python, [](const Variant& each) { return !each.note.python; });
  if (python && in_python.empty()) table.fail("[python] needs a variant with python = true");
  if (python && python->find("symptom") != nullptr) check_twins(table, in_python);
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
  std::ranges::sort(cases, {}, [](const Case& each) { return each.note.place(); });
  return cases;
}

}  // namespace memslope
