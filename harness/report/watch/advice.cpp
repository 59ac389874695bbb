#include <fmt/format.h>

#include <ranges>

#include "record/allocators.h"
#include "report/prose.h"

namespace memslope {
namespace {

std::string line_for(const Allocator& allocator, const std::string& command) {
  if (!allocator.glibc_folder.empty()) {
    return shell_line(
               {allocator.glibc_folder / "ld-linux-x86-64.so.2", "--library-path", allocator.glibc_folder}) +
           " " + command;
  }
  if (allocator.library.empty()) return command;
  if (!has(allocator.library.string(), ' '))
    return "LD_PRELOAD=" + shell_line({allocator.library}) + " " + command;
  // LD_PRELOAD would split the path at its space.
  return fmt::format("LD_LIBRARY_PATH={}\"${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}\" LD_PRELOAD={} {}",
                     shell_line({allocator.library.parent_path()}),
                     shell_line({allocator.library.filename()}), command);
}

}  // namespace

std::string words_for(const Cure& cure) {
  const std::string what = cure.allocator.empty() ? cure.summary : "preload " + cure.allocator;
  if (!cure.peak) return what + " (not measured)";
  return fmt::format("{} (peak {} instead of {})", what, format_amount(*cure.peak),
                     format_amount(cure.faulty_peak));
}

Lead lead_to(const Resemblance& resemblance) {
  Lead lead{resemblance.note.id, resemblance.note.title, resemblance.layer, {}, resemblance.note.cause};
  for (const Cure& cure : resemblance.cures) lead.remedies.push_back(words_for(cure));
  return lead;
}

Strings advice_on(const std::vector<Candidate>& ranked, const std::string& command) {
  if (ranked.size() < 2) return {};
  const Candidate& best = ranked.front();
  const Candidate& worst = ranked.back();
  constexpr double worthwhile = 1.1;
  std::string remark =
      worst.peak < worthwhile * best.peak ? ". So small a difference may not be worth a change" : "";
  if (worst.grows && !best.grows) remark = ", which was still growing";
  // A replay may not have the library that the run was given.
  std::error_code ignored;
  const bool is_at_hand =
      has(std::views::transform(known_allocators, &KnownAllocator::name), best.allocator) ||
      std::filesystem::is_regular_file(best.allocator, ignored);
  const Allocator allocator =
      is_at_hand ? find_allocator(best.allocator) : Allocator{best.allocator, best.allocator};
  return {fmt::format("{} did best, with a peak of {} against {} under {}{}. To use it outside memslope:",
                      best.allocator, format_amount(best.peak), format_amount(worst.peak), worst.allocator,
                      remark),
          line_for(allocator, command)};
}

}  // namespace memslope
