#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

namespace cuttle::proxy {

class Worker;

// Spreads client connections evenly over the workers. SO_REUSEPORT does that by a hash, which is
// even only for large numbers: a few long HTTP/2 connections would leave some workers idle. So a
// worker that has clearly more than another hands it the connection that it has just accepted.
//
// Any worker may call it, once all have joined.
class ConnectionBalancer {
 public:
  explicit ConnectionBalancer(int workers) : seats_(workers) {}

  void Join(int index, Worker& worker) { seats_[index].worker = &worker; }

  // Chooses the worker for a connection that this one has accepted, and counts it there.
  Worker& Assign(int index) {
    Seat* least = &seats_[index];
    int64_t fewest = least->connections;
    const int64_t own = fewest;
    for (Seat& seat : seats_) {
      if (const int64_t count = seat.connections; count < fewest) {
        least = &seat;
        fewest = count;
      }
    }
    // The margin spares most connections of a busy proxy the trip to another thread.
    Seat& chosen = own > fewest + (fewest / 8) ? *least : seats_[index];
    ++chosen.connections;
    return *chosen.worker;
  }

  void Count(int index, int change) { seats_[index].connections += change; }

 private:
  struct alignas(64) Seat {
    Worker* worker = nullptr;
    std::atomic<int64_t> connections = 0;
  };

  std::vector<Seat> seats_;
};

}  // namespace cuttle::proxy
