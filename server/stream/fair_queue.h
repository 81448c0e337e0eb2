#pragma once

#include <map>
#include <memory>
#include <string>

#include "server/stream/caller.h"

namespace mien {

// From the most urgent.
enum class Lane : uint8_t {
  // Live streams whose frames take a few milliseconds.
  kQuickLive,
  // Live streams that are new, or large, or greedy.
  kSlowLive,
  // Files and single pictures.
  kBatch,
};

// Work that comes a step at a time.
class Task {
 public:
  // No two tasks that exist at once may have one `id`.
  Task(Caller caller, uint64_t id) : caller_(std::move(caller)), id_(id) {}
  virtual ~Task() = default;

  // Does one input's work, and says whether there is more. Must not throw.
  virtual bool Step() = 0;
  // For its next step. Must not block.
  virtual Lane lane() const { return Lane::kBatch; }

  const Caller& caller() const { return caller_; }
  uint64_t id() const { return id_; }

 private:
  Caller caller_;
  uint64_t id_;
};

// The order of one lane's steps. At each level of Caller, and last among a connection's tasks, the
// one that has used the least time goes next (hierarchical fair queueing). So a client gains
// nothing by making more calls, or short ones. Not thread-safe.
class FairQueue {
 public:
  void Push(std::shared_ptr<Task> task);
  std::shared_ptr<Task> Pop();
  // Once after each Pop. A task that has more to do is pushed first, so that its debt is kept.
  void Charge(const Task& task, double seconds);
  bool empty() const { return root_.waiting == 0; }

 private:
  struct Account {
    bool is_active() const { return waiting + running > 0; }
    // Moves the clock on by a member's step, and forgets the idle members that owe nothing.
    void Advance(double seconds, const Account& user);

    // On the clock of the account above.
    double used_seconds = 0;
    // Ties go to the one that became active first.
    uint64_t arrival = 0;
    // Tasks at or below it.
    int waiting = 0;
    int running = 0;
    // What each member would have used by now, were all served at once. Newcomers start from it,
    // so time spent idle is not saved up.
    double clock_seconds = 0;
    std::map<std::string, std::unique_ptr<Account>> members;
    std::shared_ptr<Task> task;
  };
  using AccountPath = std::array<Account*, Caller::kLevels + 2>;

  // From the root down.
  AccountPath Find(const Task& task);

  Account root_;
  uint64_t arrivals_ = 0;
};

}  // namespace mien
