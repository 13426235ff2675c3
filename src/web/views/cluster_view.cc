#include "web/views/cluster_view.h"

#include <algorithm>
#include <array>
#include <boost/json/value.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <span>
#include <string>
#include <utility>

#include "engine/explain/inspector.h"
#include "web/filter.h"
#include "web/journal.h"
#include "web/view_json.h"
#include "web/views/natural_order.h"

namespace muster {
namespace {

std::string_view ServiceOf(const MapGpu& gpu) {
  return std::array{"", "unavailable", "cordoned", "quarantined"}.at(static_cast<size_t>(gpu.service));
}

// The parts of a GPU that pods have, and that are held besides.
struct GpuShares {
  explicit GpuShares(const MapGpu& gpu) {
    for (const HolderView& holder : gpu.view.holders) (holder.pod.empty() ? held : used) += holder.milli;
    // Sevenths and thirds are rounded down.
    const auto whole = [](int milli) { return milli > kWholeGpu - 10 ? kWholeGpu : milli; };
    used = whole(used);
    held = whole(used + held) - used;
  }

  int used = 0;
  int held = 0;
};

boost::json::object GpuTotalsAsJson(const std::vector<MapNode>& nodes) {
  int64_t all = 0;
  int64_t used = 0;
  int64_t held = 0;
  int64_t free = 0;
  for (const MapNode& node : nodes) {
    for (const MapGpu& gpu : node.gpus) {
      const GpuShares shares(gpu);
      all += kWholeGpu;
      used += shares.used;
      if (gpu.service != MapGpu::Service::kInService) continue;
      held += shares.held;
      free += kWholeGpu - shares.used - shares.held;
    }
  }
  boost::json::object json;
  for (const auto& [key, milli] :
       {std::pair("all", all), {"used", used}, {"held", held}, {"free", free}, {"outOfUse", all - used - held - free}})
    PutNumber(json, key, static_cast<double>(milli) / kWholeGpu);
  return json;
}

bool IsWantedGpu(const MapGpu& gpu, const TextFilter& filter) {
  const GpuView& view = gpu.view;
  const bool free = gpu.service == MapGpu::Service::kInService && view.holders.empty();
  return filter.MatchesAny(
             {view.uuid, view.model, view.health ? HealthOf(view) : "", ServiceOf(gpu), free ? "free" : ""}) ||
         std::ranges::any_of(view.holders, [&](const HolderView& holder) {
           return filter.Matches(holder.job) ||
                  filter.Matches(holder.pod.empty() ? "held" : "pod " + holder.ns + '/' + holder.pod);
         });
}

// What a square of the map looks like.
struct Square {
  std::string_view service;
  bool suspect = false;
  bool held = false;
  bool wanted = true;
  std::vector<std::pair<size_t, int>> uses;  // The number of a job, and its thousandths.

  bool operator==(const Square&) const = default;
};

// A large cluster has tens of thousands of GPUs, so like neighbours are written once and jobs go by number.
class MapWriter {
 public:
  explicit MapWriter(const TextFilter& filter) : filter_(filter) {}

  // Nothing, unless the filter wants some GPU of the rack.
  void AddRack(std::span<const MapNode> nodes) {
    std::vector<bool> wanted;
    for (const MapNode& node : nodes) {
      const bool all = filter_.MatchesAny({node.name, node.domain, node.out_of_service});
      for (const MapGpu& gpu : node.gpus) wanted.push_back(all || IsWantedGpu(gpu, filter_));
    }
    const int64_t matches = std::count(wanted.begin(), wanted.end(), true);
    if (matches == 0) return;
    matches_ += matches;
    boost::json::array rows;
    size_t next = 0;
    for (const MapNode& node : nodes) {
      std::vector<std::pair<Square, int>> runs;
      for (const MapGpu& gpu : node.gpus) {
        Square square = SquareOf(gpu, wanted[next++]);
        if (runs.empty() || runs.back().first != square) runs.emplace_back(std::move(square), 0);
        ++runs.back().second;
      }
      boost::json::object& row = rows.emplace_back(boost::json::object()).get_object();
      row["name"] = node.name;
      boost::json::array& items = row["runs"].emplace_array();
      for (const auto& [square, count] : runs) items.emplace_back(RunAsJson(square, count));
    }
    boost::json::object& rack = racks_.emplace_back(boost::json::object()).get_object();
    rack["name"] = nodes[0].domain;
    rack["nodes"] = std::move(rows);
  }

  void Put(boost::json::object& json) && {
    json["matches"] = matches_;
    json["jobs"] = std::move(jobs_);
    json["racks"] = std::move(racks_);
  }

 private:
  Square SquareOf(const MapGpu& gpu, bool wanted) {
    Square square{.service = ServiceOf(gpu), .suspect = gpu.view.health == GpuHealth::kSuspect, .wanted = wanted};
    for (const HolderView& holder : gpu.view.holders) {
      square.held |= holder.pod.empty();
      if (holder.pod.empty()) continue;
      const auto [number, is_new] = numbers_.try_emplace(holder.job, jobs_.size());
      if (is_new) jobs_.emplace_back(holder.job);
      square.uses.emplace_back(number->second, holder.milli);
    }
    return square;
  }

  static boost::json::object RunAsJson(const Square& square, int count) {
    boost::json::object json;
    json["count"] = count;
    if (!square.service.empty()) json["service"] = square.service;
    if (square.suspect) json["suspect"] = true;
    if (square.held) json["held"] = true;
    if (!square.wanted) json["dim"] = true;
    if (square.uses.empty()) return json;
    boost::json::array& uses = json["uses"].emplace_array();
    for (const auto& [job, milli] : square.uses) uses.emplace_back(boost::json::array{job, milli});
    return json;
  }

  const TextFilter& filter_;
  int64_t matches_ = 0;
  boost::unordered_flat_map<std::string_view, size_t> numbers_;
  boost::json::array jobs_;
  boost::json::array racks_;
};

}  // namespace

ClusterView::ClusterView(const Sight& sight)
    : totals_(sight.inspector.Totals()), nodes_(sight.inspector.Map()), evictions_(sight.journal.RecentEvictions()) {}

void ClusterView::Arrange() {
  SortByKey(nodes_, [](const MapNode& node) {
    return std::tuple(node.domain.empty(), NaturalKey(node.domain), NaturalKey(node.name));
  });
}

boost::json::object ClusterView::Overview(const Query& query) const {
  const TextFilter filter(query.Text("filter"));
  boost::json::object json;
  json["nodes"] = nodes_.size();
  json["gpus"] = GpuTotalsAsJson(nodes_);
  json["waitingGangs"] = totals_.waiting_gangs;
  json["waitingPods"] = totals_.waiting_pods;
  MapWriter map(filter);
  for (auto first = nodes_.begin(); first != nodes_.end();) {
    const auto end =
        std::find_if(first, nodes_.end(), [&](const MapNode& node) { return node.domain != first->domain; });
    map.AddRack({std::exchange(first, end), end});
  }
  std::move(map).Put(json);
  boost::json::array& evictions = json["evictions"].emplace_array();
  for (const PastEviction& past : evictions_) {
    if (filter.MatchesAny({past.job, "pod " + past.evict.pod.Path(), past.evict.reason, past.evict.message}))
      evictions.emplace_back(ViewAsJson(past));
  }
  return json;
}

boost::json::object ClusterView::Node(const Query& query) const {
  boost::json::object json;
  json["name"] = query.Text("name");
  boost::json::array gpus;
  if (const auto node = std::ranges::find(nodes_, query.Text("name"), &MapNode::name); node != nodes_.end()) {
    PutText(json, "domain", node->domain);
    PutText(json, "outOfService", node->out_of_service);
    for (const MapGpu& gpu : node->gpus) {
      boost::json::object& item = gpus.emplace_back(ViewAsJson(gpu.view)).get_object();
      PutText(item, "service", std::string(ServiceOf(gpu)));
      PutText(item, "whyUnavailable", gpu.why_unavailable);
      if (gpu.parts > 0) item["parts"] = gpu.parts;
      if (gpu.user_unknown) item["userUnknown"] = true;
    }
  }
  json["gpus"] = std::move(gpus);
  return json;
}

}  // namespace muster
