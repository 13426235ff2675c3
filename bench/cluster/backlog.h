#pragma once

#include <fmt/format.h>

#include <string>

namespace muster {

inline constexpr int kGpusPerNode = 8;
inline constexpr int kGangSize = 8;

// Each pod wants one GPU.
struct BacklogSize {
  int nodes = 0;
  int pods = 0;
};

inline std::string BacklogNode(int index) { return fmt::format("node-{:05}", index); }
inline std::string BacklogPod(int index) { return fmt::format("pod-{:06}", index); }

}  // namespace muster
