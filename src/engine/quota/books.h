#pragma once

#include <array>
#include <string>

#include "engine/quota/quota.h"
#include "model/time.h"

namespace muster {

// What a queue, or one user in it, has taken.
struct Books {
  std::array<Amounts, kAccounts> accounts;
  int running_gangs = 0;
  int waiting_gangs = 0;

  int64_t Amount(Account account, ResourceId resource) const { return accounts[Index(account)][resource]; }
  int64_t Taken(ResourceId resource) const {
    return Amount(Account::kUsed, resource) + Amount(Account::kPromised, resource);
  }
  void Post(const Usage& usage, int sign) {
    for (const Usage::Posting& posting : usage.postings)
      accounts[Index(posting.account)].Add(posting.resource, sign * posting.amount);
    running_gangs += sign * usage.running_gangs;
    waiting_gangs += sign * usage.waiting_gangs;
  }
};

// The decaying mean of a dominant share of the cluster.
struct PastShare {
  double mean = 0;
  Time at;
};

struct UserAccount {
  Books books;
  PastShare past;
};

// What fair share knows of a queue, or of one user in it, in a form that can be stored.
struct RecentShare {
  std::string queue;
  std::string user;  // Empty for the queue itself.
  double current = 0;
  double past = 0;

  bool operator==(const RecentShare&) const = default;
};

}  // namespace muster
