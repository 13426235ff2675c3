#include "web/dashboard.h"

#include <array>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "dashboard_html.h"
#include "dashboard_script.h"
#include "dashboard_style.h"
#include "engine/explain/inspector.h"
#include "web/journal.h"
#include "web/leader_route.h"
#include "web/view_cache.h"
#include "web/view_json.h"
#include "web/views/cluster_view.h"
#include "web/views/job_list_view.h"
#include "web/views/job_page_view.h"
#include "web/views/teams_view.h"
#include "web/views/timeline_view.h"

namespace muster {
namespace {

// Trusted Types with no policy make the browser refuse to read any string as markup.
constexpr const char* kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

ServerResponse JsonResponse(std::string body) { return {.content_type = "application/json", .body = std::move(body)}; }

ServerResponse FileResponse(std::string_view type, std::string_view text) {
  return {.content_type = "text/" + std::string(type) + "; charset=utf-8", .body = std::string(text)};
}

// Says how far an answer can be believed.
void PutCaveats(boost::json::object& json, const ReplicaStatus& status) {
  json["time"] = FormatTime(status.known_at);
  PutText(json, "outage", status.problem);
  if (status.dry_run) json["dryRun"] = true;
}

class SnapshotView {
 public:
  explicit SnapshotView(const Sight& sight)
      : snapshot_{sight.status.known_at,
                  sight.inspector.Totals(),
                  sight.inspector.Nodes(),
                  sight.inspector.Queues(),
                  sight.inspector.Waiting(kMostWaiting),
                  sight.journal.RecentEvictions()} {}
  void Arrange() {}
  boost::json::object Page(const Query& /*query*/) const { return ViewAsJson(snapshot_); }

 private:
  static constexpr size_t kMostWaiting = 500;
  Snapshot snapshot_;
};

// A view, and the answers that have been written from it.
template <typename View>
struct Seen {
  ReplicaStatus status;
  View view;
  std::map<std::string, std::string> answers;  // By path and query.
};

class DashboardRoutes {
 public:
  explicit DashboardRoutes(DashboardSource source) : source_(std::move(source)), gate_(source_.post) {}

  using Route = std::function<ServerResponse(DashboardRoutes&, const ServerRequest&)>;
  ServerResponse Answer(const ServerRequest& request, const Route& route) {
    ServerResponse response;
    try {
      std::optional<ServerResponse> refusal = gate_.Refusal(request);
      response = refusal ? std::move(*refusal) : route(*this, request);
    } catch (const BadQuery& error) {
      response = {.status = 400, .body = std::string(error.what()) + '\n'};
    } catch (const std::runtime_error& error) {
      response = {.status = 503, .body = std::string(error.what()) + '\n'};
    }
    response.headers.emplace_back("Content-Security-Policy", kContentPolicy);
    response.headers.emplace_back("Cross-Origin-Resource-Policy", "same-origin");
    response.headers.emplace_back("Cache-Control", "no-store");
    return response;
  }

  ServerResponse Index(const ServerRequest& request) const {
    try {
      if (const std::optional<std::string> url = LeaderUrlFor(request, source_.status()))
        return {.status = 307,
                .body = "the leader is at " + *url + '\n',
                .headers = {{"Location", *url + QueryStringOf(request)}}};
    } catch (const std::runtime_error&) {
      // The page asks again, and shows what is wrong.
      return FileResponse("html", kDashboardHtml);
    }
    return FileResponse("html", kDashboardHtml);
  }

  ServerResponse Status(const ServerRequest& request) const {
    const ReplicaStatus status = source_.status();
    boost::json::object json;
    json["role"] = std::array{"leading", "reading", "standby"}.at(static_cast<size_t>(status.role));
    PutCaveats(json, status);
    if (status.known_at == Time{}) json.erase("time");
    if (status.leader) {
      boost::json::object& leader = json["leader"].emplace_object();
      leader["host"] = status.leader->host;
      leader["namespace"] = status.leader->ns;
      if (status.leader->dashboard) leader["port"] = status.leader->dashboard->port;
      PutText(leader, "url", LeaderUrlFor(request, status).value_or(""));
    }
    return JsonResponse(boost::json::serialize(json));
  }

  ServerResponse Job(const ServerRequest& request) {
    const Query query(request.query);
    const std::string name = query.Text("name");
    if (name.empty()) throw BadQuery("name: expected the name of a job or of one of its pods");
    const auto seen = Look<JobPageView>("job " + name, name);
    boost::json::object json = seen->view.Page(query);
    // An estimate plays the whole line, so all jobs share one.
    if (const std::optional<std::string> title = seen->view.InLineAs()) {
      if (const std::optional<StartRange> start = Look<JobListView>("jobs")->view.StartOf(*title))
        PutEstimate(json, *start);
    }
    PutCaveats(json, seen->status);
    return JsonResponse(boost::json::serialize(json));
  }

  template <typename View>
  static Route From(std::string key, boost::json::object (View::*write)(const Query&) const) {
    return [key = std::move(key), write](DashboardRoutes& routes, const ServerRequest& request) {
      constexpr size_t kMostAnswersKept = 16;
      const auto seen = routes.Look<View>(key);
      const std::string target = request.path + QueryStringOf(request);
      if (const auto kept = seen->answers.find(target); kept != seen->answers.end()) return JsonResponse(kept->second);
      boost::json::object json = (seen->view.*write)(Query(request.query));
      PutCaveats(json, seen->status);
      if (seen->answers.size() == kMostAnswersKept) seen->answers.clear();
      return JsonResponse(seen->answers[target] = boost::json::serialize(json));
    };
  }

 private:
  template <typename View, typename... Arguments>
  std::shared_ptr<Seen<View>> Look(const std::string& key, Arguments... arguments) {
    return cache_.Get<Seen<View>>(key, [&] {
      const auto seen = std::make_shared<std::optional<Seen<View>>>();
      source_.look([seen, arguments...](const Sight& sight) {
        seen->emplace(Seen<View>{sight.status, View(sight, arguments...)});
      });
      (*seen)->view.Arrange();
      return std::move(**seen);
    });
  }

  DashboardSource source_;
  Gate gate_;
  ViewCache cache_;
};

}  // namespace

void ServeDashboard(Server& server, DashboardSource source) {
  const auto routes = std::make_shared<DashboardRoutes>(std::move(source));
  const auto add = [&](std::string path, DashboardRoutes::Route route) {
    server.Route("GET", std::move(path), [routes, route = std::move(route)](const ServerRequest& request) {
      return routes->Answer(request, route);
    });
  };
  add("/", &DashboardRoutes::Index);
  add("/style.css", [](DashboardRoutes&, const ServerRequest&) { return FileResponse("css", kDashboardStyle); });
  add("/app.js", [](DashboardRoutes&, const ServerRequest&) { return FileResponse("javascript", kDashboardScript); });
  add("/api/v1/status", &DashboardRoutes::Status);
  add("/api/v1/snapshot", DashboardRoutes::From("snapshot", &SnapshotView::Page));
  add("/api/v1/cluster", DashboardRoutes::From("cluster", &ClusterView::Overview));
  add("/api/v1/node", DashboardRoutes::From("cluster", &ClusterView::Node));
  add("/api/v1/jobs", DashboardRoutes::From("jobs", &JobListView::Page));
  add("/api/v1/job", &DashboardRoutes::Job);
  add("/api/v1/timeline", DashboardRoutes::From("timeline", &TimelineView::Page));
  add("/api/v1/teams", DashboardRoutes::From("teams", &TeamsView::Page));
}

}  // namespace muster
