#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/sources/source.h"

namespace muster {

struct LoggedXid {
  std::string bus_id;
  int code = 0;
  std::optional<bool> fatal;  // For the codes whose line says more than their number.

  bool operator==(const LoggedXid&) const = default;
};

// The lines like `NVRM: Xid (PCI:0000:9b:00): 119, pid=...`.
std::vector<LoggedXid> ParseKernelLog(std::string_view text);

// Follows /dev/kmsg or a log file for XIDs, which nvidia-smi does not report.
class KernelLog {
 public:
  // Throws std::system_error. What is in the log already is read only with `from_start`.
  KernelLog(const std::string& path, bool from_start);
  KernelLog(const KernelLog&) = delete;
  KernelLog& operator=(const KernelLog&) = delete;
  ~KernelLog();

  // Adds the XIDs logged since the last call to their GPUs' samples. Does not block.
  void AddXids(Reading& reading);

 private:
  int file_;
  std::string unfinished_line_;
};

}  // namespace muster
