#include "hunt/screener.h"

#include <gmock/gmock.h>

#include "hunt/target.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

// One test, since each screener imports torch.
TEST(PythonScreener, EachPairGetsItsOwnResult) {
  if (python_with_torch().empty()) GTEST_SKIP() << no_python;
  const ScratchFolder scratch;
  Plan python = find_target(python_with_torch(), Device::cpu, scratch).python;
  python.timeout = 4;
  python.max_memory = gibibyte;
  Symbols symbols;
  Screener screener(python, symbols);
  const auto screen = [&](const std::string& body, bool is_example = false) {
    const std::string script =
        "import os, socket, time, torch\nkept = []\ndef subject():\n " + body + "\ndef way(): subject()\n";
    return screener.screen({.id = "subject/way", .script = script, .is_example = is_example})
        .value_or(Screened{.error = "stopped"});
  };
  const auto expect_healthy = [&](const std::string& body) {
    const Screened screened = screen(body);
    EXPECT_EQ(screened.error + screened.mishap + screened.raises, "") << body;
    EXPECT_THAT(screened.gains, IsEmpty()) << body;
  };

  EXPECT_THAT(screen("os.abort()").mishap, HasSubstr("signal 6"));
  EXPECT_THAT(screen("time.sleep(100)").mishap, HasSubstr("time limit"));
  EXPECT_THAT(screen("while True: kept.append(b'x' * 10**7 + os.urandom(1))").mishap,
              HasSubstr("memory limit"));
  EXPECT_THAT(screen("os.kill(os.getppid(), 9); time.sleep(100)").mishap, HasSubstr("forked from"));
  EXPECT_THAT(screen("raise SystemExit").error, HasSubstr("SystemExit"));
  EXPECT_THAT(screen("os.system('true')").raises, HasSubstr("a hunt allows no os.system"));
  expect_healthy("cycle = [torch.ones(100)]; cycle.append(cycle)");
  expect_healthy("kept[:] = kept[-39:] + [torch.ones(100)]");

  // It breaks its process for the next pair, which is not to blame.
  expect_healthy("torch.zeros = lambda _: os.abort()");
  expect_healthy("torch.zeros(())");

  EXPECT_EQ(screen("kept.append(torch.ones(100))").gains[Layer::tensors], 400);
  EXPECT_EQ(screen("kept.append(open('/dev/null', 'rb', 0)); del kept[900:]").gains[Layer::descriptors], 1);
  const Screened raising = screen("raise KeyError(kept.append(torch.ones(100)))");
  EXPECT_THAT(raising.raises, HasSubstr("KeyError"));
  EXPECT_TRUE(raising.gains.contains(Layer::tensors));

  const Screened example = screen("undefined\n kept.append(torch.nn.ReLU())", true);
  EXPECT_THAT(example.script, testing::Not(HasSubstr("undefined")));
  EXPECT_THAT(example.sites, testing::Contains("Module.__init__ in module.py"));
  EXPECT_FALSE(example.is_own_fault);
  EXPECT_TRUE(screen("import numpy; kept.append(numpy.ones(1000))", true).is_own_fault);
  expect_healthy("print(torch.ones(3))");
}

}  // namespace
}  // namespace memslope
