#include "launch/launchers.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/names.h"

namespace memslope {
namespace {

std::optional<Node> launched(const std::string& command, const Facts& variables = {}) {
  const auto words = split(command, ' ');
  return node_from({words.begin(), words.end()}, variables);
}

std::string position_of(const std::string& command, const Facts& variables = {}) {
  const auto node = launched(command, variables);
  if (!node) return "alone";
  return fmt::format("{} {} of {}", name_of(node->kind), node->index ? std::to_string(*node->index) : "?",
                     node->count);
}

const Facts srun = {{"SLURM_JOB_ID", "7"},
                    {"SLURM_STEP_ID", "0"},
                    {"SLURM_PROCID", "2"},
                    {"SLURM_STEP_NUM_TASKS", "4"},
                    {"SLURM_STEP_NUM_NODES", "4"}};

Facts with_variables(Facts variables, const Facts& others) {
  variables.insert(others.begin(), others.end());
  return variables;
}

TEST(Launchers, ReadTorchrunsOptions) {
  EXPECT_EQ(position_of("torchrun --nnodes 4 --node-rank 3 train.py"), "node 3 of 4");
  EXPECT_EQ(position_of("uv run /env/bin/torchrun --node_rank=1 --no-python --nnodes=2 sh"), "node 1 of 2");
  EXPECT_EQ(position_of("python -m torch.distributed.run --nnodes 2 -m train"), "node 0 of 2");
  EXPECT_EQ(position_of("torchrun train.py", {{"PET_NNODES", "8"}, {"PET_NODE_RANK", "5"}}), "node 5 of 8");
  EXPECT_EQ(position_of("torchrun --nnodes 2:8 --rdzv-backend c10d --node-rank 0 train.py"), "node ? of 2");
  EXPECT_EQ(position_of("torchrun --nnodes 4 --rdzv_backend=c10d --node-rank 0 train.py", srun),
            "node 2 of 4");
  EXPECT_EQ(position_of("torchrun --nnodes 4 --rdzv-backend c10d train.py", {{"JOB_COMPLETION_INDEX", "1"}}),
            "node 1 of 4");
}

TEST(Launchers, ReadVariables) {
  EXPECT_EQ(position_of("python", srun), "node 2 of 4");
  EXPECT_EQ(position_of("python", with_variables({{"SLURM_STEP_NUM_NODES", "2"}}, srun)), "rank 2 of 4");
  EXPECT_EQ(position_of("python", {{"PMI_RANK", "1"}, {"PMI_SIZE", "3"}}), "rank 1 of 3");
  EXPECT_EQ(position_of("sh", {{"NODE_RANK", "1"}, {"NNODES", "3"}}), "node 1 of 3");
  EXPECT_EQ(position_of("python", {{"JOB_COMPLETION_INDEX", "6"}}), "node 6 of 0");
}

TEST(Launchers, TheInnermostCounts) {
  const Facts rank = with_variables({{"RANK", "9"}, {"WORLD_SIZE", "32"}}, srun);
  EXPECT_EQ(position_of("python", with_variables({{"TORCHELASTIC_RUN_ID", "none"}}, rank)), "rank 9 of 32");
  // A batch script may export one RANK to all of its tasks.
  EXPECT_EQ(position_of("python", rank), "node 2 of 4");
  EXPECT_EQ(position_of("python",
                        with_variables({{"OMPI_COMM_WORLD_RANK", "5"}, {"OMPI_COMM_WORLD_SIZE", "8"}}, srun)),
            "rank 5 of 8");
}

TEST(Launchers, LeaveAJobOfOneNodeAlone) {
  for (const char* command :
       {"python train.py --nnodes 2", "torchrun --standalone train.py --nnodes 2",
        "torchrun --nnodes 1:1 train.py", "srun torchrun --nnodes 2 train.py", "torchrun --nnodes",
        "torchrun --nnodes -2 --", "torchrun --nnodes 99999999999 train.py"})
    EXPECT_EQ(position_of(command), "alone") << command;
  EXPECT_EQ(position_of("python", {{"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "4"}}), "alone");
  EXPECT_EQ(position_of("python", {{"RANK", "0"}, {"WORLD_SIZE", "1"}, {"NODE_RANK", "0"}}), "alone");
  EXPECT_EQ(position_of("python", {{"RANK", "../x"}, {"WORLD_SIZE", "2"}}), "alone");
  EXPECT_EQ(position_of("torchrun train.py", {{"NODE_RANK", "0"}}), "alone");
}

TEST(Launchers, TellJobsApart) {
  const std::string torchrun = "torchrun --nnodes 2 ";
  EXPECT_EQ(launched(torchrun + "--node-rank 0 a.py")->job, launched(torchrun + "--node-rank 1 a.py")->job);
  EXPECT_NE(launched(torchrun + "--rdzv-id a a.py")->job, launched(torchrun + "--rdzv-id b a.py")->job);
  EXPECT_NE(launched(torchrun + "--rdzv-endpoint h:1 a.py")->job,
            launched(torchrun + "--rdzv-endpoint h:2 a.py")->job);
  EXPECT_NE(launched(torchrun + "--master-addr h a.py")->master,
            launched(torchrun + "--master-addr i a.py")->master);
  EXPECT_NE(launched("python", srun)->job,
            launched("python", with_variables({{"SLURM_STEP_ID", "1"}}, srun))->job);
}

}  // namespace
}  // namespace memslope
