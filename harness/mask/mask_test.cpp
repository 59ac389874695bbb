#include "mask/mask.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <zstd.h>

#include <random>

#include "mask/text.h"
#include "os/host.h"
#include "record/json.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::HasSubstr;
using testing::Not;
using Examples = std::vector<std::pair<std::string, std::string>>;

void expect_masks(const std::function<std::string(const std::string&)>& function, const Examples& examples) {
  for (const auto& [text, expected] : examples) {
    EXPECT_EQ(function(text), expected.empty() ? text : expected);
    EXPECT_EQ(function(function(text)), function(text));
  }
}

TEST(Mask, ACommandKeepsItsShape) {
  expect_masks(
      masked_command,
      {{"python3.12 -u tools/train.py --lr 3e-4 --steps=100000 --device cuda:0 --config a.yaml", ""},
       {"OMP_NUM_THREADS=4 torchrun --nproc-per-node 2 -m my_package.cli model.lr=0.001", ""},
       {"MALLOC_CONF='a:1, b:2' ./server --max-new-tokens 100", ""},
       {"python a.py --hf-token=hf_abc --db postgres://u:p@h/d", "python a.py --hf-token=*** --db ***"},
       {"API_KEY=abc mysql -pabc --pin 1234 --password test",
        "API_KEY=*** mysql *** --pin *** --password ***"},
       {"bash -c 'python run.py --password hunter2 --config c.yaml'", "bash -c ***"},
       {"python t.py -m hunter --otp 48213", "python t.py -m *** --otp ***"},
       {"sh -c 'curl -H '\\''Bearer x'\\'' y' 839201937465", "sh -c *** ***"}});
}

TEST(Mask, ASourceLineLosesItsLiteralsAndComments) {
  expect_masks([](const std::string& line) { return masked_source(line, true); },
               {{"state['loss'].append(torch.ones(50257, n // 2, device='cuda'))", ""},
                {R"(get(token='a\'b#', url="x'yz")  # was hunter2)", R"(get(token='***', url="***"))"},
                {R"(get(f"{keys["hunter"]}"))", "get('***')"},
                {"connect(db_password='test', pin=4839)[0]", "connect(db_password='***', pin=***)[0]"},
                {"get(839201937465, b'hunter", "get(***, b'***'"},
                {R"(hunter""", rows))", "***"}});
  expect_masks([](const std::string& line) { return masked_source(line, false); },
               {{R"x(keep(R"(a"hunter)");  // hunter)x", "keep('***');"}});
}

TEST(Mask, APathLosesTheKeysThatMayBeData) {
  expect_masks(
      masked_holder_path,
      {{"Trainer.fit().model.conv2d_3x3['val_losses'][*]._forward_hooks", ""},
       {"GPT2LMHeadModel.forward().MAX_EMBEDDINGS.BertForSequenceClassification.ToTensor.lengths", ""},
       {"__main__.tenants['acme'].log", "__main__.tenants[*].log"},
       {"__main__.keys.hf_a8Fk2Lq9Zx", "__main__.keys.hf_*"}});
}

TEST(Mask, APatternKeepsCommonWords) {
  expect_masks(masked_pattern, {{R"(^Epoch \d+/\d+)", ""}, {R"(login hunter2 \w+)", R"(*** *** \w+)"}});
}

TEST(Mask, NamesNeitherHomeNorUserNorHost) {
  setenv("HOME", "/home/someone", 1);
  setenv("USER", "someone", 1);
  EXPECT_EQ(without_names("/home/someone/train.py of someone_cache"), "~/train.py of USER_cache");
  EXPECT_THAT(without_names("on " + host_name()), testing::AnyOf("on HOST", "on localhost"));
}

TEST(Mask, LeavesThePublishedRecordsAsTheyAre) {
  for (const char* name : {"results/quick", "results/cuda", "results/forum"}) {
    const Record record = read_record(source_file(name));
    EXPECT_TRUE(to_json_text(masked(record)) == to_json_text(record)) << name;
  }
}

// Keys of several alphabets, long numbers and short passwords.
class Secrets {
 public:
  explicit Secrets(unsigned seed) : random_(seed) {}

  std::string any() {
    const Strings alphabets = {letters + capitals + digits, letters, capitals + digits, "abcdef" + digits,
                               digits.substr(1)};
    const std::string& alphabet = alphabets.at(random_() % alphabets.size());
    return make(alphabet, 9 + random_() % 32);
  }

  // Where a name stands, only what is not spelled as one can be told from it.
  std::string key() { return make(letters + capitals + digits, 24 + random_() % 16); }

  void expect_none_in(const std::string& text, const std::string& place) const {
    EXPECT_FALSE(text.empty()) << place;
    for (const std::string& secret : made_) EXPECT_THAT(text, Not(HasSubstr(secret))) << place;
  }

 private:
  std::string make(const std::string& alphabet, std::size_t length) {
    std::string secret(length, ' ');
    for (char& letter : secret) letter = alphabet[random_() % alphabet.size()];
    return made_.emplace_back(secret);
  }

  const std::string letters = "abcdefghijklmnopqrstuvwxyz";
  const std::string capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  const std::string digits = "0123456789";
  std::mt19937 random_;
  Strings made_;
};

// As a release that masked nothing would have saved it.
Record record_with(Secrets& secrets) {
  Record record = read_record(source_file("harness/record/testdata/format-1-watch.json"));
  Result& result = record.cells.at(0);
  const std::string command =
      shell_line({"API=" + secrets.any(), "python", "train.py", secrets.any(), "--a=" + secrets.any(), "--b",
                  secrets.any(), "-p" + secrets.any(), "db.url=s3://u:" + secrets.any() + "@h",
                  "Bearer " + secrets.any(), "https://h/a.py?sig=" + secrets.any(), "--" + secrets.key(),
                  "/" + secrets.key() + "/a.json"});
  std::get<WatchedRun>(result.subject).command = command;
  std::get<WatchedRun>(result.subject).step_pattern = "user " + secrets.any();
  record.advice = {"Try this:", "LD_PRELOAD=a.so " + command};
  for (const char* name : {"TORCH_HUB", "CUDA_X", "MALLOC_X", "OMP_LICENSE"})
    result.observed.variables[name] = secrets.any();
  record.environments.begin()->second["env ANY"] = secrets.any();
  const std::string phase = "tenant " + secrets.key();
  result.observed.timeline.emplace().named_phases = {{phase, 1, 1}};
  result.observed.output = "no route to postgres://u:" + secrets.any() + "@db, token=" + secrets.key() +
                           " as " + result.observed.variables["CUDA_X"];
  result.prose.notes.push_back("It grows in " + phase + ".");
  const std::string source = fmt::format(R"(f('{}', b"{}", f'{{a['{}']}}')  # {})", secrets.any(),
                                         secrets.any(), secrets.any(), secrets.any());
  result.findings = {
      {.layer = Layer::heap,
       .slope = {1e6, 1e6, 1e6},
       .cause = Cause::container,
       .sites = {{.own = {"https://" + secrets.any() + "@h/a.py", 1, "f"}, .source = source, .share = 1}},
       .holders = {{.path = fmt::format("__main__.a['{}'].{}", secrets.any(), secrets.key()), .share = 1}}}};
  return record;
}

TEST(Mask, NoSecretIsLeftInARecord) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    Secrets secrets(seed);
    const std::string text = to_json_text(masked(record_with(secrets)));
    secrets.expect_none_in(text, fmt::format("seed {}", seed));
    ASSERT_EQ(to_json_text(masked(parse_record(text, "it"))), text) << "seed " << seed;
  }
}

void expect_none_in_reports(const Secrets& secrets, const Sandbox& sandbox, const std::string& record) {
  secrets.expect_none_in(sandbox.memslope({"cite", record}).output, "cite");
  for (const std::string format : {"text", "md", "html", "csv", "folded"})
    secrets.expect_none_in(sandbox.memslope({"report", record, "--format", format}).output, format);
}

TEST(Mask, NoSecretOfAnOldRecordIsReportedOrCited) {
  Secrets secrets(1);
  const Sandbox sandbox;
  sandbox.write("old.json", to_json_text(record_with(secrets)));
  expect_none_in_reports(secrets, sandbox, "old.json");
}

TEST(PythonMask, NoSecretOfAWatchedProgramIsSaved) {
  if (python_with_torch().empty()) GTEST_SKIP() << no_python;
  for (unsigned seed = 0; seed < 3; ++seed) {
    Secrets secrets(seed);
    const Sandbox sandbox;
    const std::string user = secrets.any();
    sandbox.write("job.py", fmt::format(R"(import ctypes, time
class Cache:
    def __getattr__(self, name): raise AttributeError(name)
cache = Cache()
cache.of_{0} = {{'k{1}': []}}
for _ in range(150):
    cache.of_{0}['k{1}'].append(bytearray(99999 + len('{2}')))  # {3}
    time.sleep(0.01)
    ctypes.CDLL(None).memslope_step()
)",
                                        user, secrets.any(), secrets.any(), secrets.any()));
    const std::string environment = fmt::format("export USER={} TORCH_HUB={}; ", user, secrets.any());
    const Outcome outcome =
        sandbox.shell(environment + "\"$memslope\" " +
                      shell_line({"watch", "--explain", "--out", "out", "--env", "API=" + secrets.any(), "--",
                                  python_with_torch(), "job.py", "--hub=" + secrets.any(), "--db",
                                  "postgres://u:" + secrets.any() + "@h/d"}));
    EXPECT_THAT(outcome.output, HasSubstr("Held by   cache.of_" + user));
    EXPECT_EQ(read_record(sandbox.path() / "out").cells.at(0).findings.at(0).holders.at(0).path,
              "__main__.cache.of_USER[*]");
    secrets.expect_none_in(sandbox.shell("cat out/*").output, "the saved files");
    const std::string packed = try_read(sandbox.path() / "out/capture.json.zst").value_or("");
    std::string capture(ZSTD_getFrameContentSize(packed.data(), packed.size()), 0);
    ASSERT_EQ(ZSTD_decompress(capture.data(), capture.size(), packed.data(), packed.size()), capture.size());
    secrets.expect_none_in(capture, "the capture");
    expect_none_in_reports(secrets, sandbox, "out");
  }
}

}  // namespace
}  // namespace memslope
