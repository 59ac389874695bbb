#include "diagnose/cause/holders.h"

#include <ranges>

namespace memslope {
namespace {

// One path in each of the censuses.
struct Trail {
  std::string path;
  std::string file;
  std::vector<const RetentionNode*> places;
  bool is_unnamed = false;
  std::string owner;
  Strings owner_types;

  [[nodiscard]] const RetentionNode& last() const { return *places.back(); }

  [[nodiscard]] Trail to(const RetentionNode& child) const {
    const bool is_type = last().role == RetentionNode::Role::unnamed;
    Trail trail{is_type ? "(unnamed " + child.name + ")" : path + child.name,
                child.file.empty() ? file : child.file,
                {},
                is_type,
                owner,
                last().library_types};
    for (const RetentionNode* place : places) trail.places.push_back(&place->child(child.name));
    // An object of the user's own is the user's to change, also if the way to it is through a library's
    // insides.
    if (!owner.empty() && last().is_users) {
      trail.path = last().type.substr(last().type.rfind('.') + 1) + "(...)" + child.name;
      trail.owner.clear();
      return trail;
    }
    const bool is_librarys = !last().library_types.empty() && last().library_types.front() == last().type;
    if (owner.empty() &&
        (last().role == RetentionNode::Role::library || (is_librarys && child.name.starts_with("._"))))
      trail.owner = path;
    for (const std::string& type : owner_types) add_once(trail.owner_types, type);
    return trail;
  }

  // Without its figures.
  [[nodiscard]] Holder holder() const {
    Strings types = last().library_types;
    for (const std::string& type : owner_types) add_once(types, type);
    return {.path = path,
            .file = file,
            .type = last().type,
            .tensors = tensors_in(last()),
            .owner = last().role == RetentionNode::Role::library ? path : owner,
            .owner_types = types,
            .item_types = last().child("[*]").library_types};
  }
};

bool has_a_name(const RetentionNode& place) {
  return place.role != RetentionNode::Role::graph && place.role != RetentionNode::Role::unused;
}

bool is_function(const RetentionNode& root) { return root.name.ends_with("()"); }

// C code that keeps those was most likely asked to.
bool is_callback(const RetentionNode& place) {
  return has(Strings{"function", "method", "functools.partial"}, place.name);
}

double nodes_in(const RetentionNode& place) { return place.weight({Measure::nodes}); }

// Without what its named children keep.
double direct_weight(const RetentionNode& place, const Measures& measures) {
  double weight = place.own_weight(measures);
  for (const RetentionNode& child : place.children) weight += has_a_name(child) ? 0 : child.weight(measures);
  return weight;
}

class Accountant {
 public:
  Accountant(Layer layer, const std::vector<CensusPoint>& censuses, bool deep, Rules rules)
      : layer_(layer), measures_(measures_of(layer)), censuses_(censuses), deep_(deep), rules_(rules) {}

  Account account() {
    Trail top;
    for (const CensusPoint& census : censuses_) top.places.push_back(&census.top);
    account_.visible_share = share_of(top);
    for (const RetentionNode& root : top.last().children) {
      const Trail trail = top.to(root);
      // A function that only the last census met may merely have been running.
      const bool is_passing = is_function(root) && trail.places[trail.places.size() - 2]->name.empty();
      if (piles_up(trail)) {
        add_runners(trail);
      } else if ((deep_ || root.role == RetentionNode::Role::named) && !is_passing) {
        look_into(trail);
      }
    }
    credit_runners();
    return account_;
  }

 private:
  // The least over the intervals in which the layer rose, as a share of that rise.
  template <typename Figure>
  [[nodiscard]] double steady(const Trail& trail, Figure figure) const {
    double total = 0;
    for (const CensusPoint& census : censuses_) total += census.risen;
    double least = unlimited;
    for (std::size_t index = 1; index < censuses_.size(); ++index) {
      if (const double risen = censuses_[index].risen; risen > limits::minor_share * total)
        least = std::min(least, (figure(*trail.places[index]) - figure(*trail.places[index - 1])) / risen);
    }
    return least;
  }

  template <typename Figure>
  [[nodiscard]] double slope(const Trail& trail, Figure figure) const {
    return (figure(trail.last()) - figure(*trail.places.front())) /
           (censuses_.back().x - censuses_.front().x);
  }

  [[nodiscard]] double share_of(const Trail& trail) const {
    return steady(trail, [&](const RetentionNode& place) { return place.weight(measures_); });
  }

  // The outermost container that lengthens, or else whatever gets heavier by itself.
  void look_into(const Trail& trail) {
    const RetentionNode& place = trail.last();
    const double share = share_of(trail);
    if (place.role == RetentionNode::Role::garbage) return add(trail, share);
    const bool lengthens = steady(trail, [](const RetentionNode& each) { return each.length; }) > 0;
    const bool one_child_has_it = std::ranges::any_of(place.children, [&](const RetentionNode& child) {
      return has_a_name(child) && !has(child.name, '*') &&
             share_of(trail.to(child)) > limits::dominant_share * share;
    });
    if (lengthens && share >= limits::least_named_share && (trail.is_unnamed || !one_child_has_it))
      return add(trail, share);
    if (trail.is_unnamed && multiplies(trail)) return add(trail, share);

    const double direct =
        steady(trail, [&](const RetentionNode& each) { return direct_weight(each, measures_); });
    add(trail, direct);
    const auto unweighable = [&](const RetentionNode& each) {
      const Measures counts = {Measure::nodes, Measure::opaque};
      return lengthens ? each.weight(counts) : direct_weight(each, counts);
    };
    // A running expression holds a few such objects.
    const double least =
        place.role == RetentionNode::Role::unnamed || trail.is_unnamed ? limits::unnamed_objects : 0;
    if (traits_of(layer_).unit == Unit::bytes && direct < limits::least_named_share &&
        steady(trail, unweighable) > 0 && unweighable(place) - unweighable(*trail.places.front()) > least)
      account_.suspects.push_back(holder_at(trail, 0));
    for (const RetentionNode& child : place.children) {
      if (has_a_name(child)) look_into(trail.to(child));
    }
  }

  // Ever more threads or tasks are in that function.
  [[nodiscard]] bool piles_up(const Trail& root) const {
    return is_function(root.last()) && multiplies(root) &&
           root.last().count - root.places.front()->count >= limits::steady_parts;
  }

  void add_runners(const Trail& root) {
    Holder holder = holder_at(root, std::clamp(share_of(root), 0.0, limits::oversized_ratio));
    holder.cause = root.last().type == task_type ? Cause::tasks : Cause::threads;
    account_.holdings.push_back({holder, {{holder.cause, holder.share}}});
  }

  // The functions that they call keep something for each of them, and so do the event loop and `threading`.
  void credit_runners() {
    std::vector<Holding>& holdings = account_.holdings;
    for (const auto& [cause, module] : {std::pair(Cause::tasks, "asyncio"), {Cause::threads, "threading"}}) {
      const auto share_as = [&](const Holding& each) {
        return each.holder.cause == cause && !each.holder.type.empty() ? each.holder.share : -1;
      };
      const auto runners = std::ranges::max_element(holdings, {}, share_as);
      if (runners == holdings.end() || share_as(*runners) < 0) continue;
      const auto is_modules = [&](const std::string& name) { return name.starts_with(module); };
      for (Holding& other : holdings) {
        const Holder& holder = other.holder;
        const bool is_callee = holder.cause == cause && holder.type.empty();
        const bool is_internal =
            !holder.owner.empty() &&
            (is_modules(holder.owner) || std::ranges::any_of(holder.owner_types, is_modules));
        if (!is_callee && !is_internal) continue;
        runners->shares[cause] = runners->holder.share += std::exchange(other.holder.share, 0);
      }
    }
    std::erase_if(holdings,
                  [](const Holding& each) { return each.holder.share < limits::least_named_share; });
  }

  // Ever more objects that no name reaches are ones that C++ code does not let go.
  [[nodiscard]] bool multiplies(const Trail& trail) const {
    return steady(trail, [](const RetentionNode& place) { return place.count; }) > 0;
  }

  // Unnamed objects that bring ever more graph nodes are kept by those graphs, as a pack hook's results are.
  [[nodiscard]] Cause keeper_of(const Trail& trail, const Holder& holder) const {
    if (!trail.is_unnamed || !holder.multiplies || is_callback(trail.last()))
      return holder.most_items > 0 ? Cause::bounded_cache : Cause::container;
    return steady(trail, nodes_in) > 0 ? Cause::graph : Cause::native;
  }

  void add(const Trail& trail, double share) {
    // Far more than the layer gained is a temporary that the later censuses happened to meet.
    if (share < limits::least_named_share || (rules_.has(Rule::oversized) && share > limits::oversized_ratio))
      return;
    const double rise = slope(trail, [&](const RetentionNode& place) { return place.weight(measures_); });
    const auto part_as = [&](RetentionNode::Role role) {
      const double part =
          slope(trail, [&](const RetentionNode& place) { return place.weight_as(role, measures_); });
      return rise > 0 ? share * std::clamp(part / rise, 0.0, 1.0) : 0;
    };
    Holding holding{holder_at(trail, share)};
    auto& shares = holding.shares;
    shares[Cause::graph] = part_as(RetentionNode::Role::graph);
    shares[Cause::view] = part_as(RetentionNode::Role::unused);
    const double rest = share - shares[Cause::graph] - shares[Cause::view];
    shares[keeper_of(trail, holding.holder)] += rest;
    if (trail.last().role == RetentionNode::Role::garbage) shares = {{Cause::garbage, share}};
    const auto shared_bytes = [](const RetentionNode& place) { return place.weight({Measure::shared}); };
    if (layer_ == Layer::descriptors && slope(trail, shared_bytes) > 0)
      shares = {{Cause::shared_files, share}};
    holding.holder.cause =
        std::ranges::max_element(shares, {}, [](const auto& entry) { return entry.second; })->first;
    account_.holdings.push_back(std::move(holding));
  }

  [[nodiscard]] Holder holder_at(const Trail& trail, double share) const {
    Holder holder = trail.holder();
    holder.multiplies = (trail.is_unnamed || is_function(trail.last())) && multiplies(trail);
    const auto items = [&](const RetentionNode& place) {
      return holder.multiplies ? place.count : place.length;
    };
    holder.share = share;
    holder.amount = trail.last().weight(measures_);
    holder.items = items(trail.last());
    holder.items_slope = slope(trail, items);
    holder.nodes_slope = slope(trail, nodes_in);
    holder.counted_at = censuses_.back().x;
    // Ever more caches have no bound together, and a full one whose items grow has none in bytes.
    const double bound = trail.last().most_length;
    if (holder.items_slope > 0 && bound == trail.places.front()->most_length) holder.most_items = bound;
    return holder;
  }

  Layer layer_;
  Measures measures_;
  const std::vector<CensusPoint>& censuses_;
  bool deep_;
  Rules rules_;
  Account account_;
};

void add_largest(const Trail& trail, const Measures& measures, double least, std::vector<Holder>& holders) {
  using enum RetentionNode::Role;
  const RetentionNode& place = trail.last();
  const double weight = place.weight(measures);
  if (weight < least || weight <= 0 || place.name == "(code of libraries)") return;
  const bool is_namespace = trail.path.empty() || (trail.path == place.name && place.role != garbage);
  for (const RetentionNode& child : place.children) {
    if (is_namespace) {
      add_largest(trail.to(child), measures, least, holders);
    } else if (has_a_name(child) && !has(child.name, '*') &&
               child.weight(measures) > limits::dominant_share * weight) {
      return add_largest(trail.to(child), measures, std::min(least, child.weight(measures)), holders);
    }
  }
  if (is_namespace) return;
  Holder& holder = holders.emplace_back(trail.holder());
  holder.amount = weight;
  holder.items = place.length;
  for (const auto& [role, cause] :
       {std::pair(graph, Cause::graph), {unused, Cause::view}, {garbage, Cause::garbage}}) {
    if (place.weight_as(role, measures) > weight / 2) holder.cause = cause;
  }
}

}  // namespace

std::vector<Holder> largest_variables(const RetentionNode& top, const Measures& measures, double least) {
  std::vector<Holder> holders;
  add_largest({.places = {&top}}, measures, least, holders);
  return holders;
}

Measures measures_of(Layer layer) {
  using enum Measure;
  const std::map<Layer, Measures> measures = {
      {Layer::tensors, {tensors, foreign}}, {Layer::heap, {small, large, foreign}},
      {Layer::shared_memory, {shared}},     {Layer::shared_files, {shared}},
      {Layer::device_tensors, {device}},    {Layer::pinned, {tensors, foreign}},
      {Layer::processes, {processes}},      {Layer::threads, {threads}},
      {Layer::descriptors, {files}},        {Layer::mapped, {pooled}}};
  return measures.contains(layer) ? measures.at(layer) : Measures();
}

Account account_for(Layer layer, const std::vector<CensusPoint>& censuses, bool deep, Rules rules) {
  return Accountant(layer, censuses, deep, rules).account();
}

std::vector<HeldTensors> tensors_in(const RetentionNode& place) {
  constexpr std::size_t most_kinds = 3;
  std::vector<HeldTensors> tensors = place.tensors;
  for (const RetentionNode& child : place.children) {
    for (const HeldTensors& more : has_a_name(child) ? tensors_in(child) : std::vector<HeldTensors>()) {
      const auto alike = std::ranges::find_if(tensors, [&](const HeldTensors& each) {
        return each.shape == more.shape && each.dtype == more.dtype && each.device == more.device;
      });
      if (alike == tensors.end()) {
        tensors.push_back(more);
      } else {
        alike->count += more.count;
      }
    }
  }
  std::ranges::stable_sort(tensors, std::greater(), [](const HeldTensors& each) {
    double elements = each.count;
    for (const std::int64_t size : each.shape) elements *= static_cast<double>(size);
    return elements;
  });
  tensors.resize(std::min(tensors.size(), most_kinds));
  return tensors;
}

}  // namespace memslope
