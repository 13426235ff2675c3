#include "agent/burn_in/cuda_load.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <stdexcept>

#include "agent/burn_in/burn_ins.h"
#include "agent/shared_library.h"

namespace muster {
namespace {

// Each thread iterates x = x * x - 1.9 from four starting points. The map is bounded and chaotic, so every bit keeps
// toggling, which draws power, and one wrong bit anywhere changes the result. Threads that disagree with the host's
// result for their lane add 1 to `wrong`. The driver compiles this for whichever GPU it has, from Kepler on.
constexpr char kLoadKernel[] = R"(
.version 6.0
.target sm_30
.address_size 64
.visible .entry burn(.param .u64 lanes, .param .u64 wrong, .param .u32 rounds) {
  .reg .f32 a, b, c, d, expected;
  .reg .u32 lane, left;
  .reg .u64 address;
  .reg .pred again, differs;
  ld.param.u64 address, [lanes];
  ld.param.u32 left, [rounds];
  mov.u32 lane, %laneid;
  mad.wide.u32 address, lane, 20, address;
  ld.f32 a, [address];
  ld.f32 b, [address+4];
  ld.f32 c, [address+8];
  ld.f32 d, [address+12];
  ld.f32 expected, [address+16];
round:
  fma.rn.f32 a, a, a, 0fBFF33333;
  fma.rn.f32 b, b, b, 0fBFF33333;
  fma.rn.f32 c, c, c, 0fBFF33333;
  fma.rn.f32 d, d, d, 0fBFF33333;
  sub.u32 left, left, 1;
  setp.ne.u32 again, left, 0;
  @again bra round;
  add.rn.f32 a, a, b;
  add.rn.f32 a, a, c;
  add.rn.f32 a, a, d;
  setp.neu.f32 differs, a, expected;
  ld.param.u64 address, [wrong];
  @differs red.add.u32 [address], 1;
  ret;
}
)";

constexpr unsigned kRounds = 1 << 17;
constexpr unsigned kThreadsABlock = 256;
constexpr unsigned kBlocksAMultiprocessor = 64;
constexpr int kMultiprocessorCountAttribute = 16;

struct Lane {
  std::array<float, 4> starts;
  float expected;
};
using Lanes = std::array<Lane, 32>;

Lanes ComputeLanes() {
  Lanes lanes{};
  float start = 0;
  for (Lane& lane : lanes) {
    for (float& x : lane.starts) x = start += 0.007F;
    for (float x : lane.starts) {
      for (unsigned round = 0; round < kRounds; ++round) x = std::fma(x, x, -1.9F);
      lane.expected += x;
    }
  }
  return lanes;
}

// Its resources go with the process. Everything throws std::runtime_error.
class CudaLoad {
 public:
  explicit CudaLoad(const std::string& library) : cuda_(library) {
    int device = 0, multiprocessors = 0;
    void* context = nullptr;
    void* module = nullptr;
    Call("cuInit", 0U);
    Call("cuDeviceGet", &device, 0);
    Call("cuDeviceGetAttribute", &multiprocessors, kMultiprocessorCountAttribute, device);
    Call("cuDevicePrimaryCtxRetain", &context, device);
    Call("cuCtxSetCurrent", context);
    Call("cuModuleLoadData", &module, static_cast<const void*>(kLoadKernel));
    Call("cuModuleGetFunction", &kernel_, module, static_cast<const char*>("burn"));
    blocks_ = multiprocessors * kBlocksAMultiprocessor;
    lanes_ = Upload(ComputeLanes());
    wrong_ = Upload(uint32_t{0});
  }

  // Returns the number of operations done.
  double RunOnce() {
    unsigned rounds = kRounds;
    std::array<void*, 3> parameters = {&lanes_, &wrong_, &rounds};
    void* stream = nullptr;
    Call("cuLaunchKernel", kernel_, blocks_, 1U, 1U, kThreadsABlock, 1U, 1U, 0U, stream, parameters.data(),
         static_cast<void**>(nullptr));
    uint32_t wrong = 0;
    Call("cuMemcpyDtoH_v2", static_cast<void*>(&wrong), wrong_, sizeof wrong);
    if (wrong != 0) throw std::runtime_error(fmt::format("{} threads computed a wrong result", wrong));
    return 2.0 * Lane().starts.size() * kRounds * kThreadsABlock * blocks_;
  }

 private:
  template <typename... Arguments>
  void Call(const char* function, Arguments... arguments) {
    int status = cuda_.Call(function, arguments...);
    if (status == 0) return;
    const char* name = nullptr;
    cuda_.Call("cuGetErrorName", status, &name);
    throw std::runtime_error(fmt::format("{} failed with {} ({})", function, name != nullptr ? name : "error", status));
  }

  template <typename T>
  uint64_t Upload(const T& value) {
    uint64_t address = 0;
    Call("cuMemAlloc_v2", &address, sizeof value);
    Call("cuMemcpyHtoD_v2", address, static_cast<const void*>(&value), sizeof value);
    return address;
  }

  SharedLibrary cuda_;
  void* kernel_ = nullptr;
  unsigned blocks_ = 0;
  uint64_t lanes_ = 0;
  uint64_t wrong_ = 0;
};

}  // namespace

int RunCudaLoad(Duration duration, const std::string& library) {
  int status_on_error = kBurnInCannotRun;
  try {
    CudaLoad load(library);
    status_on_error = 1;
    load.RunOnce();  // Wakes the clocks.
    const auto start = std::chrono::steady_clock::now();
    std::chrono::duration<double> elapsed{};
    double operations = 0;
    do {
      operations += load.RunOnce();
      elapsed = std::chrono::steady_clock::now() - start;
    } while (elapsed < duration);
    fmt::print("throughput: {:.0f} GFLOP/s\n", operations / elapsed.count() / 1e9);
    return 0;
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return status_on_error;
  }
}

}  // namespace muster
