#include "launch/launchers.h"

#include <array>
#include <charconv>

#include "base/files.h"

namespace memslope {
namespace {

std::optional<int> node_number(std::string_view text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number < 0 || number > Node::most)
    return std::nullopt;
  return number;
}

// The variables with which one launcher numbers what it starts.
struct Numbering {
  const char* index;
  const char* count;
  Node::Kind kind;
  const char* sign = "";  // The row counts only if this variable is set too.
};

// A launcher comes before those that may have started it. Slurm sets SLURM_NTASKS in a batch script too,
// which runs only once, so the step's count is used.
constexpr std::array numberings = std::to_array<Numbering>({
    {"RANK", "WORLD_SIZE", Node::Kind::rank, "TORCHELASTIC_RUN_ID"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", Node::Kind::rank},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", Node::Kind::rank},
    {"PMI_RANK", "PMI_SIZE", Node::Kind::rank},
    {"NODE_RANK", "NNODES", Node::Kind::node},
    {"NODE_RANK", "NUM_NODES", Node::Kind::node},
    {"PET_NODE_RANK", "PET_NNODES", Node::Kind::node},
    {"JOB_COMPLETION_INDEX", "NNODES", Node::Kind::node},
    {"RANK", "WORLD_SIZE", Node::Kind::rank},
});

std::optional<Node> node_in_variables(const Facts& variables) {
  const auto number = [&](const char* name) { return node_number(lookup(variables, name)); };
  for (const Numbering& row : numberings) {
    if (!number(row.index) || number(row.count) < 2 || (*row.sign != '\0' && !variables.contains(row.sign)))
      continue;
    Node node{.kind = row.kind, .index = number(row.index), .count = *number(row.count)};
    if (std::string_view(row.index) == "SLURM_PROCID" && number("SLURM_STEP_NUM_NODES") == node.count)
      node.kind = Node::Kind::node;
    return node;
  }
  // Lightning and an indexed Kubernetes job number their nodes without saying how many there are.
  for (const char* name : {"NODE_RANK", "JOB_COMPLETION_INDEX"}) {
    if (number(name) && number("NNODES") != 1 && number("NUM_NODES") != 1 && number("WORLD_SIZE") != 1)
      return Node{.index = number(name)};
  }
  return std::nullopt;
}

// Returns the options of a torchrun on this node, with dashes in their names. The variables PET_NAME give
// their defaults.
Facts torchrun_options(const Strings& command, const Facts& variables) {
  const Strings remote_starters = {"srun", "mpirun", "mpiexec", "ssh", "kubectl"};
  const Strings torchruns = {"torchrun", "torch.distributed.run", "torch.distributed.launch"};
  const Strings flags = {"standalone",        "m", "module", "no-python", "run-path", "use-env",
                         "virtual-local-rank"};
  auto word = std::ranges::find_if(command, [&](const Path& program) {
    return has(torchruns, program.filename()) || has(remote_starters, program.filename());
  });
  if (word == command.end() || !has(torchruns, Path(*word).filename())) return {};

  Facts options = {{"nnodes", "1"}};
  for (const auto& [name, value] : variables) {
    if (name.starts_with("PET_")) options[replace_all(lowercase(name.substr(4)), "_", "-")] = value;
  }
  for (++word; word != command.end() && word->starts_with('-'); ++word) {
    const std::size_t start = std::min(word->find_first_not_of('-'), word->size());
    const std::size_t equals = word->find('=');
    const std::string name = replace_all(word->substr(start, equals - start), "_", "-");
    if (equals != std::string::npos) {
      options[name] = word->substr(equals + 1);
    } else if (!has(flags, name) && word + 1 != command.end()) {
      options[name] = *++word;
    }
  }
  return options;
}

std::optional<Node> node_in_options(const Facts& options, const std::optional<Node>& by_variables) {
  const std::string nodes = lookup(options, "nnodes");  // An elastic job has MIN:MAX.
  const auto least = node_number(split(nodes, ':').front());
  const auto most = node_number(split(nodes, ':').back());
  if (!least || most < 2) return std::nullopt;
  Node node{.count = *least};
  // Only the static rendezvous heeds --node-rank, so with another one all nodes may have been given the same.
  if (has(Strings{"", "static"}, lookup(options, "rdzv-backend"))) {
    node.index = node_number(lookup(options, "node-rank")).value_or(0);
  } else if (by_variables && by_variables->count <= most) {
    node.index = by_variables->index;
  }
  return node;
}

std::string first_of(const Strings& texts) {
  const auto found = std::ranges::find_if_not(texts, &std::string::empty);
  return found != texts.end() ? *found : "";
}

// Returns the id that Slurm or Open MPI gave to this one start of several tasks, or "".
std::string id_of_launch(const Facts& variables) {
  const auto variable = [&](const char* name) { return lookup(variables, name); };
  if (variables.contains("OMPI_COMM_WORLD_RANK"))
    return first_of({variable("PMIX_NAMESPACE"), variable("OMPI_MCA_ess_base_jobid")});
  if (node_number(variable("SLURM_STEP_NUM_TASKS")) < 2 || !variables.contains("SLURM_JOB_ID")) return "";
  return join({variable("SLURM_JOB_ID"), variable("SLURM_STEP_ID"), variable("SLURM_RESTART_COUNT")}, ".");
}

}  // namespace

std::optional<Node> node_from(const Strings& command, const Facts& variables) {
  const Facts options = torchrun_options(command, variables);
  const std::optional<Node> by_variables = node_in_variables(variables);
  std::optional<Node> node = node_in_options(options, by_variables);
  // A torchrun of one node outweighs a variable that gives only a number.
  if (!node && by_variables && (by_variables->count > 0 || options.empty())) node = by_variables;
  if (!node) return std::nullopt;

  const std::string endpoint = lookup(options, "rdzv-endpoint");
  const std::size_t colon = endpoint.rfind(':');
  const std::string address =
      first_of({endpoint.substr(0, colon), lookup(options, "master-addr"), lookup(variables, "MASTER_ADDR")});
  const std::string port = first_of({colon != std::string::npos ? endpoint.substr(colon + 1) : "",
                                     lookup(options, "master-port"), lookup(variables, "MASTER_PORT")});
  const std::string run_id = first_of({lookup(options, "rdzv-id"), lookup(variables, "TORCHELASTIC_RUN_ID")});
  const std::string launch = id_of_launch(variables);
  node->has_unique_job = !launch.empty();
  node->job = digest(node->has_unique_job ? launch : run_id + " " + port);
  const auto script = std::ranges::find_if(command, [](const auto& word) { return word.ends_with(".py"); });
  // It is too short to give the address away.
  node->master =
      digest(address + " " + (script != command.end() ? Path(*script).filename().string() : "")).substr(0, 3);
  return node;
}

}  // namespace memslope
