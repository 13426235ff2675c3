#include "simulator/report/report_file.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "formats/document.h"

namespace muster {

ReportFile::ReportFile(std::string path, const std::vector<std::string>& inputs)
    : name_(std::move(path)), target_(name_) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(target_, error);
  if (std::filesystem::is_directory(status)) Fail(std::strerror(EISDIR));
  if (std::filesystem::is_other(status)) return;
  for (const std::string& input : inputs) {
    if (std::filesystem::equivalent(target_, input == "-" ? "/dev/stdin" : input, error)) {
      Fail("it is also an input; name another file");
    }
  }
  if (std::filesystem::exists(status) && access(name_.c_str(), W_OK) != 0) Fail(std::strerror(errno));
  target_ = std::filesystem::weakly_canonical(target_, error);
  if (error) Fail(error.message());
  draft_ = fmt::format("{}.{}.tmp", target_.string(), getpid());
  WriteTo(draft_, "");
  std::filesystem::remove(draft_, error);
}

void ReportFile::Write(std::string_view text) const {
  if (draft_.empty()) return WriteTo(target_, text);
  WriteTo(draft_, text);
  std::error_code error;
  if (const auto old = std::filesystem::status(target_, error); std::filesystem::exists(old)) {
    std::filesystem::permissions(draft_, old.permissions(), error);
  }
  std::filesystem::rename(draft_, target_, error);
  if (error) Fail(error.message());
}

void ReportFile::WriteTo(const std::filesystem::path& path, std::string_view text) const {
  std::ofstream file(path);
  file << text << std::flush;
  if (!file) Fail(std::strerror(errno));
}

void ReportFile::Fail(std::string_view cause) const {
  const std::string message = fmt::format("--report: {}: {}", name_, cause);
  std::error_code ignored;
  std::filesystem::remove(draft_, ignored);
  throw InputError(message);
}

}  // namespace muster
