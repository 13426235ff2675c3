#include "agent/sources/kernel_log.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <system_error>

#include "agent/text.h"

namespace muster {
namespace {

// `149, NETIR_LINK_EVT Fatal XC0 i0 Link 08 (0x004505c6 ...)`. NVIDIA's catalogue wants a reset for every subcode that
// the driver calls fatal, except two reasons for a link going down.
std::optional<bool> IsFatalNvlinkXid(int code, std::string_view text) {
  if (text.find(" Nonfatal ") != std::string_view::npos) return false;
  const size_t severity = text.find(" Fatal ");
  if (severity == std::string_view::npos) return std::nullopt;
  const size_t registers = text.find("(0x", severity);
  if (code != 149 || text.find("NETIR_LINK_") == std::string_view::npos || registers == std::string_view::npos)
    return true;
  uint32_t interrupt = 0;
  std::from_chars(text.data() + registers + 3, text.data() + text.size(), interrupt, 16);
  const uint32_t subcode = (interrupt >> 20) & 0x3f;
  return subcode != 38 && subcode != 40;
}

// `154, GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)`.
std::optional<bool> IsFatalRecoveryXid(std::string_view text) {
  constexpr std::string_view kStart = " to 0x";
  const size_t at = text.rfind(kStart);
  int action = 0;
  if (at == std::string_view::npos ||
      std::from_chars(text.data() + at + kStart.size(), text.data() + text.size(), action, 16).ec != std::errc()) {
    return std::nullopt;
  }
  return RecoveryNeedsReset(action);
}

std::optional<bool> IsFatalXid(int code, std::string_view text) {
  if (code >= 144 && code <= 150) return IsFatalNvlinkXid(code, text);
  return code == 154 ? IsFatalRecoveryXid(text) : std::nullopt;
}

}  // namespace

std::vector<LoggedXid> ParseKernelLog(std::string_view text) {
  constexpr std::string_view kStart = "NVRM: Xid (PCI:";
  std::vector<LoggedXid> xids;
  for (std::string_view line : SplitAt(text, '\n')) {
    size_t start = line.find(kStart);
    size_t end = line.find("):", start);
    if (end == std::string_view::npos) continue;
    std::string bus_id = CanonicalBusId(line.substr(start + kStart.size(), end - start - kStart.size()));
    std::optional<double> code = LeadingNumber(line.substr(end + 2));
    if (bus_id.empty() || !code || *code <= 0 || *code >= 10000) continue;
    const auto number = static_cast<int>(*code);
    xids.push_back({.bus_id = bus_id, .code = number, .fatal = IsFatalXid(number, line.substr(end))});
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
        if (gpu.bus_id != xid.bus_id || xid.fatal == false) continue;
        (xid.fatal == true ? gpu.sample.fatal_xids : gpu.sample.xids).push_back(xid.code);
      }
    }
    unfinished_line_.erase(0, whole);
  }
}

}  // namespace muster
