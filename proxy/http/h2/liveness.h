#pragma once

#include <cstdint>

#include "proxy/http/h2/session.h"
#include "proxy/io/connection.h"

namespace cuttle::h2 {

// Finds out with PING whether a quiet backend is still there, and aborts the connection if not.
// On the connection's thread.
//
// A gRPC server (gRFC A8) allows one ping after each HEADERS or DATA that it sends, and otherwise
// one in five minutes. It forgives two more, and then drops the connection with all its calls. So
// pings are rationed: one when a response falls quiet, and one for the requests that come after.
class Liveness {
 public:
  // What passes with the connection to another thread.
  struct Ration {
    static constexpr int kPings = 2;

    int pings = kPings;
    io::Time last_answer;
  };

  Liveness(io::Connection& connection, Session& session, Ration ration);

  // A request has been opened.
  void OnRequest();
  // Bytes have come.
  void OnInput();
  // HEADERS or DATA have come.
  void OnMessageFrame();
  void OnPingAnswered();

  // Whether to give it another request: it is answering, and we could ask if it stopped.
  [[nodiscard]] bool trusted() const { return state_ < State::kOverdue && ration_.pings > 0; }
  // Whether there is nothing that it has yet to react to.
  [[nodiscard]] bool settled() const { return state_ == State::kHeard && !ping_in_flight_; }
  [[nodiscard]] Ration ration() const { return ration_; }

 private:
  // What has happened since the last input.
  enum class State : uint8_t { kHeard, kRequested, kPinged, kOverdue, kSilent };

  void OnTimer();
  void Ping();

  io::Connection& connection_;
  Session& session_;
  Ration ration_;
  State state_ = State::kHeard;
  // Whether a request or a part of a response has passed since the last ping.
  bool active_ = false;
  bool ping_in_flight_ = false;
  io::Timer timer_;
};

}  // namespace cuttle::h2
