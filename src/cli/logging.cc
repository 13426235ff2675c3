#include "cli/logging.h"

#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <boost/json.hpp>
#include <memory>
#include <utility>

namespace muster {
namespace {

// Messages quote names and errors from the cluster, which must not forge lines or drive a terminal.
class EscapedLogMessage : public spdlog::custom_flag_formatter {
 public:
  explicit EscapedLogMessage(bool json) : json_(json) {}

  void format(const spdlog::details::log_msg& message, const std::tm& /*time*/, spdlog::memory_buf_t& out) override {
    std::string text(message.payload.begin(), message.payload.end());
    if (json_) text = boost::json::serialize(boost::json::string_view(text));
    for (const char c : text) out.push_back(static_cast<unsigned char>(c) < ' ' ? ' ' : c);
  }

  std::unique_ptr<custom_flag_formatter> clone() const override { return std::make_unique<EscapedLogMessage>(json_); }

 private:
  bool json_;
};

}  // namespace

void LogFlags::AddTo(Flags& flags) {
  flags.Add("--log-level", level, "The least severe messages to log").OneOf({"debug", "info", "warning", "error"});
  flags.Add("--log-format", format, "How to write the log").OneOf({"text", "json"});
}

void LogFlags::Apply() const {
  const bool json = format == "json";
  auto formatter = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
  formatter->add_flag<EscapedLogMessage>('*', json).set_pattern(
      json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%*})" : "%Y-%m-%dT%H:%M:%S.%eZ %-7l %*");
  auto logger = std::make_shared<spdlog::logger>("muster", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger->set_formatter(std::move(formatter));
  logger->set_level(spdlog::level::from_str(level));
  spdlog::set_default_logger(std::move(logger));
}

}  // namespace muster
