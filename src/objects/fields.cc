#include "objects/fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <limits>
#include <numeric>

namespace muster {
namespace {

// Edits that turn one word into the other, case aside.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const unsigned char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j]));
      const size_t best = std::min({diagonal + (same ? 0 : 1), row[j] + 1, row[j + 1] + 1});
      diagonal = std::exchange(row[j + 1], best);
    }
  }
  return row.back();
}

int CheckCount(const Json& value, int64_t count, int least) {
  if (count < least) value.Fail(fmt::format("must be at least {}, found {}", least, count));
  if (count > std::numeric_limits<int32_t>::max()) value.Fail(fmt::format("{} is too large", count));
  return static_cast<int>(count);
}

}  // namespace

Json Metadata::Either(std::string_view key) const { return FirstOf(annotations[key], labels[key]); }

Json Required(const Json& parent, std::string_view key) {
  const Json value = parent[key];
  if (!value) value.Fail(fmt::format("\"{}\" is required", key));
  return value;
}

std::string_view NearestName(std::string_view word, const std::vector<std::string_view>& names) {
  return std::ranges::min(names, {}, [word](std::string_view name) { return EditDistance(word, name); });
}

void RefuseUnknownKeys(const Json& mapping, const std::vector<std::string_view>& known) {
  for (const auto& field : mapping.Fields()) {
    const std::string_view key = field.first;
    if (std::ranges::find(known, key) != known.end()) continue;
    const std::string_view nearest = NearestName(key, known);
    if (EditDistance(key, nearest) * 2 <= std::max(key.size(), nearest.size())) {
      field.second.Fail(fmt::format(R"(unknown key "{}"; did you mean "{}"?)", key, nearest));
    }
    field.second.Fail("unknown key: " + ExpectedOneOf(known, key));
  }
}

std::string_view ReadNamespace(const Json& object) {
  const std::string_view ns = object["metadata"]["namespace"].String();
  return ns.empty() ? "default" : ns;
}

ObjectRef ReadClusterRef(std::string_view kind, const Json& object) {
  const Json metadata = object["metadata"];
  std::string_view name = metadata["name"].String();
  if (name.empty()) name = metadata["generateName"].String();
  if (name.empty()) metadata["name"].Fail("the object needs a metadata.name");
  return {.kind = std::string(kind), .name = std::string(name), .uid = std::string(metadata["uid"].String())};
}

ObjectRef ReadNamespacedRef(std::string_view kind, const Json& object) {
  ObjectRef ref = ReadClusterRef(kind, object);
  ref.ns = ReadNamespace(object);
  return ref;
}

Time ReadCreated(const Json& object) { return ReadTime(object["metadata"]["creationTimestamp"]).value_or(Time{}); }

std::string ReadControllerUid(const Json& object) {
  for (const Json& owner : object["metadata"]["ownerReferences"].Items()) {
    if (owner["controller"].Bool()) return std::string(FirstOf(owner["uid"], owner["name"]).String());
  }
  return {};
}

ObjectRef ReadController(const Json& metadata, std::string_view ns) {
  for (const Json& owner : metadata["ownerReferences"].Items()) {
    if (!owner["controller"].Bool()) continue;
    const std::string_view version = owner["apiVersion"].String();
    return {.kind = std::string(version.substr(0, version.find('/') + 1)).append(owner["kind"].String()),
            .ns = std::string(ns),
            .name = std::string(owner["name"].String())};
  }
  return {};
}

bool HasEnded(const Json& workload) {
  for (const char* type : {"Complete", "Completed", "Succeeded", "Failed"}) {
    if (FindCondition(workload["status"], type)["status"].String() == "True") return true;
  }
  return false;
}

Json FindCondition(const Json& status, std::string_view type) {
  for (const Json& condition : status["conditions"].Items()) {
    if (condition["type"].String() == type) return condition;
  }
  return {};
}

std::string_view ReadText(const Json& value) {
  if (!value) return {};
  const Json::Type type = value.type();
  if (type == Json::Type::kNumber || type == Json::Type::kBool) {
    value.Fail(fmt::format("expected a string, found {}; put it in quotes", value.Scalar()));
  }
  return value.String();
}

Labels ReadLabels(const Json& mapping) {
  if (!mapping) return {};
  const auto fields = mapping.Fields();
  std::vector<Labels::Item> items;
  items.reserve(fields.size());
  for (const auto& [key, value] : fields) items.emplace_back(key, ReadText(value));
  return Labels(std::move(items));
}

std::optional<int> ReadCount(const Json& value, int least) {
  if (!value) return std::nullopt;
  return CheckCount(value, *value.Int(), least);
}

std::optional<int> ReadCountText(const Json& value, int least) {
  if (!value) return std::nullopt;
  const std::string_view text = ReadText(value);
  int64_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc{} || end != text.end()) value.Fail(fmt::format("expected a whole number, found \"{}\"", text));
  return CheckCount(value, count, least);
}

std::optional<Duration> ReadSeconds(const Json& value) {
  const int64_t seconds = value.Int().value_or(0);
  if (seconds < 0) value.Fail(fmt::format("must not be negative, found {}", seconds));
  if (seconds == 0) return std::nullopt;
  return std::chrono::seconds(std::min<int64_t>(seconds, std::numeric_limits<int32_t>::max()));
}

std::optional<Duration> ReadDuration(const Json& value) {
  if (!value) return std::nullopt;
  const std::string text = value.Scalar();
  const std::optional<Duration> duration = ParseDuration(text);
  if (!duration) value.Fail(fmt::format("expected a duration such as 90s, 10m or 1h30m, found \"{}\"", text));
  return duration;
}

std::optional<Time> ReadTime(const Json& value) {
  if (!value) return std::nullopt;
  const std::optional<Time> time = ParseTime(value.String());
  if (!time) value.Fail(fmt::format("expected a time such as 2030-01-31T09:00:00Z, found \"{}\"", value.String()));
  return time;
}

int64_t ReadAmount(std::string_view resource, const Json& value) {
  if (!value) return 0;
  const std::string text = value.Scalar();
  const std::optional<int64_t> amount = ParseAmount(resource, text);
  if (!amount) value.Fail(fmt::format("expected a quantity such as 2, 500m or 16Gi, found \"{}\"", text));
  if (*amount < 0) value.Fail(fmt::format("must not be negative, found {}", text));
  return *amount;
}

Resources ReadResources(const Json& mapping) {
  const auto fields = mapping.Fields();
  if (fields.size() > kMostListedResources) {
    mapping.Fail(fmt::format("this lists {} resources, and Muster's limit is {}", fields.size(), kMostListedResources));
  }
  std::vector<Resources::Item> items;
  items.reserve(fields.size());
  for (const auto& [name, value] : fields) items.emplace_back(name, ReadAmount(name, value));
  return Resources(std::move(items));
}

std::vector<std::string> Split(std::string_view text, char separator) {
  std::vector<std::string> items;
  while (!text.empty()) {
    std::string_view item = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(item.size() + 1, text.size()));
    while (item.starts_with(' ')) item.remove_prefix(1);
    while (item.ends_with(' ')) item.remove_suffix(1);
    if (!item.empty()) items.emplace_back(item);
  }
  return items;
}

std::vector<std::string> ReadCommaList(const Json& value) { return Split(ReadText(value), ','); }

std::string LowerCase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::string ExpectedOneOf(const std::vector<std::string_view>& names, std::string_view found) {
  std::string text = "expected ";
  for (size_t i = 0; i < names.size(); ++i) {
    if (i > 0) text += i + 1 == names.size() ? " or " : ", ";
    text += names[i];
  }
  return fmt::format("{}, found \"{}\"", text, found);
}

}  // namespace muster
