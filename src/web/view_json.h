#pragma once

// The JSON of the views, shared by the API and by `-o json`. Empty texts and false flags are left out.

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "web/snapshot.h"

namespace muster {

std::string_view NameOf(GangView::State state);
// `Unknown` where no agent watches the GPU.
std::string_view HealthOf(const GpuView& gpu);

void PutText(boost::json::object& json, std::string_view key, const std::string& text);
void PutNumber(boost::json::object& json, std::string_view key, double number);
boost::json::array TextsAsJson(const std::vector<std::string>& texts);
void PutEstimate(boost::json::object& json, const StartRange& start);

boost::json::object ViewAsJson(const HolderView& holder);
boost::json::object ViewAsJson(const GpuView& gpu);
boost::json::object ViewAsJson(const NodeView& node);
boost::json::object ViewAsJson(const QueueView& queue);
boost::json::object ViewAsJson(const GangView& gang);
boost::json::object ViewAsJson(const JobView& job);
boost::json::object ViewAsJson(const GangDetails::Part& part);
boost::json::object ViewAsJson(const GangDetails::Member& member);
boost::json::object ViewAsJson(const GangDetails& details);
boost::json::object ViewAsJson(const PastEviction& eviction);
boost::json::object ViewAsJson(const Snapshot& snapshot);

template <typename View>
boost::json::array ViewsAsJson(const std::vector<View>& views) {
  boost::json::array items;
  items.reserve(views.size());
  for (const View& view : views) items.emplace_back(ViewAsJson(view));
  return items;
}

}  // namespace muster
