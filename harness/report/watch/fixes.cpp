#include "report/watch/explanation.h"

namespace memslope {
namespace {

bool is_unnamed(const Holder& holder) {
  return holder.path.starts_with("(unnamed") && holder.items_slope > 0;
}

// A comprehension's result has no name until it is whole.
bool is_being_built(const Holder& holder) {
  return is_unnamed(holder) && has(Strings{"list", "dict", "set", "tuple"}, holder.type);
}

std::string fix_for_container(const Holder& holder) {
  const auto mentions = [](const std::string& text, const char* part) {
    return text.find(part) != std::string::npos;
  };
  if (mentions(holder.path, "_hooks"))
    return "Register each hook once, or keep its handle and call handle.remove().";
  if (holder.path.starts_with("atexit."))
    return "Call atexit.unregister() when the object has served, or use weakref.finalize().";
  if (is_being_built(holder))
    return "A comprehension, or a call such as list(), is collecting it. Use the items one by one, or keep "
           "less of each.";
  if (is_unnamed(holder))
    return "C or C++ code keeps these callbacks. Register each once, or unregister it when it has served.";
  if (mentions(holder.type, "Queue"))
    return "Items come faster than they are taken. Give the queue a limit, or wait for earlier work.";
  if (mentions(holder.type, "lru_cache"))
    return "Give the cache a maxsize, or remove it. On a method it also keeps every `self`.";
  if (mentions(holder.type, "itertools.cycle"))
    return "itertools.cycle keeps every item of its first pass. Start the loader again in a loop instead.";
  if (holder.items_slope <= 0)
    return "It gets larger at every step. Cut it to a fixed size, start it afresh, or work on a copy.";
  return "Clear it when its items have served, give it a limit, or keep less in it: a sum, or a file's name.";
}

std::string fix_for_graph(const Holder& holder, Layer layer) {
  if (is_unnamed(holder) && !is_being_built(holder))
    return "A tensor and its graph own each other. After backward(create_graph=True), set .grad to None, or "
           "use torch.autograd.grad. From a pack hook, return tensor.detach().";
  if (holder.items_slope > 0)
    return "Keep tensor.detach() or tensor.item(), not the tensor. For inference, use `with "
           "torch.no_grad():`.";
  if (layer == Layer::heap)
    return "Add loss.item() or loss.detach(), not the tensor. Update a running value under torch.no_grad().";
  return "Detach it before the next step uses it. For inference, use `with torch.no_grad():` in that thread.";
}

}  // namespace

std::string fix_for(const Finding& finding) {
  const Holder holder = finding.holders.empty() ? Holder() : finding.holders.front();
  switch (finding.cause) {
    using enum Cause;
    case container:
      return fix_for_container(holder);
    case graph:
      return fix_for_graph(holder, finding.layer);
    case view:
      return "Keep a copy of the part: tensor.clone(), or array.copy().";
    case garbage:
      return "Break the cycle: set one of its references to None, or make it a weakref. Until then, call "
             "gc.collect() every few steps.";
    case native:
      return "Try the newest version of the library, or another way to do that line's work. If it is no "
             "cache that is still filling, it may be worth a report upstream; `memslope cite` writes one.";
    case fragmentation:
      return finding.layer == Layer::device_cache
                 ? "Pad inputs to a few sizes, or try PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True."
                 : "Try another allocator: `memslope watch --allocator glibc,jemalloc` compares them. Or "
                   "write small results into one tensor that is allocated beforehand.";
    case copy_on_write:
      return "Keep the data set's index in one NumPy array or tensor, not in lists of Python objects.";
    case processes:
      return "End each process when its work is done. Drop a DataLoader that has persistent workers, or "
             "use one again.";
    case shared_files:
      return "Keep batch.clone(), not a worker's batch. Close and unlink shared memory that has served.";
    case unknown:
      break;
  }
  return "";
}

}  // namespace memslope
