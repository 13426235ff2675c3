#include "simulator/traces/tres.h"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <cmath>

#include "simulator/traces/trace.h"

namespace muster {
namespace {

std::optional<int> ParseTresCount(std::string_view text, int most) {
  int count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  return error == std::errc() && end == text.end() && count >= 0 && count <= most ? std::optional(count) : std::nullopt;
}

// Units are powers of 1024, and a bare number is in mebibytes.
std::optional<int64_t> ParseTresMemory(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  const std::string_view unit(end, text.end());
  const size_t power = std::string_view("kmgtp").find(unit.empty() ? "m" : unit);
  if (error != std::errc() || unit.size() > 1 || power == std::string_view::npos) return std::nullopt;
  const double bytes = std::ldexp(number, 10 * static_cast<int>(power + 1));
  return bytes >= 0 && bytes < 1e18 ? std::optional<int64_t>(std::llround(bytes)) : std::nullopt;
}

}  // namespace

std::optional<Tres> ParseTres(std::string_view text) {
  constexpr std::string_view kTypedGpu = "gres/gpu:";
  Tres tres;
  int typed_gpus = 0;
  std::vector<std::string> items;
  for (std::string& item : boost::split(items, boost::to_lower_copy(std::string(text)), boost::is_any_of(","))) {
    boost::trim(item);
    const size_t equals = item.find('=');
    if (equals == std::string::npos) return std::nullopt;
    const std::string_view name = std::string_view(item).substr(0, equals);
    const std::string_view amount = std::string_view(item).substr(equals + 1);
    if (name == "mem") {
      const std::optional<int64_t> bytes = ParseTresMemory(amount);
      if (!bytes) return std::nullopt;
      tres.memory = *bytes;
    } else if (name == "cpu" || name == "node" || name == "gres/gpu" || name.starts_with(kTypedGpu)) {
      const std::optional<int> count = ParseTresCount(amount, name == "cpu" ? 100'000'000 : kMaxJobGpus);
      if (!count) return std::nullopt;
      if (name == "cpu") tres.cpu = int64_t{*count} * 1000;
      if (name == "node") tres.nodes = *count;
      if (name == "gres/gpu") tres.gpus = *count;
      if (name.starts_with(kTypedGpu) && *count > 0) {
        typed_gpus += *count;
        tres.gpu_types.emplace_back(name.substr(kTypedGpu.size()));
      }
    } else if (name.starts_with("gres/shard") || name.starts_with("gres/mps")) {
      tres.shares_gpu = true;
    }
    if (typed_gpus > kMaxJobGpus) return std::nullopt;
  }
  // The untyped count includes the typed ones, but a site may track either alone.
  tres.gpus = std::max(tres.gpus, typed_gpus);
  return tres;
}

}  // namespace muster
