#include "report/watch/fixes.h"

#include <fmt/format.h>

#include "diagnose/rules.h"
#include "report/watch/known_holders.h"

namespace memslope {
namespace {

bool mentions(std::string_view text, std::string_view part) {
  return !part.empty() && text.find(part) != std::string_view::npos;
}

bool gains_unnamed(const Holder& holder) { return holder.is_unnamed() && holder.items_slope > 0; }

const KnownHolder* first_known(const auto& matches) {
  const auto* const found = std::ranges::find_if(known_holders, matches);
  return found != known_holders.end() ? found : nullptr;
}

const KnownHolder* known_as(const Holder& holder) {
  const auto any = [](const Strings& types, std::string_view part) {
    return std::ranges::any_of(types, [&](const std::string& type) { return mentions(type, part); });
  };
  return first_known([&](const KnownHolder& known) {
    return (holder.owner.empty() || !known.must_be_public) &&
           (mentions(holder.path, known.path) || mentions(holder.type, known.type) ||
            any(holder.owner_types, known.type) || any(holder.item_types, known.items));
  });
}

const KnownHolder* known_as(const Site& site) {
  return first_known([&](const KnownHolder& known) {
    return std::ranges::any_of(site.stack, [&](const Frame& frame) {
      return !known.frame.empty() && (frame.file + ":" + frame.function).ends_with(known.frame);
    });
  });
}

class FixWriter {
 public:
  explicit FixWriter(const Finding& finding) : finding_(finding) {}

  Fix write() {
    const auto is_users = [](const Holder& holder) {
      return holder.share > 0 && holder.owner.empty() && !holder.path.starts_with('(');
    };
    const bool may_be_librarys =
        has(std::array{Cause::unknown, Cause::native, Cause::container, Cause::threads}, finding_.cause);
    if (may_be_librarys && !finding_.sites.empty() && std::ranges::none_of(finding_.holders, is_users))
      by_line_ = known_as(finding_.sites.front());
    // Without a cause, only a library that is known to keep what the line makes is a reason for a fix.
    if (finding_.cause == Cause::unknown) {
      const auto agrees = [&](const Holder& holder) { return known_as(holder) == by_line_; };
      if (by_line_ != nullptr && std::ranges::any_of(finding_.holders, agrees)) add(*by_line_);
      return fix_;
    }
    const bool goes_by_holders = has(std::array{Cause::container, Cause::graph, Cause::view,
                                                Cause::bounded_cache, Cause::tasks, Cause::library_pool},
                                     finding_.cause);
    if (!goes_by_holders || finding_.holders.empty()) {
      add_for(finding_.cause, finding_.holders.empty() ? Holder() : finding_.holders.front());
      return fix_;
    }
    for (const Holder& holder : finding_.holders) {
      if (&holder == finding_.holders.data() || holder.share >= limits::minor_share)
        add_for(holder.cause != Cause::unknown ? holder.cause : finding_.cause, holder);
    }
    if (finding_.cause == Cause::library_pool)
      add("If it holds slices, each keeps its whole Arrow array. Keep a copy instead, as take() makes.");
    return fix_;
  }

 private:
  void add(const std::string& step, const Strings& cases = {}) {
    add_once(fix_.steps, step);
    for (const std::string& id : cases) add_once(fix_.cases, id);
  }

  void add(const KnownHolder& known) {
    add(std::string(known.remedy),
        known.same_case.empty() ? Strings() : Strings{std::string(known.same_case)});
  }

  // Returns whether a library is the holder, which the user must not change by hand.
  bool add_for_library(const Holder& holder) {
    const KnownHolder* const known = known_as(holder);
    if (known != nullptr || by_line_ != nullptr) {
      add(known != nullptr ? *known : *by_line_);
    } else if (!holder.owner.empty()) {
      add(fmt::format(
          "That is private to {}, so do not clear it by hand. Make what that line makes only once, or "
          "call the library's own close(), reset() or remove() when it has served.",
          holder.owner.starts_with('(') ? "a library" : "`" + name_in_code(holder.owner) + "`"));
    }
    return known != nullptr || by_line_ != nullptr || !holder.owner.empty();
  }

  void add_for_container(const Holder& holder) {
    const std::string name = name_in_code(holder.path);
    if (add_for_library(holder)) return;
    if (gains_unnamed(holder) && holder.is_being_built())
      return add(
          "A comprehension, or a call such as list(), is collecting it. Use the items one by one, or keep "
          "less of each.");
    if (gains_unnamed(holder))
      return add(
          "C or C++ code keeps these callbacks. Register each once, or unregister it when it has served.");
    if (holder.items_slope <= 0)
      return add(fmt::format(
          "`{}` gets ever larger. Cut it to a fixed size, start it afresh, or work on a copy.", name));
    add(
        fmt::format("Clear `{}` when its items have served, give it a limit, or keep less in it: a sum, or a "
                    "file's name.",
                    name));
  }

  // A list of lighter items still grows without end.
  void add_bound_too(const Holder& holder) {
    if (holder.items_slope > 0 && holder.most_items == 0 && !gains_unnamed(holder) &&
        !add_for_library(holder))
      add(fmt::format("`{}` also never loses an item. Unless you need them all, clear it or give it a limit.",
                      name_in_code(holder.path)));
  }

  void add_for_graph(const Holder& holder) {
    if (gains_unnamed(holder) && !holder.is_being_built()) {
      return add(
          "A tensor and its graph own each other. After backward(create_graph=True), set .grad to None, or "
          "use torch.autograd.grad. From a pack hook, return tensor.detach(); save_on_cpu's hook does not.",
          {"create_graph_cycle", "saved_hooks_cycle"});
    }
    if (holder.items_slope > 0) {
      add("Keep tensor.detach() or tensor.item(), not the tensor. For inference, use `with "
          "torch.no_grad():`.",
          {"outputs_in_list"});
    } else if (finding_.layer == Layer::heap) {
      add("Add loss.item() or loss.detach(), not the tensor. Update a running value under torch.no_grad().",
          {"loss_accumulation", "running_mean"});
    } else {
      add("Detach it before the next step uses it. For inference, use `with torch.no_grad():` in that "
          "thread.",
          {"rnn_hidden_state"});
    }
    add_bound_too(holder);
  }

  void add_for_threads(const Holder& holder) {
    if (by_line_ != nullptr) return add(*by_line_);
    if (mentions(holder.file, "concurrent/futures"))
      return add("Use one executor for all the work, or end each with shutdown() or a `with` block.");
    add(fmt::format(
        "End the threads{} when their work is done, or use the same few again. A thread that waits for "
        "ever keeps all its variables, so tell it to stop, and join it.",
        holder.path.empty() ? "" : " that run " + holder.path));
  }

  void add_for(Cause cause, const Holder& holder) {
    switch (cause) {
      using enum Cause;
      case container:
        return add_for_container(holder);
      case graph:
        return add_for_graph(holder);
      case view:
        add("Keep a copy of the part: tensor.clone(), or array.copy().", {"view_keeps_storage"});
        return add_bound_too(holder);
      case garbage:
        return add(
            "Break the cycle: set one of its references to None, or make it a weakref. Until then, call "
            "gc.collect() every few steps.");
      case native:
        if (by_line_ != nullptr) return add(*by_line_);
        return add(
            "Try the newest version of the library, or another way to do that line's work. If it is no cache "
            "that is still filling, it may be worth a report upstream; `memslope cite` writes one.");
      case fragmentation:
        if (finding_.layer == Layer::device_cache)
          return add("Pad inputs to a few sizes, or try PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.",
                     {"cuda_fragmentation"});
        return add(
            "Try another allocator: `memslope watch --allocator glibc,jemalloc` compares them. Or write "
            "small "
            "results into one tensor that is allocated beforehand.",
            {"small_keeps_big_holes", "unet_variable_size"});
      case copy_on_write:
        return add("Keep the data set's index in one NumPy array or tensor, not in lists of Python objects.",
                   {"image_loader_workers"});
      case processes:
        return add(
            "End each process when its work is done. Drop a DataLoader that has persistent workers, or use "
            "one again.",
            mentions(holder.path, "_workers") ? Strings{"idle_workers"} : Strings());
      case shared_files:
        return add(
            "Keep batch.clone(), not a worker's batch. Close and unlink shared memory that has served.",
            finding_.layer == Layer::descriptors ? Strings{"shared_tensor_descriptors"} : Strings());
      case threads:
        return add_for_threads(holder);
      case tasks:
        return add(fmt::format(
            "End the tasks that run {} when their work is done: let it return, or keep each task and "
            "cancel() it. If they come faster than they end, wait for the earlier ones.",
            holder.path));
      case recompilation:
        return add(
            "Compile once, outside the loop, and not for each shape or value: pass dynamic=True to "
            "torch.compile, "
            "pad inputs to a few sizes, and pass changing numbers as tensors. TORCH_LOGS=recompiles gives "
            "the reason for each.",
            {"recompiled_graphs"});
      case bounded_cache:
        return add(fmt::format(
            "None, if you have room: `{}` stops at its {:.0f} items, about {}. Otherwise lower that bound.",
            name_in_code(holder.path), holder.most_items,
            format_amount(holder.amount / std::max(holder.items, 1.0) * holder.most_items)));
      case filling:
        return add(fmt::format(
            "None, if you have room: it stops at its size, {}. Otherwise make it smaller, use a smaller "
            "dtype, or map it from a file with numpy.memmap.",
            format_amount(filled_size())));
      case cuda_graphs:
        return add(
            "Drop the CUDA graphs that you no longer replay, or let them share a pool: "
            "torch.cuda.graph(graph, "
            "pool=pool), with one torch.cuda.graph_pool_handle(). Pad inputs to a few sizes, so that you "
            "need few.");
      case library_pool:
        if (!holder.path.empty()) return add_for_container(holder);
        return add(
            "Let go of the Arrow arrays and tables that have served. pandas 3 keeps its strings in them.");
      case unknown:
        break;
    }
  }

  [[nodiscard]] double filled_size() const {
    double bytes = 0;
    for (const Site& site : finding_.sites) bytes += site.amount;
    return bytes;
  }

  const Finding& finding_;
  const KnownHolder* by_line_ = nullptr;
  Fix fix_;
};

}  // namespace

Fix fix_for(const Finding& finding) { return FixWriter(finding).write(); }

std::string name_in_code(const std::string& path) {
  const std::size_t call = path.find("().");
  if (call != std::string::npos && call < path.find('.')) return path.substr(call + 3);
  return path.starts_with("__main__.") ? path.substr(path.find('.') + 1) : path;
}

}  // namespace memslope
