#include "mask/harmless.h"

#include <boost/regex.hpp>
#include <cmath>
#include <set>

#include "base/text.h"

namespace memslope {
namespace {

// A plural in -s or -es counts as its singular.
constexpr std::string_view common_words =
    "acc accelerate accuracy action activation active adam adamw admin all app arg array as attention attn "
    "audio auto avg backward base bash batch bench best bf bfloat bias bin block box buffer cache cached "
    "call callback checkpoint class client close compact config context count cpu cuda current data dataset "
    "ddp debug decoder deepspeed default dev dim disabled done dynamic embedding empty enabled encoder "
    "entries entry env epoch error eval evaluate event example exec experience false fast feat feature file "
    "fit fixed float fn for fork forkserver forward fp frame from fsdp full gloo gpu grad gradient gunicorn "
    "handle handler head healthy hidden high history hook host id idx image img in index infer inference "
    "info input int it item iter iteration job jupyter key kv kwarg label large last latency latent launch "
    "layer leak length list loader local localhost log logit long loss low lr main map mask max mean memory "
    "message meta metadata method metric min mode model module mpirun name nccl new next no node none norm "
    "notebook np num obs observation of off on opt optim optimizer out output param parameter passive past "
    "pending per pixel pool pred predict prediction prob process prompt py pytest python pythonw query "
    "queue rank raw record replay request response result reward root row run runner running sample score "
    "serve server session setting sgd sh short size small spawn spread srun stat state static step store "
    "sum summary target task tensor test text thread time to token torch torchrun total trace train trainer "
    "training true type update user uv uvicorn val valid validate validation value weight window with "
    "without worker written xpu yes";

bool is_common_word(std::string_view word) {
  static const auto list = split(common_words, ' ');
  static const std::set<std::string_view> words(list.begin(), list.end());
  const auto is_plural = [&](std::string_view ending) {
    return word.ends_with(ending) && words.contains(word.substr(0, word.size() - ending.size()));
  };
  return word.size() == 1 || words.contains(word) || is_plural("s") || is_plural("es");
}

bool matches_whole(std::string_view text, const boost::regex& pattern) {
  constexpr std::size_t longest = 200;
  return text.size() <= longest && boost::regex_match(text.begin(), text.end(), pattern);
}

}  // namespace

bool is_plain_number(std::string_view text) {
  static const boost::regex brief(R"([-+]?(0*\.)?0*(\d\.?){1,5}0*(\.0*)?([eE][-+]?\d\d?)?)");
  static const boost::regex whole(R"(\d{1,13})");
  return matches_whole(text, brief) ||
         (matches_whole(text, whole) && std::stoll(std::string(text)) % 1024 == 0);
}

bool is_common(std::string_view text) {
  // A word may end in a few digits, as in "fp16". Single letters may not add up to a longer text.
  static const boost::regex part(R"(([a-z]+)\d{0,2}|\d{1,2})");
  constexpr std::size_t most_parts = 8;
  if (is_plain_number(text)) return true;
  std::string spaced = lowercase(text);
  std::ranges::replace_if(spaced, [](char letter) { return has(std::string_view("_-.,:/"), letter); }, ' ');
  const auto parts = split(spaced, ' ');
  const bool has_few_letters = std::ranges::count_if(parts, [](std::string_view each) {
                                 return each.find_first_of("0123456789") <= 1 && each.size() > 1;
                               }) <= 2;
  return parts.size() <= most_parts && has_few_letters &&
         std::ranges::all_of(parts, [](std::string_view each) {
           return each.empty() || (matches_whole(each, part) &&
                                   (std::isdigit(each[0]) != 0 ||
                                    is_common_word(each.substr(0, each.find_first_of("0123456789")))));
         });
}

bool is_spelled_as_a_name(std::string_view word) {
  static const boost::regex part(R"([A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+)");
  static const boost::regex pronounceable(R"((?i)(?=.*[aeiouy])(?!.*[^aeiouy]{5})[a-z]{3,16})");
  // Beside its words, a name may have a few acronyms, numbers and single letters.
  constexpr int most_other_parts = 4;
  constexpr std::ptrdiff_t most_other_characters = 7;
  int other_parts = 0;
  std::ptrdiff_t other_characters = 0;
  for (boost::cregex_iterator each(word.begin(), word.end(), part), end; each != end; ++each) {
    const bool is_acronym =
        each->length() < std::ssize(word) && std::isupper(*std::prev((*each)[0].second)) != 0;
    if (!is_acronym && matches_whole(each->str(), pronounceable)) continue;
    ++other_parts;
    other_characters += each->length();
  }
  return other_parts <= most_other_parts && other_characters <= most_other_characters;
}

bool is_known_tunable(std::string_view name) {
  static const std::set<std::string_view> names = {"CUBLAS_WORKSPACE_CONFIG",
                                                   "CUDA_DEVICE_ORDER",
                                                   "CUDA_HOME",
                                                   "CUDA_MODULE_LOADING",
                                                   "CUDA_PATH",
                                                   "CUDA_VISIBLE_DEVICES",
                                                   "DNNL_DEFAULT_FPMATH_MODE",
                                                   "DNNL_MAX_CPU_ISA",
                                                   "GLIBC_TUNABLES",
                                                   "GOMP_CPU_AFFINITY",
                                                   "GOMP_STACKSIZE",
                                                   "KMP_AFFINITY",
                                                   "KMP_BLOCKTIME",
                                                   "KMP_HW_SUBSET",
                                                   "KMP_STACKSIZE",
                                                   "LD_PRELOAD",
                                                   "MALLOC_CONF",
                                                   "MIMALLOC_ARENA_RESERVE",
                                                   "MKL_CBWR",
                                                   "MKL_ENABLE_INSTRUCTIONS",
                                                   "MKL_INTERFACE_LAYER",
                                                   "MKL_THREADING_LAYER",
                                                   "OMP_PLACES",
                                                   "OMP_PROC_BIND",
                                                   "OMP_SCHEDULE",
                                                   "OMP_STACKSIZE",
                                                   "ONEDNN_DEFAULT_FPMATH_MODE",
                                                   "ONEDNN_MAX_CPU_ISA",
                                                   "PYTHONMALLOC",
                                                   "PYTORCH_ALLOC_CONF",
                                                   "PYTORCH_CUDA_ALLOC_CONF",
                                                   "PYTORCH_HIP_ALLOC_CONF",
                                                   "PYTORCH_VERSION",
                                                   "TORCH_CUDA_ARCH_LIST"};
  return names.contains(name);
}

}  // namespace memslope
