// Serves the pytest plugin. Each line of standard input is a task with its bound, for a new child of the
// command. Each line of standard output has its reply, and says whether its memory kept the bound.
#include <iostream>

#include "cli/commands.h"
#include "os/signals.h"
#include "os/variables.h"
#include "record/codec.h"
#include "screen/fork_server.h"
#include "screen/gains.h"

namespace memslope {

namespace {

JsonObject answer_to(const JsonObject& task, ForkServer& server) try {
  const double max_slope = parse_size(text_in(task.at("max_slope")));
  if (!server.fork()) throw std::runtime_error("it has other threads or processes, so it cannot be forked");
  const Screening screening = server.run(task);
  return {{"reply", screening.reply},
          {"is_within", screening.is_whole && stays_within(screening.by_step, max_slope)}};
} catch (const InputError&) {
  return {{"reply", JsonObject()}};  // `watch` then says what is wrong with the bound.
}

}  // namespace

ExitStatus screen_command(const Strings& command) {
  if (command.empty()) throw InputError("screen needs `-- COMMAND...`");
  std::signal(SIGPIPE, [](int) {});  // The server must be ended also if pytest has gone.
  const StopSignals signals;
  ForkServer server({.command = command, .variables = inherited_variables()});
  for (std::string line; std::getline(std::cin, line); server.end_child())
    print(compact_text(answer_to(parse_json(line, "a task").as_object(), server)) + "\n");
  return ExitStatus::as_expected;
}

}  // namespace memslope
