#include "suite/judge.h"

#include "suite/checks.h"

namespace memslope {
namespace {

Status status_of(Verdict verdict) {
  switch (verdict) {
    using enum Verdict;
    case leak:
    case bounded_rise:
    case false_alarm:
    case reproduces:
    case planted_fault_caught:
    case no_cure:
    case does_not_reproduce:
    case not_reproduced:
    case remedy_holds:
    case as_expected:
      return Status::pass;
    case no_longer_reproduces:
    case unexpected:
    case not_measured:
      return Status::fail;
    case not_judged:
    case skipped:
      break;
  }
  return Status::skip;
}

bool is_lacking(Obstacle::Kind kind) {
  using enum Obstacle::Kind;
  return has(std::array{unavailable, allocator_not_installed, glibc_not_set_up, stand_in_is_no_gpu}, kind);
}

// A variant's own rows, taken together.
struct Rows {
  Expectations rows;
  CheckedRow checked;
  bool essential_skipped = false;

  Rows(const Variant& variant, const Setting& setting, const Observation& observed)
      : rows(applying(variant.expectations, setting)) {
    for (const Expectation& row : rows) {
      const CheckedRow each = check_row(row, observed, setting.rehearsed);
      checked.checks.insert(checked.checks.end(), each.checks.begin(), each.checks.end());
      checked.broken = checked.broken || each.broken;
      checked.growth_gone = checked.growth_gone || each.growth_gone;
      if (each.has_status(Status::skip) && (row.asserts_growth() || !row.needs_gpu.empty()))
        essential_skipped = true;
    }
  }

  [[nodiscard]] std::optional<Verdict> objection() const {
    if (checked.broken) return Verdict::unexpected;
    if (checked.has_status(Status::fail)) return Verdict::not_measured;
    return essential_skipped ? std::optional(Verdict::skipped) : std::nullopt;
  }
};

Verdict verdict_where_it_shows(const Variant& variant, bool has_stopped) {
  if (variant.note.planted) return Verdict::planted_fault_caught;
  if (variant.note.role == Role::remedy) return Verdict::no_cure;
  if (variant.note.role == Role::control) return Verdict::as_expected;
  if (!variant.symptom->nature) return Verdict::reproduces;
  switch (*variant.symptom->nature) {
    case Nature::leak:
      return Verdict::leak;
    case Nature::bounded:
      return has_stopped ? Verdict::bounded_rise : Verdict::reproduces;
    case Nature::false_alarm:
      break;
  }
  return has_stopped ? Verdict::false_alarm : Verdict::reproduces;
}

Verdict verdict_where_it_is_absent(const Variant& variant, Device device) {
  if (!variant.is_faulty())
    return variant.note.role == Role::remedy ? Verdict::remedy_holds : Verdict::as_expected;
  const auto on_device = [&](const Condition& where) { return where.device.value_or(device) == device; };
  const bool absent_everywhere = std::ranges::none_of(variant.symptom->shows, on_device) &&
                                 std::ranges::any_of(variant.symptom->absent, [&](Condition where) {
                                   const bool covers_device = on_device(where);
                                   where.device.reset();
                                   return covers_device && where == Condition();
                                 });
  return absent_everywhere ? Verdict::not_reproduced : Verdict::does_not_reproduce;
}

// Adds the symptom's checks, whose status says whether it is as the manifest knows it.
Verdict judge_symptom(const Variant& variant, const Setting& setting, const Observation& observed,
                      Judgement& judged) {
  const Presence known = variant.symptom->presence_in(setting);
  const Expectation bound = applying(variant.symptom->bounds, setting).at(0);
  // What the stand-in cannot show, it must not show in a twin either.
  CheckedRow symptom = check_row(bound, observed, setting.rehearsed && known != Presence::absent);
  if (symptom.broken || !symptom.undecided) judged.shows_symptom = symptom.holds();

  for (Check& check : symptom.checks) {
    check.symptom = known;
    if (known == Presence::unknown && !check.gap) check.status = Status::skip;
    if (known == Presence::absent && judged.shows_symptom)
      check.status = symptom.holds() ? Status::fail : Status::pass;
    judged.checks.push_back(check);
  }
  if (symptom.checks.front().gap)
    return symptom.has_status(Status::skip) ? Verdict::skipped : Verdict::not_measured;
  if (known == Presence::unknown) return Verdict::not_judged;
  if (!judged.shows_symptom) return Verdict::not_measured;
  if (known == Presence::absent)
    return symptom.holds() ? Verdict::unexpected : verdict_where_it_is_absent(variant, setting.device);
  // Whatever the manifest says of its nature, only a run that has stopped rising is called bounded or
  // harmless.
  const bool has_stopped = judged.trend != Trend::growing && has(std::array{Trend::flat, Trend::levels_off},
                                                                 observed.find(bound.series)->trend);
  if (symptom.holds()) return verdict_where_it_shows(variant, has_stopped);
  return variant.is_faulty() && symptom.growth_gone ? Verdict::no_longer_reproduces : Verdict::unexpected;
}

// In a variant that only its rows judge, any row that asserts growth stands for a symptom.
Verdict verdict_by_rows(const Variant& variant, const Setting& setting, const Rows& own) {
  const Role role = variant.note.role;
  if (own.checked.growth_gone && role == Role::fault) return Verdict::no_longer_reproduces;
  if (const auto objection = own.objection()) return *objection;
  if (!own.checked.has_status(Status::pass)) return Verdict::skipped;
  if (role == Role::guard) return Verdict::not_reproduced;
  if (role == Role::remedy) return Verdict::remedy_holds;
  const bool grows_somewhere = std::ranges::any_of(variant.expectations, [&](const auto& device) {
    return !growth_asserted_by(variant, device.first).empty();
  });
  if (role == Role::control || !grows_somewhere) return Verdict::as_expected;
  // Under an allocator that the manifest says little of, no row may bound what grows elsewhere.
  const auto growing = growth_asserted_by(variant, setting.device);
  if (std::ranges::none_of(own.rows, [&](const Expectation& row) { return has(growing, row.series); }))
    return Verdict::not_judged;
  return std::ranges::any_of(own.rows, &Expectation::asserts_growth) ? Verdict::reproduces
                                                                     : Verdict::does_not_reproduce;
}

}  // namespace

Judgement judge(const Variant& variant, const Setting& setting, const Observation& observed) {
  Judgement judged = judge_growth(observed);
  if (observed.obstacle && is_lacking(observed.obstacle->kind))
    return {.status = Status::skip, .verdict = Verdict::skipped};
  const Rows own(variant, setting, observed);
  if (observed.obstacle || !observed.ending.is_clean() || (own.rows.empty() && !variant.symptom)) {
    judged.verdict = Verdict::not_measured;
    return judged;
  }

  Verdict verdict = variant.symptom ? judge_symptom(variant, setting, observed, judged)
                                    : verdict_by_rows(variant, setting, own);
  if (const auto objection = own.objection(); objection && status_of(verdict) != Status::fail)
    verdict = *objection;
  judged.checks.insert(judged.checks.end(), own.checked.checks.begin(), own.checked.checks.end());
  judged.verdict = verdict;
  judged.status = status_of(verdict);
  // Nobody is to take a skipped cell's figures for a result.
  if (verdict == Verdict::skipped)
    return {.status = Status::skip, .verdict = verdict, .checks = judged.checks};
  return judged;
}

}  // namespace memslope
