#pragma once

#include <string>
#include <vector>

#include "model/usage.h"
#include "objects/writes/write.h"

namespace muster {

// Each creates or replaces its object in one request.
Write UsageRecordWrite(const UsageRecord& record);
// A copy of one namespace's rows in that namespace, for those who may see no other. It goes when the record does.
Write NamespaceUsageWrite(const UsageRecord& record, const std::string& ns, const std::vector<UsageRecord::Row>& rows);

Write UsageRecordDeletion(const ObjectRef& record);

// One line of JSON, with its line break.
std::string JobLogLine(const JobRecord& job, Time now);

}  // namespace muster
