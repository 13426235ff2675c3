#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>
#include <functional>
#include <map>
#include <memory>
#include <string>

namespace muster {

// Keeps each view for so long that making them all again takes a small part of one core, however many people watch and
// however large the cluster is. Server thread only.
class ViewCache {
 public:
  using Clock = std::chrono::steady_clock;
  struct Clocks {
    std::function<Clock::time_point()> now = Clock::now;
    // Of the whole process, so that a scheduler with much else to do is asked less often.
    std::function<Clock::duration()> cpu = [] {
      return Clock::duration(std::chrono::seconds(std::clock())) / CLOCKS_PER_SEC;
    };
  };

  static constexpr int kRestPerWork = 40;
  static constexpr std::chrono::seconds kShortestLife{1};
  static constexpr std::chrono::seconds kLongestLife{60};

  ViewCache() = default;
  explicit ViewCache(Clocks clocks) : clocks_(std::move(clocks)) {}

  // Throws what `make` throws. Requires: a key always has the same type.
  template <typename View>
  std::shared_ptr<View> Get(const std::string& key, const std::function<View()>& make) {
    const Clock::time_point now = clocks_.now();
    std::erase_if(kept_, [now](const auto& item) { return now >= item.second.made + kLongestLife; });
    if (const auto found = kept_.find(key); found != kept_.end()) {
      found->second.asked = now;
      if (now < found->second.made + LifeOf(found->second, now))
        return std::static_pointer_cast<View>(found->second.view);
    }
    const Clock::duration before = clocks_.cpu();
    auto view = std::make_shared<View>(make());
    kept_[key] = {view, clocks_.cpu() - before, clocks_.now(), now};
    return view;
  }

 private:
  struct Kept {
    std::shared_ptr<void> view;
    Clock::duration cost;
    Clock::time_point made;
    Clock::time_point asked;
  };

  // The views that someone is watching have equal parts of the time.
  Clock::duration LifeOf(const Kept& kept, Clock::time_point now) const {
    const auto watched = std::ranges::count_if(
        kept_, [now](const auto& item) { return now < item.second.asked + std::chrono::seconds(10); });
    return std::max<Clock::duration>(kShortestLife, kept.cost * kRestPerWork * watched);
  }

  Clocks clocks_;
  std::map<std::string, Kept> kept_;
};

}  // namespace muster
