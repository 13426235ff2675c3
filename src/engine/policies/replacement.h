#pragma once

#include "engine/policies/plan.h"

namespace muster {

// A running gang keeps the place of a member that goes, for as long as its job can be expected to replace it.

// After each Sync of a gang with vacancies: drops those that nobody will come to, and holds the rest.
void KeepPlaces(Cluster& cluster, Gang& gang, const PlanSink& apply);

// For a new leader, which never saw the members go: a broken gang lacks pods like those that it still has.
void InferVacancies(Cluster& cluster, Gang& gang);

}  // namespace muster
