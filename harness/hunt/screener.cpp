#include "hunt/screener.h"

#include "hunt/lost_sites.h"
#include "os/signals.h"
#include "record/codec.h"
#include "record/hunt.h"
#include "report/words.h"
#include "screen/gains.h"

namespace memslope {

void fields(Screened& value, auto& field) {
  field.required("pair", value.pair);
  field("error", value.error);
  field("mishap", value.mishap);
  field("raises", value.raises);
  field("gains", value.gains);
  field("call_seconds", value.call_seconds);
  field("script", value.script);
  field("sites", value.sites);
  field("own_fault", value.is_own_fault);
}

namespace {

constexpr int most_pairs_in_a_child = 200;
// Nothing smaller can be lost. glibc's blocks for one request vary by as much, but not at every call.
constexpr double least_bytes_a_call = 4;

std::string text_or_empty(const JsonObject& reply, const char* name) {
  return reply.contains(name) ? text_in(reply.at(name)) : "";
}

Amounts gains_a_call(const Screening& screening) {
  if (!screening.reply.contains("calls")) return {};
  Amounts gains = steady_gains(screening.by_step);
  for (auto& [layer, gain] : gains) gain /= number_in<double>(screening.reply.at("calls"));
  std::erase_if(gains, [](const auto& entry) {
    return traits_of(entry.first).unit == Unit::bytes && entry.second < least_bytes_a_call;
  });
  return gains;
}

// Few samples may miss a small leak, or be outweighed by an object that each call replaces. Returns the calls
// that a round needs for enough of them, or zero if it had about as many.
int calls_to_sample(const Amounts& gains, const JsonObject& reply) {
  constexpr double bytes_a_round = 65536;
  constexpr double most_seconds_a_round = 0.25;
  if (!gains.contains(Layer::heap)) return 0;
  const double calls = std::min(bytes_a_round / gains.at(Layer::heap),
                                most_seconds_a_round / number_in<double>(reply.at("call_seconds")));
  return calls > 2 * number_in<double>(reply.at("calls")) ? static_cast<int>(calls) : 0;
}

}  // namespace

std::string to_json_text(const Screened& screened) { return compact_text(encode(screened, Digits::six)); }

Screened parse_screened(std::string_view line) {
  Screened screened;
  decode(parse_json(line, "a screened pair"), screened);
  return screened;
}

Screener::Screener(const Plan& python, Symbols& symbols) : plan_(python), symbols_(symbols) {
  plan_.command.insert(plan_.command.end(), {"-m", "memslope._hunt.worker"});
  server_.emplace(plan_);
}

Screening Screener::run(const Pair& pair, const std::string& script, Effort effort) {
  return server_->run({{"script", script},
                       {"function", way_in(pair.id)},
                       {"rounds", effort.rounds},
                       {"most_calls", effort.most_calls},
                       {"seconds", effort.seconds}});
}

// The pairs of one way share a child, since a way's first call is slow. An example may change any setting.
Screening Screener::run_briefly(const Pair& pair) {
  const std::string way = pair.is_example ? "" : way_in(pair.id);
  const bool is_alone = std::exchange(shared_by_, way) != way || way.empty() || !server_->has_child() ||
                        pairs_in_child_ == most_pairs_in_a_child;
  if (is_alone) server_->fork();
  pairs_in_child_ = is_alone ? 1 : pairs_in_child_ + 1;
  Screening screening = run(pair, pair.script, {.rounds = 4, .most_calls = 6, .seconds = 0.005});
  // An earlier pair may have been at fault.
  return is_alone || server_->has_child() ? screening : run_briefly(pair);
}

std::optional<Screened> Screener::screen(const Pair& pair) {
  Screened screened{pair.id};
  try {
    if (!server_) server_.emplace(plan_);
    Screening screening = run_briefly(pair);
    if (!gains_a_call(screening).empty() || (pair.is_known && screening.reply.contains("calls"))) {
      screened.call_seconds = number_in<double>(screening.reply.at("call_seconds"));
      shared_by_.clear();
      server_->fork(true);
      screening =
          run(pair, text_in(screening.reply.at("script")), {.rounds = 8, .most_calls = 48, .seconds = 0.04});
      screened.gains = gains_a_call(screening);
    }
    if (screening.ending.kind != Ending::Kind::running) screened.mishap = words_for(screening.ending);
    screened.error = text_or_empty(screening.reply, "error");
    screened.raises = text_or_empty(screening.reply, "raises");
    if (!screened.gains.empty()) {
      screened.script = text_in(screening.reply.at("script"));
      if (const int calls = calls_to_sample(screened.gains, screening.reply)) {
        server_->fork(true);
        Screening longer = run(pair, screened.script, {.rounds = 8, .most_calls = calls, .seconds = 60});
        if (longer.reply.contains("calls")) screening = std::move(longer);
      }
      const LostSites lost = lost_sites(screening.sites, screening.frames, symbols_);
      screened.sites = lost.functions;
      screened.is_own_fault = pair.registers || (pair.is_example && lost.share_elsewhere > 0.5);
    }
  } catch (const std::exception&) {
    if (!server_) throw;
    server_.reset();
    screened.mishap = "ended the process that it was forked from";
  }
  return StopSignals::received() ? std::nullopt : std::optional(screened);
}

}  // namespace memslope
