#include "agent/sources/kernel_log.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "agent/text.h"

namespace muster {

std::vector<LoggedXid> ParseKernelLog(std::string_view text) {
  constexpr std::string_view kStart = "NVRM: Xid (PCI:";
  std::vector<LoggedXid> xids;
  for (std::string_view line : SplitAt(text, '\n')) {
    size_t start = line.find(kStart);
    size_t end = line.find("):", start);
    if (end == std::string_view::npos) continue;
    std::string bus_id = CanonicalBusId(line.substr(start + kStart.size(), end - start - kStart.size()));
    std::optional<double> code = LeadingNumber(line.substr(end + 2));
    if (!bus_id.empty() && code > 0 && code < 10000)
      xids.push_back({.bus_id = bus_id, .code = static_cast<int>(*code)});
  }
  return xids;
}

KernelLog::KernelLog(const std::string& path, bool from_start)
    : file_(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  if (file_ < 0) throw std::system_error(errno, std::generic_category(), "cannot open the kernel log " + path);
  if (!from_start) lseek(file_, 0, SEEK_END);
}

KernelLog::~KernelLog() { close(file_); }

void KernelLog::AddXids(Reading& reading) {
  std::array<char, 8192> buffer;  // /dev/kmsg gives one whole record to each read.
  for (int reads = 0; reads < 100'000; ++reads) {
    ssize_t count = read(file_, buffer.data(), buffer.size());
    if (count < 0 && errno == EPIPE) continue;  // Records were overwritten before we came to them.
    if (count <= 0) return;
    if (unfinished_line_.size() > buffer.size()) unfinished_line_.clear();
    unfinished_line_.append(buffer.data(), count);
    size_t whole = unfinished_line_.rfind('\n') + 1;
    for (const LoggedXid& xid : ParseKernelLog(std::string_view(unfinished_line_).substr(0, whole))) {
      for (GpuReading& gpu : reading.gpus) {
        if (gpu.bus_id == xid.bus_id) gpu.sample.xids.push_back(xid.code);
      }
    }
    unfinished_line_.erase(0, whole);
  }
}

}  // namespace muster
