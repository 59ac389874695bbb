// How `memslope run` treats a GPU and its stand-in, with scripts in place of libtorch.
#include <gmock/gmock.h>

#include "collect/identity.h"
#include "launch/plan.h"
#include "record/json.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::_;
using testing::AllOf;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::Not;

class CudaRun : public testing::Test {
 protected:
  void SetUp() override {
    add_case("good", "{ series = 'device_tensors', trend = 'flat' }");
    sandbox.add_describe(R"(
      echo "[$CUDA_VISIBLE_DEVICES]" >>described
      if [[ ${CUDA_VISIBLE_DEVICES-0} == "" ]]; then printf 'gpu=none\nno_cuda=no GPU is visible\n'; exit; fi
      if [[ $LD_PRELOAD == *stand-in* ]]; then echo gpu=stand-in; else echo "gpu=card ${CUDA_VISIBLE_DEVICES-0}"; fi
      echo "gpu_uuid=$PWD ${CUDA_VISIBLE_DEVICES-0}"
      echo gpu_free=1000000000)");
    create_directories(sandbox.path() / "a copy/tests");
    copy_file(test_program("libstand_in_c10.so"), stand_in);  // any library will do
  }

  void add_case(const std::string& id, const std::string& cuda_rows) {
    sandbox.add_case(id, R"(echo "[${CUDA_VISIBLE_DEVICES-all}]" >>seen; exec "$planted" device)",
                     "{ series = 'heap', trend = 'flat' }", cuda_rows);
  }

  [[nodiscard]] Outcome run(const std::string& variables, const std::string& options) const {
    return sandbox.shell("env -u MEMSLOPE_REQUIRE_CUDA -u MEMSLOPE_STAND_IN -u CUDA_VISIBLE_DEVICES " +
                         variables + " \"$memslope\" run --allocator glibc --jobs 1 " + options);
  }

  [[nodiscard]] Record record() const { return read_record(sandbox.path() / "out"); }

  [[nodiscard]] Strings gpus() const {
    const Record saved = record();
    Strings names;
    for (const Result& cell : saved.cells) names.push_back(saved.environment_of(cell).at("gpu"));
    return names;
  }

  Sandbox sandbox;
  Path stand_in = sandbox.path() / "a copy/tests" / stand_in_file;
};

TEST_F(CudaRun, CpuCellsNeverSeeTheGpu) {
  EXPECT_EQ(run("CUDA_VISIBLE_DEVICES=3", "--device cpu").status, 0);
  EXPECT_EQ(try_read(sandbox.path() / "described"), "[]\n");
  EXPECT_THAT(run("CUDA_VISIBLE_DEVICES=3", "--out out"), FieldsAre(0, Not(HasSubstr("set-up")), _));
  EXPECT_EQ(try_read(sandbox.path() / "seen"), "[]\n[]\n[3]\n");
  EXPECT_EQ(gpus(), (Strings{"none", "card 3"}));
}

TEST_F(CudaRun, ChosenVariablesReachTheDescriptionAndTheRecord) {
  EXPECT_EQ(
      run("CUDA_DEVICE_ORDER=PCI_BUS_ID", "--device cuda --env CUDA_VISIBLE_DEVICES=1 --out out").status, 0);
  EXPECT_EQ(gpus(), Strings{"card 1"});
  EXPECT_EQ(lookup(record().cells.at(0).observed.variables, "CUDA_DEVICE_ORDER"), "PCI_BUS_ID");
}

TEST_F(CudaRun, AVariableThatReachesNoCellIsNamed) {
  const std::string variables = "PYTORCH_CUDA_ALLOC_CONF=a TORCH_CUDNN_V8_API_DISABLED=1 CUDA_HOME=/cuda";
  EXPECT_THAT(run(variables, "--env PYTORCH_CUDA_ALLOC_CONF=a").errors,
              AllOf(HasSubstr("TORCH_CUDNN_V8_API_DISABLED"), Not(HasSubstr("ALLOC_CONF")),
                    Not(HasSubstr("CUDA_HOME"))));
}

TEST_F(CudaRun, ARehearsalIsLabelledAndNotTimed) {
  EXPECT_THAT(run("MEMSLOPE_STAND_IN=1", "--out out"),
              FieldsAre(0, AllOf(HasSubstr("A rehearsal"), HasSubstr("reported on cuda, stand-in")), _));
  EXPECT_EQ(gpus(), (Strings{"none", "stand-in"}));
  EXPECT_FALSE(record().cells.at(1).observed.timing);
}

TEST_F(CudaRun, ARehearsalIsNotTheGpuThatIsRequired) {
  EXPECT_EQ(run("MEMSLOPE_REQUIRE_CUDA=1", "--device cuda").status, 0);
  EXPECT_THAT(run("MEMSLOPE_REQUIRE_CUDA=1 MEMSLOPE_STAND_IN=1", "--device cuda"),
              FieldsAre(1, HasSubstr("the stand-in is no GPU"), _));
}

TEST_F(CudaRun, ARehearsalSkipsOnlyWhatTheStandInCannotShow) {
  add_case("excused",
           "{ series = 'heap', slope.min = 5, needs_gpu = 'plans' }, { series = 'device_tensors', trend = "
           "'flat' }");
  EXPECT_THAT(run("MEMSLOPE_STAND_IN=1", "--device cuda"), FieldsAre(0, HasSubstr("cannot show plans"), _));
  EXPECT_THAT(run("MEMSLOPE_STAND_IN=1", "--device cuda --allocator glibc-2.39"),
              FieldsAre(1, HasSubstr("may not skip this cell: glibc-2.39 is not set up"), _));
  remove(stand_in);
  EXPECT_THAT(run("MEMSLOPE_STAND_IN=1", "--device cuda"),
              FieldsAre(1, HasSubstr("the stand-in is not installed"), _));
}

TEST_F(CudaRun, ARehearsedShardDoesNotCompleteAGpusRun) {
  EXPECT_EQ(run("", "--device cuda --repeat 2 --shard 1/2 --out one").status, 0);
  EXPECT_EQ(run("MEMSLOPE_STAND_IN=1", "--device cuda --repeat 2 --shard 2/2 --out two").status, 0);
  EXPECT_THAT(sandbox.memslope({"merge", "one", "two", "--out", "out"}),
              FieldsAre(3, HasSubstr("Missing shards: 2/2"), _));
}

TEST_F(CudaRun, RunsWaitForEachOtherOnlyOnTheSameGpu) {
  // Each cell notes whether the other is under way beside it.
  sandbox.add_case("meets", R"(mkdir "inside-$$"; for _ in {1..60}; do
      [[ $(echo inside-*) != *" "* ]] || touch met; [[ ! -e met ]] || break; sleep 0.05; done
      rmdir "inside-$$"; exec "$planted" device)",
                   "", "{ series = 'device_tensors', trend = 'flat' }");
  const auto meet_on = [&](const std::string& second) {
    const std::string command =
        " env -u MEMSLOPE_STAND_IN \"$memslope\" run meets --device cuda --allocator glibc --out ";
    EXPECT_EQ(sandbox
                  .shell("CUDA_VISIBLE_DEVICES=0" + command + "one & CUDA_VISIBLE_DEVICES=" + second +
                         command + "two && wait $!")
                  .status,
              0);
    return exists(sandbox.path() / "met");
  };
  EXPECT_FALSE(meet_on("0"));
  EXPECT_TRUE(meet_on("1"));
}

TEST_F(CudaRun, AWatchedProgramOnTheStandInIsLabelled) {
  const Outcome watched = sandbox.shell(
      R"(cp "a copy"/tests/*.so . && "$memslope" watch --env LD_PRELOAD=$(echo $PWD/*.so) --out out -- "$planted" device)");
  EXPECT_THAT(watched.output, HasSubstr("A rehearsal"));
  EXPECT_EQ(gpus(), Strings{"stand-in"});
}

}  // namespace
}  // namespace memslope
