#pragma once

// Readings of real load from Prometheus. Those of `metrics.k8s.io` are kinds like any other.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json.h"
#include "model/load.h"
#include "model/rescheduling.h"

namespace muster {

struct LoadQuery {
  std::string_view name;  // Its key in the config file.
  std::string_view kind;  // Of its readings.
  std::string_view resource;
  double scale = 1;  // From cores, bytes or GPUs to the units of a reading.
  std::string_view default_promql;
};

std::span<const LoadQuery> LoadQueries();

// The configured PromQL or else the default, with `$window` filled in. Empty if the query is turned off.
std::string PromqlOf(const LoadQuery& query, const PrometheusSource& source);

// From the answer to an instant query. Series that name no node or pod, or have no finite value, are left out.
// Throws FieldError.
std::vector<LoadReading> ReadQueryAnswer(const LoadQuery& query, const Json& answer, Duration window);

}  // namespace muster
