#include "cli/live/live_settings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/json.hpp>
#include <functional>
#include <optional>
#include <stdexcept>
#include <utility>

#include "formats/json.h"
#include "kube/encoding.h"
#include "objects/config.h"
#include "objects/workloads/described_kinds.h"
#include "scheduler/settings_publisher.h"

namespace muster {
namespace {

struct Publication {
  LiveSettings live;
  std::string config;
  Time time;

  bool AnswersToAny(const std::set<std::string>& names) const {
    return std::ranges::any_of(live.settings.scheduler_names, [&](const auto& name) { return names.contains(name); });
  }
};

ApiResponse ListPublications(ApiClient& client) {
  return client.Call({.path = "/api/v1/configmaps?labelSelector=" + EscapeUrl(kSettingsLabel)});
}

// Newest first. What cannot be read goes to `note`.
std::vector<Publication> ReadPublications(const std::string& list, void (*note)(std::string_view)) {
  std::vector<Publication> found;
  JsonParser parser;
  for (const Json& map : parser.Parse(list)["items"].Items()) {
    const std::string source =
        fmt::format("ConfigMap {}/{}", map["metadata"]["namespace"].String(), map["metadata"]["name"].String());
    const std::string config(map["data"][kSettingsConfigKey].String());
    const Time time = ParseTime(map["data"][kSettingsTimeKey].String()).value_or(Time{});
    try {
      if (!config.empty()) found.push_back({{ParseSettings(config, source), source}, config, time});
    } catch (const std::runtime_error& error) {
      note(fmt::format("these settings are passed over: {}", error.what()));
    }
  }
  std::ranges::stable_sort(found, std::greater(), &Publication::time);
  return found;
}

std::optional<LiveSettings> PublishedSettings(const LiveOptions& options, ApiClient& client,
                                              const std::set<std::string>& used) {
  const ApiResponse response = ListPublications(client);
  std::vector<Publication> found =
      response.ok() ? ReadPublications(response.body, PrintNote) : std::vector<Publication>();
  const std::set<std::string> given(options.scheduler_names.begin(), options.scheduler_names.end());
  const auto serves = [&](const Publication& each) { return each.AnswersToAny(given.empty() ? used : given); };
  if (!given.empty() || std::ranges::any_of(found, serves)) std::erase_if(found, std::not_fn(serves));
  if (found.empty()) {
    const std::string why = response.ok()            ? "no scheduler has published its settings"
                            : response.status == 403 ? "you may not list ConfigMaps, where the scheduler's settings are"
                                                     : "the scheduler's settings cannot be read: " + response.Message();
    PrintNote(why + "; this assumes the defaults. If it has a config file, give that with --config.");
    return std::nullopt;
  }
  if (std::ranges::count(found, found[0].config, &Publication::config) < std::ssize(found)) {
    PrintNote(fmt::format("{} schedulers have published settings; this uses {}, for {}. Choose with --scheduler-name.",
                          found.size(), found[0].live.source, fmt::join(found[0].live.settings.scheduler_names, ", ")));
  }
  return std::move(found[0].live);
}

// A scheduler that was given its name by a flag is most likely the one that the job names. kube-scheduler is not.
void AssumeNames(const std::set<std::string>& used, LiveSettings& live) {
  for (const std::string& name : used) {
    if (name == "default-scheduler" || std::ranges::count(live.settings.scheduler_names, name) > 0) continue;
    live.settings.scheduler_names.push_back(name);
    live.assumed_names.push_back(name);
    PrintNote(fmt::format(
        "it uses scheduler {}; this assumes that Muster answers to that name. If not, set schedulerName: {}.", name,
        live.settings.scheduler_names.front()));
  }
}

}  // namespace

std::string LiveSettings::Redirect(const std::string& scheduler) const {
  return fmt::format("uses scheduler {}; set schedulerName: {}", scheduler, settings.scheduler_names.front());
}

std::string LiveSettings::AddedTo(std::string answer) const {
  boost::json::object json{{"source", source}, {"schedulerNames", boost::json::value_from(settings.scheduler_names)}};
  if (!assumed_names.empty()) json["assumedSchedulerNames"] = boost::json::value_from(assumed_names);
  return answer.insert(answer.rfind('}'), R"(,"settings":)" + boost::json::serialize(json));
}

void DescribeLiveKinds(const LiveOptions& options, ApiClient& client) {
  if (!options.config.empty()) return DescribeKinds(ReadSettings(options.config).kinds);
  const ApiResponse response = ListPublications(client);
  if (!response.ok()) return;  // FindSettings says what is wrong, here and below.
  std::vector<Publication> found = ReadPublications(response.body, [](std::string_view) {});
  std::ranges::reverse(found);  // So that the newest description of a kind wins.
  for (const Publication& each : found) DescribeKinds(each.live.settings.kinds);
}

LiveSettings FindSettings(const LiveOptions& options, ApiClient& client, const std::set<std::string>& used) {
  LiveSettings live{.source = "defaults"};
  if (!options.config.empty()) {
    live = {ReadSettings(options.config), options.config};
  } else if (std::optional<LiveSettings> published = PublishedSettings(options, client, used)) {
    std::vector<std::string>& names = published->settings.scheduler_names;
    for (const std::string& name : options.scheduler_names) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
    return std::move(*published);
  }
  if (!options.scheduler_names.empty()) {
    live.settings.scheduler_names = options.scheduler_names;
  } else if (live.settings.scheduler_names == Settings{}.scheduler_names) {
    AssumeNames(used, live);
  }
  return live;
}

}  // namespace muster
