#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

namespace muster {

// A file with this text, for as long as the object lives. There can be one at a time.
class TraceFile {
 public:
  explicit TraceFile(const std::string& text) { std::ofstream(path) << text; }
  TraceFile(const TraceFile&) = delete;
  TraceFile& operator=(const TraceFile&) = delete;
  ~TraceFile() { std::filesystem::remove(path); }

  const std::string path = fmt::format("{}trace-{}.csv", testing::TempDir(), getpid());
};

}  // namespace muster
