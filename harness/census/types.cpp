#include "census/types.h"

#include <link.h>

#include <algorithm>
#include <boost/unordered/unordered_node_map.hpp>
#include <map>
#include <set>

#include "census/variables.h"

namespace memslope::census {
namespace {

using Family = TypeFacts::Family;

bool is_native(const Type* type) {
  return !type->is(Type::heap_type) || type->is(Type::immutable) ||
         std::string_view(type->type->name).ends_with("pybind11_type");
}

// The segment of the interpreter's file that holds its static types.
bool is_in_interpreter(const Type* type) {
  using Segment = std::pair<std::uintptr_t, std::uintptr_t>;
  static const Segment data = [] {
    Segment found;
    const auto visit = [](dl_phdr_info* library, std::size_t, void* result) {
      for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
        const std::uintptr_t begin = library->dlpi_addr + segment.p_vaddr;
        if (segment.p_type == PT_LOAD &&
            reinterpret_cast<std::uintptr_t>(&PyCode_Type) - begin < segment.p_memsz)
          *static_cast<Segment*>(result) = {begin, segment.p_memsz};
      }
      return 0;
    };
    dl_iterate_phdr(visit, &found);
    return found;
  }();
  return reinterpret_cast<std::uintptr_t>(type) - data.first < data.second;
}

// A type in C whose instances own no more than its __sizeof__ says.
bool is_plain(const Type* type) {
  static const std::set<std::string_view> modules = {"array",     "collections", "datetime", "decimal",
                                                     "functools", "itertools",   "numpy",    "weakref",
                                                     "_abc",      "_io",         "_queue",   "_thread"};
  const std::string_view name = type->name;
  return is_native(type) && type != &PyCapsule_Type &&
         (is_in_interpreter(type) || modules.contains(name.substr(0, name.find('.'))));
}

void add_names(TypeFacts& facts, Type* type) {
  static const Accessor qualified_name(&PyType_Type, "__qualname__");
  const std::string_view name = type->name;
  if (type->is(Type::heap_type)) {
    facts.module = text_of(entry_of(type->dict, "__module__"));
  } else {
    facts.module = name.find('.') == std::string_view::npos ? "builtins" : name.substr(0, name.rfind('.'));
  }
  facts.own_name = text_of(qualified_name(type));
  facts.name = facts.module == "builtins" ? facts.own_name : facts.module + "." + facts.own_name;
}

Family family_begun_by(const Type* base) {
  using enum Family;
  static const std::map<std::string_view, Family> families = {
      {"dict", dict},
      {"list", sequence},
      {"tuple", sequence},
      {"set", sequence},
      {"frozenset", sequence},
      {"collections.deque", sequence},
      {"_queue.SimpleQueue", sequence},
      {"function", function},
      {"method", method},
      {"generator", generator},
      {"coroutine", generator},
      {"async_generator", generator},
      {"type", type},
      {"torch._C.TensorBase", tensor},
      {"torch._C._TensorBase", tensor},
      {"torch._C.StorageBase", storage},
      {"numpy.ndarray", array},
      {"pyarrow.lib.Array", arrow},
      {"pyarrow.lib.ChunkedArray", arrow},
      {"pyarrow.lib.RecordBatch", arrow},
      {"pyarrow.lib.Table", arrow},
      {"_asyncio.Task", task},
      {"functools._lru_cache_wrapper", cache},
      {"ImagingCore", pixels},
      {"matplotlib.backends._backend_agg.RendererAgg", pixels}};
  const auto found = families.find(base->name);
  if (found == families.end() || !is_native(base)) return other;
  // Cython has a generator and a coroutine of its own.
  const bool is_builtin = found->second != pixels && found->first.find('.') == std::string_view::npos;
  return !is_builtin || is_in_interpreter(base) ? found->second : other;
}

void inherit(TypeFacts& facts, Type* base, const std::string& base_name) {
  static const std::map<std::string_view, Measure> counted = {
      {"multiprocessing.process.BaseProcess", Measure::processes},
      {"subprocess.Popen", Measure::processes},
      {"_io.FileIO", Measure::files},
      {"_socket.socket", Measure::files},
      {"multiprocessing.connection.Connection", Measure::files}};
  constexpr int object_or_unset = 16;  // as the members of __slots__ are
  if (const auto found = counted.find(base_name); found != counted.end())
    facts.counts.push_back(found->second);
  facts.is_parameter |= base_name == "torch.nn.parameter.Parameter";
  facts.is_optimizer |= base_name == "torch.optim.optimizer.Optimizer";
  facts.is_attention_cache |= base_name == "transformers.cache_utils.Cache";
  const Family family = family_begun_by(base);
  if (facts.family == Family::other && family != Family::other) {
    facts.family = family;
    facts.family_base = base;
  }
  // An array's data is weighed apart, since views share it.
  if (!facts.size_of && is_plain(base) && family != Family::array)
    facts.size_of = Accessor(base->methods, "__sizeof__");
  for (const Member& member : entries_in(is_native(base) ? nullptr : base->members)) {
    if (member.type == object_or_unset) facts.slots.push_back(member);
  }
}

}  // namespace

const TypeFacts& facts_of(Type* type) {
  static boost::unordered_node_map<Type*, TypeFacts> known;
  const auto [entry, is_new] = known.try_emplace(type);
  TypeFacts& facts = entry->second;
  if (!is_new) return facts;
  add_names(facts, type);
  for (Object* const each : items_of(type->mro)) {
    auto* const base = static_cast<Type*>(each);
    inherit(facts, base, facts_of(base).name);
  }
  if (is_native(type) && !is_plain(type)) facts.counts.push_back(Measure::opaque);
  return facts;
}

long long bytes_of(Object* object, const TypeFacts& facts) {
  constexpr long long header = 2 * sizeof(void*);
  const Type& type = *object->type;
  return std::max<long long>(take_number(facts.size_of(object)), 0) +
         (type.is(Type::collected) ? header : 0) + (type.is(Type::managed_dict) ? header : 0);
}

long long length_of(Object* object, const TypeFacts& facts) {
  if (facts.family == Family::dict) return PyDict_Type.as_mapping->length(object);
  // The dict of an lru_cache's attributes is counted with it, and holds no entries.
  long long attributes = 0;
  if (facts.family == Family::cache) for_each_attribute(object, facts, [&](auto, auto) { ++attributes; });
  if (facts.family != Family::sequence) return -attributes;
  const Sized* const sized = facts.family_base->as_sequence;
  return sized != nullptr && sized->length != nullptr
             ? sized->length(object)
             : take_number(Accessor(facts.family_base, "qsize")(object));
}

long long bound_of(Object* object, const TypeFacts& facts) {
  long long bound =
      facts.family == Family::sequence ? take_number(Accessor(facts.family_base, "maxlen")(object)) : 0;
  if (facts.family != Family::cache) return std::max(bound, 0LL);
  // Its method cache_parameters() is a closure over its arguments.
  for_each_attribute(object, facts, [&](std::string_view attribute, Object* function) {
    if (attribute != "cache_parameters" || !is_a(function, PyFunction_Type)) return;
    for_each_variable_of_function(function, [&](std::string_view name, Object* value) {
      if (name == "maxsize" && is_a(value, PyLong_Type)) bound = PyLong_AsLongLong(value);
    });
  });
  return std::max(bound, 0LL);
}

bool is_native_type(const Type* type, std::string_view name) { return type->name == name && is_native(type); }

}  // namespace memslope::census
