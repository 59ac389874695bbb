// What the probe adds to each call. Run it alone, and under `memslope watch`.
#include <benchmark/benchmark.h>
#include <c10/core/CPUAllocator.h>
#include <memslope/step.h>
#include <sys/mman.h>

#include <cstdlib>

namespace {

void malloc_and_free(benchmark::State& state) {
  while (state.KeepRunning()) {
    void* block = std::malloc(static_cast<std::size_t>(state.range()));
    benchmark::DoNotOptimize(block);
    std::free(block);
  }
}
BENCHMARK(malloc_and_free)->Arg(64)->Arg(1 << 20);

void new_and_delete(benchmark::State& state) {
  while (state.KeepRunning()) {
    void* block = operator new(64);
    benchmark::DoNotOptimize(block);
    operator delete(block);
  }
}
BENCHMARK(new_and_delete);

void tensor_storage(benchmark::State& state) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(c10::GetCPUAllocator()->allocate(64));
}
BENCHMARK(tensor_storage);

void mmap_and_munmap(benchmark::State& state) {
  while (state.KeepRunning())
    munmap(mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
}
BENCHMARK(mmap_and_munmap);

void step_mark(benchmark::State& state) {
  while (state.KeepRunning()) {
    memslope_step();
    benchmark::ClobberMemory();
  }
}
BENCHMARK(step_mark)->Iterations(5'000'000)->UseRealTime();

}  // namespace
