#include <fmt/format.h>

#include <iostream>
#include <mutex>

#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/results_folder.h"
#include "hunt/in_parallel.h"
#include "hunt/journal.h"
#include "hunt/repro.h"
#include "mask/mask.h"
#include "os/cgroup.h"
#include "record/json.h"
#include "report/words.h"

namespace memslope {
namespace {

// Pairs are dealt to shards and to jobs in batches, since those of one way share a process.
constexpr std::size_t batch_size = 100;
constexpr double usual_pair_seconds = 0.02;
constexpr double longest_call_seconds = 20;

// Keeps the pairs of the shard.
void take_shard(Catalogue& catalogue, Part& part) {
  std::string ids;
  std::size_t place = 0;
  std::erase_if(catalogue.pairs, [&](const Pair& pair) {
    ids += pair.id;
    return std::cmp_not_equal(place++ / batch_size % part.shards + 1, part.shard);
  });
  if (part.shard > 1) catalogue.unwritten.clear();
  part.matrix = digest(ids);
  part.cells = catalogue.pairs.size();
}

void screen_pairs(std::vector<Pair> pairs, Plan python, int jobs, Journal& journal) {
  std::erase_if(pairs, [&](const Pair& pair) { return journal.pairs().contains(pair.id); });
  python.timeout = longest_call_seconds;
  const std::size_t size = std::clamp<std::size_t>(pairs.size() / jobs / 4, 1, batch_size);
  Progress progress(pairs.size(), usual_pair_seconds * static_cast<double>(pairs.size()), jobs);
  Symbols symbols;
  std::mutex mutex;
  in_parallel((pairs.size() + size - 1) / size, jobs, [&](const auto& next) {
    Screener screener(python, symbols);
    while (const auto batch = next()) {
      std::vector<Screened> done;
      for (std::size_t index = *batch * size; index < std::min(pairs.size(), (*batch + 1) * size); ++index) {
        const auto screened = screener.screen(pairs[index]);
        if (!screened) break;
        done.push_back(*screened);
      }
      const std::scoped_lock lock(mutex);
      journal.add(done);
      if (!done.empty())
        progress.finished(done.back().pair, usual_pair_seconds * static_cast<double>(done.size()),
                          done.size());
    }
  });
}

// The file `finished` tells a run that ended by itself, and says what it ran.
std::optional<Result> watched(const Suspect& suspect, const Target& target, const Path& folder,
                              bool resumes) {
  const Path out = folder / "suspects" / suspect.id / Record().add_environment(target.environment);
  const std::string mark = digest(fmt::format("{}{}", suspect.script, target.python.timeout));
  if (resumes && try_read(out / "finished") == mark) return read_record(out).cells.at(0);
  remove_all(out);
  auto cell = watch_repro(suspect, target, out);
  if (cell) write_atomically(out / "finished", mark);
  return cell;
}

// Runs the script of each suspect of that kind, and keeps the leaks' cells. An unsettled one gets its
// verdict.
void watch_suspects(Suspect::Kind kind, const Target& target, const Path& folder, bool resumes,
                    Record& record) {
  constexpr double usual_seconds = 15;
  Hunt& hunt = record.hunts.front();
  std::vector<Suspect*> due;
  for (Suspect& suspect : hunt.suspects) {
    if (suspect.kind == kind && can_confirm(suspect, target.python.timeout)) due.push_back(&suspect);
  }
  Progress progress(due.size(), usual_seconds * static_cast<double>(due.size()), hunt.jobs);
  std::mutex mutex;
  in_parallel(due.size(), hunt.jobs, [&](const auto& next) {
    while (const auto index = next()) {
      Suspect& suspect = *due[*index];
      auto cell = watched(suspect, target, folder, resumes);
      if (!cell) return;
      const std::scoped_lock lock(mutex);
      if (kind == Suspect::Kind::unsettled) {
        suspect.kind = kind_by(suspect, cell->observed);
        suspect.calls = cell->observed.length;
      }
      progress.finished(suspect.id + (kind == Suspect::Kind::leak ? " on " + torch_of(target.environment)
                                                                  : ": " + words_for(suspect.kind)),
                        usual_seconds);
      if (suspect.kind != Suspect::Kind::leak) continue;
      cell->id = suspect.cell_id();
      cell->environment = record.add_environment(target.environment);
      record.cells.push_back(*cell);
    }
  });
}

Record known_hunt(const Path& chosen) {
  const Path published = installation() / "share/memslope/hunted.json";
  if (chosen.empty()) return exists(published) ? read_record_without_id(published) : Record();
  Record known = read_record_without_id(chosen);
  if (known.hunts.empty()) throw InputError("--known " + chosen.string() + " is not the record of a hunt");
  return known;
}

// Only a new leak fails.
void judge_cells(Record& record, const Hunt& hunt) {
  std::ranges::stable_sort(record.cells, {}, &Result::id);
  for (Result& cell : record.cells) {
    const Suspect& leak = *std::ranges::find(hunt.suspects, cell.id, &Suspect::cell_id);
    cell.judged.checks.clear();
    cell.prose.checks.clear();
    cell.judged.status = leak.is_new && cell.environment == hunt.environment ? Status::fail : Status::pass;
  }
}

void save_scripts(const Hunt& hunt, const Path& folder) {
  for (const Suspect& suspect : hunt.suspects) {
    const Path file = suspect.kind == Suspect::Kind::leak ? folder / suspect.id / "repro.py"
                                                          : folder / "suspects" / suspect.id / "script.py";
    create_directories(file.parent_path());
    write_atomically(file, suspect.script);
  }
}

}  // namespace

ExitStatus hunt_command(const HuntOptions& options) {
  const double began = now();
  Record record{.started = utc_now(), .parts = {parse_shard(options.shard)}};
  if (options.resume && options.out.empty())
    throw InputError("--resume needs the --out of the hunt to resume");
  const Record known = known_hunt(options.known);
  const int jobs = options.jobs > 0 ? options.jobs : usual_jobs();
  const ScratchFolder scratch;
  std::vector<Target> targets = {find_target("", options.device, scratch)};
  for (const std::string& python : options.other_pythons) {
    Target other = find_target(python, options.device, scratch);
    if (std::ranges::count(targets, other.environment, &Target::environment) == 0) targets.push_back(other);
  }
  for (Target& target : targets) {
    target.python.timeout = options.timeout;
    target.python.max_memory = std::max(memory_limit() / 2 / jobs, 2 * gibibyte);
  }
  const Target& target = targets.front();
  std::optional<ResultsFolder> folder;
  if (!options.dry_run && !options.out.empty()) folder.emplace(options.out);

  std::cerr << "Listing the subjects of PyTorch " << torch_of(target.environment) << ".\n";
  Catalogue catalogue = load_catalogue(target.python, options.device, options.words);
  if (catalogue.pairs.empty() && !catalogue.problems.empty())
    throw std::runtime_error(join(catalogue.problems, "\n"));
  if (catalogue.pairs.empty())
    throw InputError("those ways call none of those subjects; --dry-run lists all the pairs");
  Part& part = record.parts.front();
  take_shard(catalogue, part);
  if (options.dry_run) {
    for (const Pair& pair : catalogue.pairs) print(pair.id + "\n");
    return ExitStatus::as_expected;
  }

  if (!folder) folder.emplace(options.out);
  Facts setting = target.environment;
  setting.insert({{"pairs", part.matrix}, {"shard", options.shard}});
  Journal journal(folder->path(), setting, options.resume);
  if (!journal.pairs().empty()) std::cerr << "Keeping " << journal.pairs().size() << " finished pairs.\n";
  mark_known(catalogue, known);
  const StopSignals signals;
  screen_pairs(catalogue.pairs, target.python, jobs, journal);
  Hunt& hunt = record.hunts.emplace_back(tally_of(catalogue, journal.pairs()));
  hunt.environment = record.add_environment(target.environment);
  hunt.words = options.words;
  hunt.jobs = jobs;
  hunt.shard = part.shard;
  hunt.suspects = suspects_in(catalogue, journal.pairs(), known);
  watch_suspects(Suspect::Kind::unsettled, target, folder->path(), options.resume, record);
  hunt.seconds = options.resume ? 0 : now() - began;
  for (const Target& other : std::span(targets).subspan(1))
    watch_suspects(Suspect::Kind::leak, other, folder->path(), options.resume, record);
  if (StopSignals::received()) {
    std::cerr << "Interrupted. To go on, add: " << shell_line({"--resume", "--out", folder->path()}) << "\n";
    return ExitStatus::no_answer;
  }

  part.finished = part.cells;
  compare_with_known(hunt, target.environment, journal.pairs(), known);
  judge_cells(record, hunt);
  save_scripts(hunt, folder->path());
  folder->save_with_reports(record);
  print(render(as_saved(masked(record)), Format::text));
  std::cerr << "Results are in " << folder->path().string() << "\n";
  return exit_status_of(record);
}

}  // namespace memslope
