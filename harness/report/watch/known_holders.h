// The remedies for well-known holders. cli/fixes_test.cpp applies each of them to a program.
#pragma once

#include <array>
#include <string_view>

namespace memslope {

// The first row that matches counts. Each of its patterns is a part of a text, and any one is enough.
struct KnownHolder {
  std::string_view name;   // of its program in testing/field/fixes
  std::string_view type;   // of the holder, or of an object on its path
  std::string_view items;  // their type
  std::string_view path;
  // "file:function" of a frame that allocates. It counts only if no variable of the user's is the holder.
  std::string_view frame;
  std::string_view remedy;
  std::string_view same_case;
  bool must_be_public = false;  // The remedy changes the holder itself.
};

inline constexpr std::array known_holders = std::to_array<KnownHolder>({
    {.name = "hooks",
     .path = "_hooks",
     .remedy =
         "Register each hook once, or keep the handle that you get and call handle.remove() after use."},
    {.name = "torchmetrics",
     .type = "torchmetrics.metric.Metric",
     .frame = "torchmetrics/metric.py:wrapped_func",
     .remedy = "The metric keeps every batch until you call its reset(). Do that after each compute(), at "
               "the end of each epoch, or after each step if you use only that step's value."},
    {.name = "pyplot",
     .path = "matplotlib._pylab_helpers",
     .frame = "matplotlib/figure.py:savefig",
     .remedy = "pyplot keeps every open figure. Call plt.close(fig) when you have saved or shown it. A "
               "closed figure still waits for Python's collector, so call gc.collect() after it."},
    {.name = "lightning_predictions",
     .type = "loops.prediction_loop._PredictionLoop",
     .remedy = "trainer.predict() keeps every batch's result. Pass return_predictions=False, and use each "
               "result in predict_step() or a BasePredictionWriter."},
    {.name = "accelerate",
     .type = "accelerate.accelerator.Accelerator",
     .remedy = "An Accelerator keeps all that prepare() has been given. Call accelerator.free_memory() "
               "before you prepare the next model, or prepare each object only once."},
    {.name = "transformers_evaluation",
     .type = "transformers.trainer_pt_utils.EvalLoopContainer",
     .frame = "transformers/trainer_pt_utils.py:nested_concat",
     .remedy = "The Trainer keeps every batch's logits for compute_metrics. Set batch_eval_metrics=True, so "
               "that it is given one batch at a time. Or pass preprocess_logits_for_metrics, to keep only "
               "what it needs, such as logits.argmax(-1)."},
    {.name = "transformers_cache",
     .type = "transformers.cache_utils.Cache",
     .frame = "transformers/cache_utils.py:update",
     .remedy = "The cache of keys and values gains every token. Start each new sequence with "
               "past_key_values=None, or cut it back with crop()."},
    {.name = "process_groups",
     .path = "distributed.distributed_c10d._",
     .frame = "distributed_c10d.py:new_group",
     .remedy = "Make each process group once, or call torch.distributed.destroy_process_group(group) when it "
               "has served."},
    {.name = "lru_cache",
     .type = "_lru_cache_wrapper",
     .remedy = "Give the cache a small maxsize, as in @lru_cache(maxsize=16), or remove it. On a method it "
               "also keeps every `self`.",
     .same_case = "prepared_model_cache"},
    {.name = "executor",
     .type = "PoolExecutor",
     .remedy = "Work is submitted faster than it is done. Wait for the result() of earlier futures, so that "
               "only a few are pending."},
    {.name = "futures",
     .items = "concurrent.futures._base.Future",
     .remedy = "A finished future keeps its result. Drop each future once you have read it, or have its "
               "function return less."},
    {.name = "backlog",
     .type = "Queue",
     .remedy = "Items come faster than they are taken. See that something takes them, and give the queue a "
               "maxsize, so that put() waits. If the taker may stop, give put() a timeout."},
    {.name = "exceptions",
     .type = "BaseException",
     .items = "BaseException",
     .remedy = "A kept exception keeps the variables of every function in its traceback. Keep str(error) or "
               "traceback.format_exc() instead, and raise a new exception each time."},
    {.name = "exit_handlers",
     .path = "atexit.register()",
     .remedy = "Call atexit.unregister() when the object has served."},
    {.name = "cycle",
     .type = "itertools.cycle",
     .remedy =
         "itertools.cycle keeps every item of its first pass. Start the loader again in a loop instead.",
     .same_case = "cycled_loader"},
    {.name = "lightning_outputs",
     .type = "core.module.LightningModule",
     .remedy =
         "Lightning does not clear a module's own attributes. Call clear() on it in on_train_epoch_end() or "
         "on_validation_epoch_end(), or use self.log(..., on_epoch=True) instead.",
     .must_be_public = true},
});

}  // namespace memslope
