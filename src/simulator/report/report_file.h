#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace muster {

// Where --report goes. What is there stays until a whole new report replaces it. Throws InputError.
class ReportFile {
 public:
  // Checks, before a long run, that the path can be written and is none of the `inputs`.
  ReportFile(std::string path, const std::vector<std::string>& inputs);

  void Write(std::string_view text) const;

 private:
  void WriteTo(const std::filesystem::path& path, std::string_view text) const;
  [[noreturn]] void Fail(std::string_view cause) const;

  std::string name_;
  std::filesystem::path target_;
  std::filesystem::path draft_;  // Empty for a device or pipe, which must not be replaced.
};

}  // namespace muster
