#include "agent/exposition.h"

#include <optional>

#include "agent/text.h"

namespace muster {
namespace {

// Takes `key="value"` and any comma from the start of `rest`.
bool TakeLabel(std::string_view& rest, MetricLine& line) {
  size_t equals = rest.find("=\"");
  if (equals == std::string_view::npos) return false;
  std::string& value = line.labels.emplace_back(TrimSpace(rest.substr(0, equals)), "").second;
  for (size_t i = equals + 2; i < rest.size(); ++i) {
    if (rest[i] == '"') {
      rest = TrimSpace(rest.substr(i + 1));
      if (rest.starts_with(',')) rest = TrimSpace(rest.substr(1));
      return true;
    }
    bool escaped = rest[i] == '\\' && i + 1 < rest.size();
    if (escaped) ++i;
    value += escaped && rest[i] == 'n' ? '\n' : rest[i];
  }
  return false;
}

bool ParseMetricLine(std::string_view rest, MetricLine& line) {
  size_t end = rest.find_first_of("{ \t");
  if (rest.starts_with('#') || end == std::string_view::npos) return false;
  line.name = rest.substr(0, end);
  line.labels.clear();
  rest = TrimSpace(rest.substr(end));
  if (rest.starts_with('{')) {
    for (rest.remove_prefix(1); !rest.starts_with('}');) {
      if (!TakeLabel(rest, line)) return false;
    }
    rest.remove_prefix(1);
  }
  std::optional<double> value = LeadingNumber(rest);
  line.value = value.value_or(0);
  return value.has_value();
}

}  // namespace

std::string_view MetricLine::Label(std::string_view key) const {
  for (const auto& [label, text] : labels) {
    if (label == key) return text;
  }
  return {};
}

void ForEachMetric(std::string_view text, const std::function<void(const MetricLine&)>& visit) {
  MetricLine line;
  for (std::string_view raw : SplitAt(text, '\n')) {
    if (ParseMetricLine(TrimSpace(raw), line)) visit(line);
  }
}

}  // namespace muster
