#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "model/node_request.h"
#include "objects/writes/node_requests.h"
#include "scheduler/complaints.h"
#include "scheduler/write_channel.h"

namespace muster {

// Creates and deletes the objects of requests for nodes. The writes of one request go in order, and requests side by
// side.
class NodeRequester {
 public:
  // `refused` is told when the API server will not take a request.
  NodeRequester(const WriteAccess& access, std::function<void(NodeRequestAnswer)> refused)
      : access_(access), refused_(std::move(refused)), channel_(access, /*urgent=*/true) {}

  void Create(const NodeRequest& request);
  // What has yet to be created of it never is.
  void Delete(const std::string& name);

 private:
  struct Errand {
    explicit Errand(EventLoop& loop) : retry(loop) {}

    std::deque<Write> writes;
    bool under_way = false;  // The first is in flight, or waits to be tried again.
    int failures = 0;
    Timer retry;
  };

  NodeRequestHome Home() const;
  Errand& ErrandOf(const std::string& name);
  void Pump();
  void SendFirst(const std::string& name);
  void Answered(const std::string& name, const ApiResponse& response);

  const WriteAccess& access_;
  const std::function<void(NodeRequestAnswer)> refused_;
  std::map<std::string, Errand> errands_;  // By request.
  int under_way_ = 0;
  Complaints complaints_;
  WriteChannel channel_;
};

}  // namespace muster
