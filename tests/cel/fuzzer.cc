#include "tests/cel/fuzzer.h"

#include <cstdlib>

#include "cel/selector.h"

namespace muster {

Device SampleDevice() {
  return {.name = "gpu-2",
          .attributes = {{"gpu.example.com/productName", std::string("NVIDIA A100 80GB")},
                         {"gpu.example.com/index", int64_t{2}},
                         {"gpu.example.com/ecc", true},
                         {"gpu.example.com/driverVersion", DeviceAttribute::Version{"580.105.8"}},
                         {.name = "gpu.example.com/numa", .list = {int64_t{0}, int64_t{2}}},
                         {"resource.kubernetes.io/pcieRoot", std::string("pci0000:55")}},
          .capacity = {{.name = "memory", .total = *ParseNanos("81559Mi")}}};
}

}  // namespace muster

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const muster::Device kDevice = muster::SampleDevice();
  const muster::DeviceSelector selector({reinterpret_cast<const char*>(data), size});
  const auto verdict = selector.Evaluate(muster::kSampleDriver, kDevice);
  if (verdict.matches && !verdict.error.empty()) std::abort();
  if (!selector.problem().empty() && verdict.error != selector.problem()) std::abort();
  return 0;
}
