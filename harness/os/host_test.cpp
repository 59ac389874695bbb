#include "os/host.h"

#include <gtest/gtest.h>

#include "testing/support/sandbox.h"

namespace memslope {
namespace {

TEST(TorchSource, IsToldByWhatItsInstallerLeft) {
  const Sandbox sandbox;
  const auto source_after = [&](const std::string& script) {
    EXPECT_EQ(sandbox.shell(script).status, 0);
    Facts facts;
    add_torch_source(facts, sandbox.path() / "torch");
    return facts.at("libtorch_source");
  };
  EXPECT_EQ(source_after("mkdir torch"), "other");
  EXPECT_EQ(source_after("mkdir torch-2.9.0.dist-info"), "pip");
  EXPECT_EQ(source_after("touch torch-2.9.0.dist-info/direct_url.json"), "other");
  EXPECT_EQ(source_after("echo conda >torch-2.9.0.dist-info/INSTALLER"), "conda");
  EXPECT_EQ(
      source_after("rm -r torch-2*; mkdir torch/conda-meta; touch torch/conda-meta/libtorch-2.9.0-0.json"),
      "conda");
}

}  // namespace
}  // namespace memslope
