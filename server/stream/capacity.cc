#include "server/stream/capacity.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <ranges>
#include <utility>

#include "core/base/error.h"
#include "server/stream/ending.h"

namespace mien {
namespace {

constexpr double kMicrocoresInCore = 1e6;
// Shares of the cores. The rest is for bursts, files and single pictures.
constexpr double kLoadToAdmit = 0.75;
constexpr double kLoadToKeep = 0.9;

int64_t ToMicrocores(double cores) { return std::llround(cores * kMicrocoresInCore); }

// Large calls leave the last eighth to small ones, and new calls leave half of that to those that
// are under way.
bool IsSmall(int64_t bytes, int64_t total) {
  return bytes <= std::max(total / 32, 2 * Capacity::kCallBytes);
}
int64_t MostForLargeCalls(int64_t total) { return total - total / 8; }
int64_t MostForNewCalls(int64_t total) { return total - total / 16; }

std::string MachineOf(const Caller& caller) { return caller.groups[0] + caller.groups[1]; }

}  // namespace

void Capacity::Lease::Open() {
  const std::scoped_lock lock(capacity_.mutex_);
  if (capacity_.closed_) throw BusyError("{}", Ending::ShuttingDown().message);
  Hold({1, kCallBytes, 0, 0});
  place_ = capacity_.leases_.insert(capacity_.leases_.end(), this);
  NoteUse();
}

void Capacity::Lease::Release() {
  const std::scoped_lock lock(capacity_.mutex_);
  if (held_[kCalls] == 0) return;
  Hold({});
  capacity_.leases_.erase(place_);
}

void Capacity::Lease::HoldWork(int64_t bytes) {
  const std::scoped_lock lock(capacity_.mutex_);
  if (held_[kCalls] == 0) return;
  Amounts wanted = held_;
  wanted[kBytes] = kCallBytes + held_[kMessageBytes] + bytes;
  Hold(wanted);
}

void Capacity::Lease::HoldMessages(int64_t bytes) {
  // So that a camera's few small frames are never refused.
  constexpr int64_t kPartOfCallBytes = 256 << 10;
  const std::scoped_lock lock(capacity_.mutex_);
  if (held_[kCalls] == 0) return;
  Amounts wanted = held_;
  wanted[kMessageBytes] = std::max<int64_t>(0, bytes - kPartOfCallBytes);
  wanted[kBytes] += wanted[kMessageBytes] - held_[kMessageBytes];
  Hold(wanted);
}

void Capacity::Lease::GoLive() {
  const std::scoped_lock lock(capacity_.mutex_);
  if (held_[kCalls] == 0) return;
  Amounts wanted = held_;
  wanted[kMicrocores] = capacity_.GuessLoad();
  Hold(wanted);
  capacity_.leases_.splice(capacity_.leases_.end(), capacity_.leases_, place_);
}

void Capacity::Lease::NoteLoad(double cores) {
  // A stream that wants more than this drops frames of its own, since the lighter ones go first.
  constexpr double kMostCores = 0.5;
  const std::scoped_lock lock(capacity_.mutex_);
  if (held_[kCalls] == 0) return;
  const int64_t load =
      ToMicrocores(std::min(cores, kMostCores * std::min(1.0, capacity_.room_.cores)));
  capacity_.used_[kMicrocores] += load - std::exchange(held_[kMicrocores], load);
  is_measured_ = true;
}

bool Capacity::Lease::IsEvicted() const {
  const std::scoped_lock lock(capacity_.mutex_);
  return evicted_;
}

void Capacity::Lease::Hold(const Amounts& wanted) {
  for (const Resource resource : {kCalls, kMicrocores, kMessageBytes, kBytes}) {
    if (wanted[resource] > held_[resource]) capacity_.MakeRoom(resource, *this, wanted[resource]);
  }
  for (size_t i = 0; i < kResourceCount; ++i) capacity_.used_[i] += wanted[i] - held_[i];
  held_ = wanted;
  capacity_.RememberSize(*this);
}

int64_t Capacity::Total(Resource resource) const {
  return Amounts{room_.calls, room_.bytes, room_.message_bytes,
                 ToMicrocores(kLoadToAdmit * room_.cores)}[resource];
}

int64_t Capacity::Ceiling(Resource resource, const Lease& asker, int64_t wanted) const {
  const int64_t total = Total(resource);
  if (resource == kCalls || resource == kMicrocores) return total;
  if (!IsSmall(wanted, total)) return MostForLargeCalls(total);
  return asker.held_[kCalls] == 0 ? MostForNewCalls(total) : total;
}

int64_t Capacity::Leaving(Resource resource) const {
  int64_t sum = 0;
  for (const Lease* lease : leases_) sum += lease->evicted_ ? lease->held_[resource] : 0;
  return sum;
}

int64_t Capacity::MeasuredLoad() const {
  int64_t sum = 0;
  for (const Lease* lease : leases_)
    sum += lease->is_measured_ && !lease->evicted_ ? lease->held_[kMicrocores] : 0;
  return sum;
}

// Like the streams that are there, within bounds, so that neither silent nor greedy ones mislead.
int64_t Capacity::GuessLoad() const {
  constexpr double kCameraCores = 0.025;
  const int64_t streams = std::ranges::count_if(
      leases_, [](const Lease* lease) { return lease->is_measured_ && !lease->evicted_; });
  const int64_t guess = streams == 0
                            ? ToMicrocores(kCameraCores)
                            : std::clamp(MeasuredLoad() / streams, ToMicrocores(kCameraCores / 5),
                                         ToMicrocores(kCameraCores * 4));
  return std::min(guess, Total(kMicrocores));
}

void Capacity::MakeRoom(Resource resource, const Lease& asker, int64_t wanted) {
  const bool is_memory = resource == kBytes || resource == kMessageBytes;
  const int64_t ceiling = Ceiling(resource, asker, wanted);
  const int64_t more = wanted - asker.held_[resource];
  if (wanted > ceiling) {
    throw LimitError(
        "the input needs {} MiB{}, and the server's --max-memory gives one call {} MiB",
        (wanted >> 20) + 1, resource == kMessageBytes ? " for its messages" : "", ceiling >> 20);
  }
  if (used_[resource] + more <= ceiling) return;
  // Nobody is evicted unless that makes room enough.
  std::vector<Lease*> victims;
  for (int64_t lacking = used_[resource] + more - Leaving(resource) - ceiling; lacking > 0;) {
    Lease* victim = FindVictim(resource, asker, more);
    if (victim == nullptr && is_memory) victim = FindHog(resource, asker, wanted);
    if (victim == nullptr || asker.evicted_) {
      for (Lease* spared : victims) spared->evicted_ = false;
      throw BusyError("{}", DescribeFull(resource));
    }
    victims.emplace_back(victim)->evicted_ = true;
    lacking -= victim->held_[resource];
  }
  // The evicted take a moment to go, and until then only a little may be promised twice.
  if (is_memory && used_[resource] + more > Total(resource) + Total(resource) / 8)
    throw BusyError("{}", DescribeFull(resource));
}

// Goes down the levels of callers, always into the group that holds most. The level at which that
// group is not the asker's decides whether the eviction would be fair.
Capacity::Lease* Capacity::FindVictim(Resource resource, const Lease& asker, int64_t more) const {
  std::vector<Lease*> group;
  std::ranges::copy_if(leases_, std::back_inserter(group), [&](const Lease* lease) {
    return !lease->evicted_ && lease->held_[resource] > 0;
  });
  if (group.empty()) return nullptr;
  std::optional<int64_t> theirs;
  int64_t askers = asker.held_[resource] + more;
  for (size_t level = 0; level < Caller::kLevels; ++level) {
    const std::string_view own = asker.caller_.groups[level];
    std::map<std::string_view, int64_t> sums;
    for (const Lease* lease : group) sums[lease->caller_.groups[level]] += lease->held_[resource];
    const auto [name, sum] =
        *std::ranges::max_element(sums, {}, [](const auto& entry) { return entry.second; });
    if (!theirs && name != own) {
      theirs = sum;
      askers = sums[own] + more;
    }
    std::erase_if(group, [&](const Lease* lease) { return lease->caller_.groups[level] != name; });
  }
  Lease* victim =
      resource == kMicrocores ? group.back() : std::ranges::max(group, {}, [&](const Lease* lease) {
        return std::pair(lease->held_[resource], ~lease->last_use_);
      });
  return theirs && *theirs - victim->held_[resource] >= askers ? victim : nullptr;
}

// One huge call may not keep out much smaller ones, even if it is its client's only call. But huge
// calls start small too, and if they evicted each other none would finish. So a large request
// counts as the largest that its machine has lately made, and a large message evicts none.
Capacity::Lease* Capacity::FindHog(Resource resource, const Lease& asker, int64_t wanted) const {
  if (!IsSmall(wanted, Total(resource))) {
    if (resource == kMessageBytes) return nullptr;
    if (const auto largest = largest_calls_.find(MachineOf(asker.caller_));
        largest != largest_calls_.end())
      wanted = std::max(wanted, largest->second);
  }
  int64_t others = -asker.held_[resource];
  for (const Lease* lease : leases_)
    others += lease->caller_.groups == asker.caller_.groups ? lease->held_[resource] : 0;
  for (Lease* lease : std::views::reverse(leases_)) {
    const int64_t askers = wanted + (lease->caller_.groups == asker.caller_.groups ? 0 : others);
    const int64_t held = lease->held_[resource];
    if (!lease->evicted_ && !IsSmall(held, Total(resource)) && held > 2 * askers) return lease;
  }
  return nullptr;
}

void Capacity::RememberSize(const Lease& lease) {
  constexpr size_t kMostMachines = 1000;
  if (used_[kBytes] < room_.bytes / 4 || largest_calls_.size() > kMostMachines)
    largest_calls_.clear();
  if (IsSmall(lease.held_[kBytes], room_.bytes)) return;
  int64_t& largest = largest_calls_[MachineOf(lease.caller_)];
  largest = std::max(largest, lease.held_[kBytes]);
}

void Capacity::ShedOverload() {
  const std::scoped_lock lock(mutex_);
  while (MeasuredLoad() > ToMicrocores(kLoadToKeep * room_.cores)) {
    Lease* newest = *std::ranges::find_if(std::views::reverse(leases_), [](const Lease* lease) {
      return !lease->evicted_ && lease->held_[kMicrocores] > 0;
    });
    // A stream that is alone harms no other.
    if (newest->held_[kMicrocores] == used_[kMicrocores] - Leaving(kMicrocores)) return;
    Lease* victim = FindVictim(kMicrocores, *newest, 0);
    (victim != nullptr ? victim : newest)->evicted_ = true;
  }
}

std::string Capacity::DescribeFull(Resource resource) const {
  if (resource == kCalls) return fmt::format("the server is full, with {} streams", used_[kCalls]);
  if (resource == kMicrocores) {
    return fmt::format(
        "the server is full, with live streams on {:.0f}% of its time",
        100 * static_cast<double>(used_[resource]) / kMicrocoresInCore / room_.cores);
  }
  return fmt::format("the server is full, with {} of its {} MiB for {} in use",
                     used_[resource] >> 20, Total(resource) >> 20,
                     resource == kBytes ? "calls" : "messages");
}

std::string Capacity::WhyFull() const {
  const std::scoped_lock lock(mutex_);
  if (closed_) return Ending::ShuttingDown().message;
  if (used_[kCalls] >= room_.calls) return DescribeFull(kCalls);
  if (used_[kBytes] + kCallBytes > MostForNewCalls(room_.bytes)) return DescribeFull(kBytes);
  if (used_[kMicrocores] + GuessLoad() > Total(kMicrocores)) return DescribeFull(kMicrocores);
  return {};
}

void Capacity::Resize(const Room& room) {
  const std::scoped_lock lock(mutex_);
  room_ = room;
}

void Capacity::Close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
}

Room Capacity::room() const {
  const std::scoped_lock lock(mutex_);
  return room_;
}

Room Capacity::used() const {
  const std::scoped_lock lock(mutex_);
  return {used_[kCalls], used_[kBytes], used_[kMessageBytes],
          static_cast<double>(used_[kMicrocores]) / kMicrocoresInCore};
}

}  // namespace mien
