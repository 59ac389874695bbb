// Streams, events, kernels and matrix products. All work is done the moment it is queued.
#include <atomic>
#include <utility>

#include "testing/stand_in/stand_in.h"

namespace memslope::stand_in {

Status new_handle(std::size_t* handle) {
  constexpr std::size_t first = 4096;  // small numbers name the default streams
  static std::atomic<std::size_t> next = first;
  return answer(handle, next += alignof(std::max_align_t));
}

#define STAND_IN_CREATES(name) \
  STAND_IN_EXPORT Status name(std::size_t* handle) { return new_handle(handle); }

STAND_IN_CREATES(cudaStreamCreateWithPriority)
STAND_IN_SUCCEEDS(cudaStreamSynchronize)
STAND_IN_SUCCEEDS(cudaStreamWaitEvent)
STAND_IN_SUCCEEDS(cudaThreadExchangeStreamCaptureMode)
STAND_IN_EXPORT Status cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  answer(least, 0);
  return answer(greatest, -1);
}

// The graph that is being captured, or 0. Every stream takes part in it, and it records nothing.
static std::size_t capture = 0;
STAND_IN_EXPORT Status cudaStreamBeginCapture() { return new_handle(&capture); }
STAND_IN_EXPORT Status cudaStreamEndCapture(void* /*stream*/, std::size_t* graph) {
  return answer(graph, std::exchange(capture, 0));
}
STAND_IN_EXPORT Status cudaStreamIsCapturing(void* /*stream*/, int* status) {
  return answer(status, capture != 0);
}
STAND_IN_EXPORT Status cudaStreamGetCaptureInfo(void* stream, int* status, std::size_t* id,
                                                std::size_t* graph) {
  answer(id, capture);
  answer(graph, capture);
  return cudaStreamIsCapturing(stream, status);
}
STAND_IN_EXPORT Status cudaStreamGetCaptureInfo_v2(void* stream, int* status, std::size_t* id,
                                                   std::size_t* graph) {
  return cudaStreamGetCaptureInfo(stream, status, id, graph);
}
STAND_IN_EXPORT Status cudaGraphGetNodes(void* /*graph*/, void* /*nodes*/, std::size_t* count) {
  return answer(count, 1);
}
STAND_IN_CREATES(cudaGraphInstantiateWithFlags)
STAND_IN_SUCCEEDS(cudaGraphExecDestroy)
STAND_IN_SUCCEEDS(cudaGraphDestroy)

STAND_IN_CREATES(cudaEventCreateWithFlags)
STAND_IN_SUCCEEDS(cudaIpcGetEventHandle)
STAND_IN_SUCCEEDS(cudaEventRecord)
STAND_IN_SUCCEEDS(cudaEventRecordWithFlags)
STAND_IN_SUCCEEDS(cudaEventQuery)
STAND_IN_SUCCEEDS(cudaEventDestroy)

STAND_IN_SUCCEEDS(__cudaPushCallConfiguration)
STAND_IN_SUCCEEDS(__cudaPopCallConfiguration)
STAND_IN_CREATES(__cudaGetKernel)
STAND_IN_SUCCEEDS(__cudaLaunchKernel)
STAND_IN_SUCCEEDS(cudaLaunchKernel)  // CUDA 12's

STAND_IN_CREATES(cublasCreate_v2)
STAND_IN_SUCCEEDS(cublasSetStream_v2)
STAND_IN_SUCCEEDS(cublasSetWorkspace_v2)
STAND_IN_SUCCEEDS(cublasSetMathMode)
STAND_IN_SUCCEEDS(cublasSgemm_v2)
STAND_IN_SUCCEEDS(cublasGemmEx)
STAND_IN_SUCCEEDS(cublasSgemmStridedBatched)
STAND_IN_SUCCEEDS(cublasGemmStridedBatchedEx)

STAND_IN_CREATES(cublasLtMatmulDescCreate)
STAND_IN_SUCCEEDS(cublasLtMatmulDescSetAttribute)
STAND_IN_SUCCEEDS(cublasLtMatmulDescDestroy)
STAND_IN_CREATES(cublasLtMatrixLayoutCreate)
STAND_IN_SUCCEEDS(cublasLtMatrixLayoutDestroy)
STAND_IN_CREATES(cublasLtMatmulPreferenceCreate)
STAND_IN_SUCCEEDS(cublasLtMatmulPreferenceSetAttribute)
STAND_IN_SUCCEEDS(cublasLtMatmulPreferenceDestroy)
STAND_IN_SUCCEEDS(cublasLtMatmul)

// With no result, libtorch would give up on cuBLASLt and its workspace.
STAND_IN_EXPORT Status cublasLtMatmulAlgoGetHeuristic(void* /*handle*/, void* /*operation*/, void* /*a*/,
                                                      void* /*b*/, void* /*c*/, void* /*d*/,
                                                      void* /*preference*/, int /*wanted*/, void* /*results*/,
                                                      int* found) {
  return answer(found, 1);
}

}  // namespace memslope::stand_in

// Switches cuDNN off, whose plans need a real device. Convolutions then take libtorch's own kernels.
namespace at {

struct __attribute__((visibility("default"))) Context {
  [[nodiscard]] bool userEnabledCuDNN() const;
};

bool Context::userEnabledCuDNN() const { return false; }

}  // namespace at
