#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace mien {

// gRPC says nothing of a message until it holds all of it, whatever its size. So this watches how
// much each connection has received beyond the messages that came of it, and tells the calls that
// are reading from that connection. Any thread may use it.
class TransitMeter {
  struct Connection;

 public:
  // Called on the meter's thread, perhaps after the Reader has gone. Calls that share a connection
  // can be told only an estimate, and are not `sure`.
  using Report = std::function<void(int64_t bytes, bool sure)>;

  // One call. The meter must outlive it.
  class Reader {
   public:
    Reader(TransitMeter& meter, const std::string& peer, Report report);
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;
    ~Reader();

    void BeginRead();
    void EndRead(size_t message_bytes);
    // The server ends the call, which frees what it was told that it had.
    void Discard();

   private:
    friend class TransitMeter;

    TransitMeter& meter_;
    Connection* connection_ = nullptr;
    std::list<Reader*>::iterator place_;
    Report report_;
    bool is_reading_ = false;
    bool has_shared_ = false;
    // On the connection, since its read began.
    int64_t arrived_bytes_ = 0;
    int64_t reported_bytes_ = 0;
  };

  // Watches the connections to this port from now on.
  void Start(int port);
  void Stop();
  ~TransitMeter() { Stop(); }

 private:
  struct Connection {
    int descriptor = -1;
    int64_t received_bytes = 0;
    // Received, and not yet part of a whole message.
    int64_t in_transit_bytes = 0;
    // Since the last sweep. What it had received would look like another call's.
    bool has_lost_a_call = false;
    std::list<Reader*> readers;
  };
  struct Notice {
    Report report;
    int64_t bytes = 0;
    bool sure = false;
  };

  void Run(int port);
  void Sweep(int port);
  static void Apportion(Connection& connection, int64_t received_bytes,
                        std::vector<Notice>& notices);

  std::mutex mutex_;
  std::condition_variable changed_;
  bool stopping_ = false;
  // By peer.
  std::map<std::string, Connection> connections_;
  std::thread thread_;
};

}  // namespace mien
