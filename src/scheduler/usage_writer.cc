#include "scheduler/usage_writer.h"

#include <utility>

#include "kube/backoff.h"
#include "objects/writes/usage.h"

namespace muster {
namespace {

// Empty if the answer is malformed.
std::string UidInAnswer(const std::string& body) {
  try {
    JsonParser parser;
    return std::string(parser.Parse(body)["metadata"]["uid"].String());
  } catch (const std::runtime_error&) {
    return {};
  }
}

}  // namespace

void UsageWriter::Save(UsageRecord record) {
  if (access_.api_version(record.ref.kind).empty()) return;
  const std::string name = record.ref.name;
  records_.insert_or_assign(name, std::move(record));
  // A new version is worth a try at once, as the process may be stopping.
  retry_.Cancel();
  SendNext();
}

void UsageWriter::Expire(const ObjectRef& record) {
  if (access_.api_version(record.kind).empty()) return;
  records_.erase(record.name);
  Queue(UsageRecordDeletion(record));
  SendNext();
}

void UsageWriter::Queue(Write write) {
  const std::string path = write.path;
  if (chores_.insert_or_assign(path, std::move(write)).second) chore_order_.push_back(path);
}

void UsageWriter::SendNext() {
  if (in_flight_ || retry_.pending()) return;
  if (!records_.empty()) return SendRecord();
  if (!chores_.empty()) SendChore();
}

void UsageWriter::SendRecord() {
  UsageRecord record = std::move(records_.extract(records_.begin()).mapped());
  in_flight_ = record_in_flight_ = true;
  Write write = UsageRecordWrite(record);
  channel_.Send(std::move(write), [this, record = std::move(record)](const ApiResponse& response) {
    in_flight_ = record_in_flight_ = false;
    if (response.ok()) {
      failures_ = 0;
      QueueCopies(record, response.body);
    } else if (response.transient() || response.status == 403 || response.status == 409) {
      records_.try_emplace(record.ref.name, record);
      BackOff(response);
    } else {
      complaints_.Log("could not store usage: " + response.Message());
    }
    SendNext();
  });
}

void UsageWriter::QueueCopies(UsageRecord record, const std::string& stored) {
  record.ref.uid = UidInAnswer(stored);
  if (record.ref.uid.empty()) return;
  if (std::exchange(copied_uid_, record.ref.uid) != record.ref.uid) copied_.clear();
  std::map<std::string, Rows> by_namespace;
  for (const UsageRecord::Row& row : record.rows) {
    if (row.key.ns != kOtherNames) by_namespace[row.key.ns].push_back(row);
  }
  for (const auto& [ns, rows] : by_namespace) {
    if (copied_[ns] != rows) Queue(NamespaceUsageWrite(record, ns, rows));
  }
  copied_ = std::move(by_namespace);
}

void UsageWriter::SendChore() {
  const Write write = std::move(chores_.extract(chore_order_.front()).mapped());
  chore_order_.pop_front();
  in_flight_ = true;
  channel_.Send(write, [this, write](const ApiResponse& response) {
    in_flight_ = false;
    if (response.transient()) {
      if (!chores_.contains(write.path)) Queue(write);
      BackOff(response);
    } else if (!response.ok() && response.status != 404) {  // 404: the namespace or the record has gone.
      complaints_.Log("could not copy or delete usage: " + response.Message());
    }
    SendNext();
  });
}

void UsageWriter::BackOff(const ApiResponse& response) {
  complaints_.Log("could not store usage: " + response.Message());
  retry_.Start(BackoffAfter(++failures_, std::chrono::minutes(1)), [this] { SendNext(); });
}

}  // namespace muster
