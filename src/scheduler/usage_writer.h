#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "model/usage.h"
#include "scheduler/complaints.h"
#include "scheduler/write_channel.h"

namespace muster {

// Stores UsageRecords, and then a copy of each namespace's rows in that namespace. It has one request in flight, so
// versions arrive in order, and it does not queue behind statuses. Only the latest version of an object is written.
class UsageWriter {
 public:
  explicit UsageWriter(const WriteAccess& access)
      : access_(access), retry_(access.client.loop()), channel_(access, /*urgent=*/true) {}

  void Save(UsageRecord record);
  void Expire(const ObjectRef& record);

  // These leave out what waits to be tried again.
  bool is_saving() const { return !retry_.pending() && (record_in_flight_ || !records_.empty()); }
  bool idle() const { return !in_flight_; }

 private:
  using Rows = std::vector<UsageRecord::Row>;

  void SendNext();
  void SendRecord();
  void SendChore();
  void QueueCopies(UsageRecord record, const std::string& stored);
  void Queue(Write write);
  void BackOff(const ApiResponse& response);

  const WriteAccess& access_;
  std::map<std::string, UsageRecord> records_;  // By name, and so by day.
  std::map<std::string, Write> chores_;         // Copies and deletions, by path.
  std::deque<std::string> chore_order_;
  std::string copied_uid_;              // Of the record that was stored last.
  std::map<std::string, Rows> copied_;  // By namespace.
  bool in_flight_ = false;
  bool record_in_flight_ = false;
  int failures_ = 0;
  Complaints complaints_;
  Timer retry_;
  WriteChannel channel_;
};

}  // namespace muster
