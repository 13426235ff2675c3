#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "formats/json.h"
#include "model/time.h"

namespace re2 {
class RE2;
}

namespace muster {

// Finds a pod's throughput in its log or its metrics, as its annotations say. Does no I/O.
class Speedometer {
 public:
  // Nothing for a pod that does not ask for this. Throws FieldError for annotations that cannot work.
  static std::optional<Speedometer> Of(const Json& pod);

  // Where to read: a path on the API server, or else a URL.
  const std::string& address() const { return address_; }
  bool reads_log() const { return pattern_ != nullptr; }
  // Whether `other` would measure the same thing.
  bool SameAs(const Speedometer& other) const { return address_ == other.address_ && subject_ == other.subject_; }

  // Takes what was read there. Nothing unless it holds a new figure.
  std::optional<double> Measure(Time now, std::string_view text);

 private:
  std::optional<double> MeasureLog(std::string_view log);
  std::optional<double> MeasureMetric(Time now, std::string_view metrics);

  std::string address_;
  std::string subject_;  // The pattern, or the metric's name.
  std::shared_ptr<const re2::RE2> pattern_;
  std::string last_line_;
  std::optional<std::pair<Time, double>> last_count_;
};

}  // namespace muster
