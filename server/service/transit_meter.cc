#include "server/service/transit_meter.h"

#include <algorithm>
#include <utility>

#include "core/base/stopwatch.h"
#include "server/service/tcp_counts.h"
#include "server/stream/process_memory.h"

namespace mien {
namespace {

// For a descriptor: the connection has closed, or is not TCP.
constexpr int kNotFound = -2;

}  // namespace

TransitMeter::Reader::Reader(TransitMeter& meter, const std::string& peer, Report report)
    : meter_(meter), report_(std::move(report)) {
  const std::scoped_lock lock(meter.mutex_);
  if (meter.connections_.empty()) meter.changed_.notify_all();
  connection_ = &meter.connections_[peer];
  std::list<Reader*>& readers = connection_->readers;
  if (!readers.empty()) has_shared_ = readers.back()->has_shared_ = true;
  place_ = readers.insert(readers.end(), this);
}

TransitMeter::Reader::~Reader() {
  const std::scoped_lock lock(meter_.mutex_);
  connection_->readers.erase(place_);
  connection_->has_lost_a_call = true;
}

void TransitMeter::Reader::BeginRead() {
  const std::scoped_lock lock(meter_.mutex_);
  is_reading_ = true;
  has_shared_ = connection_->readers.size() > 1;
  arrived_bytes_ = reported_bytes_ = 0;
}

void TransitMeter::Reader::EndRead(size_t message_bytes) {
  const std::scoped_lock lock(meter_.mutex_);
  is_reading_ = false;
  connection_->in_transit_bytes -= static_cast<int64_t>(message_bytes);
}

void TransitMeter::Reader::Discard() {
  const std::scoped_lock lock(meter_.mutex_);
  if (std::exchange(is_reading_, false)) connection_->in_transit_bytes -= reported_bytes_;
}

void TransitMeter::Start(int port) {
  thread_ = std::thread([this, port] { Run(port); });
}

void TransitMeter::Stop() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

// A sweep costs a few system calls for each connection, so it is hurried only when memory grows.
void TransitMeter::Run(int port) {
  constexpr std::chrono::milliseconds kTick(10);
  constexpr int64_t kGrowthBytes = 4 << 20;
  constexpr double kRoutineSeconds = 0.25;
  int64_t least_resident = 0;
  for (Stopwatch since_sweep;;) {
    {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [this] { return stopping_ || !connections_.empty(); });
      if (changed_.wait_for(lock, kTick, [this] { return stopping_; })) return;
    }
    const int64_t resident = ResidentBytes();
    least_resident = std::min(least_resident, resident);
    if (resident - least_resident < kGrowthBytes && since_sweep.Seconds() < kRoutineSeconds)
      continue;
    least_resident = resident;
    since_sweep = {};
    Sweep(port);
  }
}

void TransitMeter::Sweep(int port) {
  // Only this thread removes connections or uses their descriptors, so it can ask the system
  // without holding up the calls.
  std::vector<decltype(connections_)::iterator> entries;
  {
    const std::scoped_lock lock(mutex_);
    for (auto entry = connections_.begin(); entry != connections_.end(); ++entry)
      entries.push_back(entry);
  }
  std::optional<std::map<std::string, int>> found;
  std::vector<Notice> notices;
  for (const auto& entry : entries) {
    auto& [peer, connection] = *entry;
    std::optional<int64_t> received = BytesReceived(connection.descriptor, peer);
    if (!received && connection.descriptor != kNotFound) {
      if (!found) found = FindConnections(port);
      connection.descriptor = found->contains(peer) ? found->at(peer) : kNotFound;
      received = BytesReceived(connection.descriptor, peer);
    }
    const std::scoped_lock lock(mutex_);
    if (received) {
      Apportion(connection, *received, notices);
    } else if (connection.readers.empty()) {
      connections_.erase(entry);
    }
  }
  // If room runs out, it is the uploads that have only begun which are refused.
  std::ranges::sort(notices, std::greater(), &Notice::bytes);
  for (const Notice& notice : notices) notice.report(notice.bytes, notice.sure);
}

void TransitMeter::Apportion(Connection& connection, int64_t received_bytes,
                             std::vector<Notice>& notices) {
  constexpr int64_t kWorthRepeating = 16 << 10;
  // A count that has fallen is a new connection's, from the same port.
  const int64_t before = std::exchange(connection.received_bytes, received_bytes);
  const int64_t more = received_bytes - (received_bytes < before ? 0 : before);
  int64_t most = 0;
  double sum = 0;
  const bool has_lost_a_call = std::exchange(connection.has_lost_a_call, false);
  for (Reader* reader : connection.readers) {
    if (!reader->is_reading_) continue;
    if (has_lost_a_call) reader->has_shared_ = true;
    most = std::max(most, reader->arrived_bytes_ += more);
    sum += static_cast<double>(reader->arrived_bytes_);
  }
  // Headers and the data of refused calls never become messages. They are forgotten here, since no
  // more can be in transit than has come since the oldest read began.
  connection.in_transit_bytes = std::clamp<int64_t>(connection.in_transit_bytes + more, 0, most);
  for (Reader* reader : connection.readers) {
    if (!reader->is_reading_ || sum == 0) continue;
    const auto bytes = static_cast<int64_t>(static_cast<double>(connection.in_transit_bytes) *
                                            (static_cast<double>(reader->arrived_bytes_) / sum));
    if (std::exchange(reader->reported_bytes_, bytes) != bytes || bytes > kWorthRepeating)
      notices.push_back({reader->report_, bytes, !reader->has_shared_});
  }
}

}  // namespace mien
