#include "server/stream/fair_queue.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace mien {

FairQueue::AccountPath FairQueue::Find(const Task& task) {
  AccountPath path = {&root_};
  for (size_t level = 0; level + 1 < path.size(); ++level) {
    std::unique_ptr<Account>& member =
        path[level]->members[level < Caller::kLevels ? task.caller().groups[level]
                                                     : std::to_string(task.id())];
    if (!member) member = std::make_unique<Account>();
    path[level + 1] = member.get();
  }
  return path;
}

void FairQueue::Push(std::shared_ptr<Task> task) {
  const AccountPath path = Find(*task);
  for (size_t level = 1; level < path.size(); ++level) {
    Account& account = *path[level];
    if (account.is_active()) continue;
    account.used_seconds = std::max(account.used_seconds, path[level - 1]->clock_seconds);
    account.arrival = ++arrivals_;
  }
  for (Account* account : path) ++account->waiting;
  path.back()->task = std::move(task);
}

std::shared_ptr<Task> FairQueue::Pop() {
  for (Account* account = &root_;;) {
    --account->waiting;
    ++account->running;
    if (account->task) return std::move(account->task);
    account = std::ranges::min_element(account->members, {}, [](const auto& entry) {
                const Account& member = *entry.second;
                return std::tuple(member.waiting == 0, member.used_seconds, member.arrival);
              })->second.get();
  }
}

void FairQueue::Charge(const Task& task, double seconds) {
  const AccountPath path = Find(task);
  for (Account* account : path) {
    account->used_seconds += seconds;
    --account->running;
  }
  for (size_t level = path.size() - 1; level > 0; --level)
    path[level - 1]->Advance(seconds, *path[level]);
}

void FairQueue::Account::Advance(double seconds, const Account& user) {
  int sharers = user.is_active() ? 0 : 1;
  double least_used = INFINITY;
  for (const auto& [name, member] : members) {
    if (!member->is_active()) continue;
    ++sharers;
    least_used = std::min(least_used, member->used_seconds);
  }
  if (!is_active()) return members.clear();
  clock_seconds = std::max(clock_seconds + seconds / sharers, least_used);
  std::erase_if(members, [this](const auto& entry) {
    return !entry.second->is_active() && entry.second->used_seconds <= clock_seconds;
  });
}

}  // namespace mien
