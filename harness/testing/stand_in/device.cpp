// Devices with the figures of compute capability 9.0, and the driver behind them.
#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "testing/stand_in/stand_in.h"

namespace memslope::stand_in {
namespace {

// Records take the GPU's name from here, so a rehearsal is labelled however it was started.
constexpr const char* device_name = "stand-in";

// The fields of cudaDeviceProp that libtorch sizes its launches and workspaces by.
struct Field {
  std::size_t offset_in_cuda_12;
  std::size_t offset_in_cuda_13;
  int value;
};
constexpr std::size_t uuid_offset = 256;
constexpr std::size_t total_memory_offset = 288;
constexpr std::array fields = {
    Field{296, 296, 48 << 10},    // sharedMemPerBlock
    Field{304, 304, 64 << 10},    // regsPerBlock
    Field{308, 308, 32},          // warpSize
    Field{320, 320, 1024},        // maxThreadsPerBlock
    Field{324, 324, 1024},        // maxThreadsDim[0]
    Field{328, 328, 1024},        // maxThreadsDim[1]
    Field{332, 332, 64},          // maxThreadsDim[2]
    Field{336, 336, 0x7fffffff},  // maxGridSize[0]
    Field{340, 340, 0xffff},      // maxGridSize[1]
    Field{344, 344, 0xffff},      // maxGridSize[2]
    Field{360, 360, 9},           // major
    Field{388, 384, 132},         // multiProcessorCount
    Field{624, 604, 2048},        // maxThreadsPerMultiProcessor
};

int setting(const char* variable, int usual) {
  const char* const chosen = std::getenv(variable);
  return chosen != nullptr ? static_cast<int>(std::strtol(chosen, nullptr, 10)) : usual;
}

// They share one device's memory.
int device_count() { return setting("MEMSLOPE_STAND_IN_DEVICES", 1); }

thread_local int current_device = 0;

Status describe_device(char* properties, int device, std::size_t Field::* offset) {
  constexpr std::size_t size_in_cuda_13 = 1008;  // CUDA 12's ends in more reserved bytes
  std::memset(properties, 0, size_in_cuda_13);
  std::memcpy(properties, device_name, std::strlen(device_name) + 1);
  // As if CUDA_VISIBLE_DEVICES counted up from its first number.
  std::snprintf(properties + uuid_offset, 16, "stand-in %hhu",
                static_cast<unsigned char>(setting("CUDA_VISIBLE_DEVICES", 0) + device));
  const std::size_t bytes = device_bytes();
  std::memcpy(properties + total_memory_offset, &bytes, sizeof(bytes));
  for (const Field& field : fields)
    std::memcpy(properties + field.*offset, &field.value, sizeof(field.value));
  return success;
}

// Tests of a driver that is too old set this to, say, 12040.
int driver_version() {
  constexpr int newest = 13000;
  return setting("MEMSLOPE_STAND_IN_DRIVER", newest);
}

Status initialise() {
  const char* const visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible == nullptr || (*visible != '\0' && *visible != '-') ? success : no_device;
}

}  // namespace

std::size_t device_bytes() {
  return static_cast<std::size_t>(setting("MEMSLOPE_STAND_IN_MIB", 80 << 10)) << 20U;
}

void unimplemented(const char* name) {
  std::fprintf(stderr, "memslope's stand-in for CUDA does not implement %s\n", name);
  std::abort();
}

STAND_IN_EXPORT Status cudaGetDeviceCount(int* count) {
  constexpr int oldest_driver = 13000;
  const Status status = driver_version() < oldest_driver ? old_driver : initialise();
  *count = status == success ? device_count() : 0;
  return status;
}

STAND_IN_EXPORT Status cudaGetDeviceProperties(char* properties, int device) {
  return describe_device(properties, device, &Field::offset_in_cuda_13);
}
STAND_IN_EXPORT Status cudaGetDeviceProperties_v2(char* properties, int device) {
  return describe_device(properties, device, &Field::offset_in_cuda_12);
}

STAND_IN_EXPORT Status cudaGetDevice(int* device) { return answer(device, current_device); }
STAND_IN_EXPORT Status cudaSetDevice(int device) {
  return device >= 0 && device < device_count() ? answer(&current_device, device) : invalid_value;
}
STAND_IN_EXPORT Status cudaDriverGetVersion(int* version) { return answer(version, driver_version()); }
STAND_IN_SUCCEEDS(cudaDeviceSynchronize)
STAND_IN_SUCCEEDS(cudaGetLastError)

// What libtorch asks for here is written below or in memory.cpp, or is a stub.
STAND_IN_EXPORT Status cudaGetDriverEntryPointByVersion(const char* name, void** function,
                                                        unsigned /*version*/, unsigned long long /*flags*/,
                                                        int* outcome) {
  *function = dlsym(RTLD_DEFAULT, name);
  if (*function == nullptr) unimplemented(name);
  return answer(outcome, success);
}

STAND_IN_SUCCEEDS(cuLogsRegisterCallback)
STAND_IN_SUCCEEDS(cuLogsUnregisterCallback)
STAND_IN_EXPORT Status cuInit() { return initialise(); }
STAND_IN_EXPORT Status cuDriverGetVersion(int* version) { return cudaDriverGetVersion(version); }
STAND_IN_EXPORT Status cuCtxGetCurrent(std::size_t* context) { return answer(context, 1); }

STAND_IN_EXPORT Status cuDeviceGetAttribute(int* value, int attribute) {
  constexpr int has_direct_rdma = 110;  // all that expandable segments ask
  if (attribute != has_direct_rdma) unimplemented("cuDeviceGetAttribute for this attribute");
  return answer(value, 0);
}

STAND_IN_EXPORT Status cuDeviceGetName(char* name, int size) {
  std::snprintf(name, static_cast<std::size_t>(size), "%s", device_name);
  return success;
}

STAND_IN_EXPORT Status cuDevicePrimaryCtxGetState(int /*device*/, unsigned* flags, int* active) {
  *flags = 0;
  return answer(active, 1);
}

}  // namespace memslope::stand_in

// Expandable segments would ask NVIDIA's management library, which comes with a real driver.
namespace c10::cuda {

__attribute__((visibility("default"))) bool get_fabric_access(signed char /*device*/) { return false; }

}  // namespace c10::cuda
