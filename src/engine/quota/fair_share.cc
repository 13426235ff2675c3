#include <algorithm>
#include <chrono>
#include <cmath>
#include <vector>

#include "engine/base/mig.h"
#include "engine/quota/queue_tree.h"

namespace muster {

namespace {

// About what one GPU-second in a large cluster has faded to after twenty half-lives.
constexpr double kNegligibleShare = 1e-14;

}  // namespace

double QueueTree::Share(const Books& books) const {
  const Amounts& used = books.accounts[Index(Account::kUsed)];
  double share = 0;
  for (size_t i = 0; i < used.size(); ++i) {
    const auto resource = static_cast<ResourceId>(i);
    const int64_t all = resource == kPodsId || used[resource] == 0 ? 0 : supply_.Total(resource);
    // MIG slices count under the GPUs that they are part of.
    if (all > 0 && (resource <= kGpuId || MigSliceMilli(names_.name(resource)) == 0))
      share = std::max(share, static_cast<double>(used[resource]) / static_cast<double>(all));
  }
  return share;
}

double QueueTree::MeanAt(const PastShare& past, double share, Time now) const {
  if (now <= past.at) return past.mean;
  if (settings_.usage_half_life <= Duration{0}) return 0;
  const double kept = std::exp2(-std::chrono::duration<double>(now - past.at) / settings_.usage_half_life);
  return past.mean * kept + share * (1 - kept);
}

// Brings the means up to date, before the shares that they follow change.
void QueueTree::Age(QueueNode& queue, UserId user, Time now) {
  const auto age = [&](const Books& books, PastShare& past) {
    if (past.at != now) past = {MeanAt(past, Share(books), now), now};
  };
  for (QueueNode* up = &queue; up && up != &root_; up = up->parent) age(up->total, up->past);
  if (user == UserId::kNobody) return;
  UserAccount& account = queue.users[user];
  age(account.books, account.past);
}

double QueueTree::WeightedShare(const QueueNode& queue, Time now) const {
  const double share = Share(queue.total);
  return (share + MeanAt(queue.past, share, now)) / std::max(queue.spec.weight, 1);
}

double QueueTree::UserShare(const QueueNode& queue, UserId user, Time now) const {
  const auto found = queue.users.find(user);
  if (found == queue.users.end()) return 0;
  const double share = Share(found->second.books);
  const double past = MeanAt(found->second.past, share, now);
  return share + (past < kNegligibleShare ? 0 : past);
}

std::vector<RecentShare> QueueTree::RecentShares(Time now) const {
  std::vector<RecentShare> shares;
  const auto add = [&](const QueueNode& queue, UserId user, const Books& books, const PastShare& past) {
    const double share = Share(books);
    const double mean = MeanAt(past, share, now);
    if (share + mean >= kNegligibleShare) shares.push_back({queue.name, NameOf(user), share, mean});
  };
  for (const auto& [name, queue] : nodes_) {
    add(*queue, UserId::kNobody, queue->total, queue->past);
    for (const auto& [user, account] : queue->users) add(*queue, user, account.books, account.past);
  }
  std::ranges::sort(shares, {}, [](const RecentShare& share) { return std::tie(share.queue, share.user); });
  return shares;
}

void QueueTree::Recall(const std::vector<RecentShare>& shares, Time as_of, Time now) {
  for (const RecentShare& share : shares) {
    QueueNode* queue = Find(share.queue);
    if (!queue) continue;
    PastShare& past = share.user.empty() ? queue->past : queue->users[UserNamed(share.user)].past;
    past = {MeanAt({share.past, as_of}, share.current, now), now};
  }
}

}  // namespace muster
