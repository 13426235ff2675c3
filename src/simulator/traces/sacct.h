#pragma once

#include <set>
#include <string>
#include <vector>

#include "simulator/traces/columns.h"
#include "simulator/traces/trace.h"

namespace muster {

// What is particular to a list of jobs that Slurm's `sacct -P` printed.

bool IsSacctHeader(const Csv::Row& header);
// Throws, with the command to run, if the file is from sacct but cannot give the jobs' GPUs.
void RequireSacctGpus(const Columns& file);
// Leaves one row for each job that ran, and notes the rest and whatever is read otherwise than Slurm means it.
void KeepSacctJobsThatRan(Columns& file, const TraceNotes& note);
// Its Elapsed, if any, is only the time so far.
bool StillRunsInSacct(const Columns& file, const Csv::Row& row);

// Takes jobs' amounts from AllocTRES or ReqTRES. The file must outlive this.
class SacctAmounts {
 public:
  // `models` are those of the cluster's GPUs.
  SacctAmounts(const Columns& file, std::vector<std::string> models) : file_(file), models_(std::move(models)) {}

  // Sets the amounts of the whole job, and returns the number of nodes that it had, or 0.
  int Read(const Csv::Row& row, TraceJob& job);
  // Of what was assumed in the rows so far.
  void Note(const TraceNotes& note) const;

 private:
  std::string ModelOfType(const std::string& type) const;

  const Columns& file_;
  std::vector<std::string> models_;
  std::set<std::string> unheeded_types_;
  std::set<std::string> mig_types_;
  RowTally with_gpus_;
  RowTally without_gpus_;
  RowTally sharing_;
};

}  // namespace muster
