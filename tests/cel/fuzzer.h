#pragma once

#include <cstddef>
#include <cstdint>

#include "model/claims.h"

namespace muster {

inline constexpr std::string_view kSampleDriver = "gpu.example.com";

Device SampleDevice();

}  // namespace muster

// libFuzzer's entry: compiles the bytes as a selector and evaluates it on the sample device. Aborts if the verdict
// contradicts itself.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);
