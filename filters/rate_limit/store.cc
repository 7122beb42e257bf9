#include "filters/rate_limit/store.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace cuttle::filters::rate_limit {
namespace {

using namespace std::chrono_literals;

constexpr int kMaxOutstanding = 4096;
constexpr size_t kMaxAddresses = 8;
constexpr std::chrono::seconds kTick = 1s;
// How long past the timeout a silent connection is kept.
constexpr auto kGrace = 2s;
// An idle connection is probed this often, so that its death is found before a request needs it.
constexpr auto kProbeInterval = 5s;
// Lateness stays in the status for this long, so that the status does not flap.
constexpr auto kLateInterval = 10s;

// The arithmetic of Buckets::Count, in microseconds. Returns the wait.
constexpr std::string_view kScript = R"(
local fixed, requests, burst, window = ARGV[1] == '1', ARGV[2] + 0, ARGV[3] + 0, ARGV[4] + 0
local time = redis.call('TIME')
local now = time[1] * 1e6 + time[2]
local spent, at = string.match(redis.call('GET', KEYS[1]) or '0 0', '(%S+) (%S+)')
local life = window - now % window
if fixed then
  spent = (now - now % window == at - at % window and spent or 0) + 1
  if spent > burst then return life end
else
  spent = math.max(math.min(spent, burst) - math.max(now - at, 0) * requests / window, 0) + 1
  if spent > burst then return math.ceil((spent - burst) * window / requests) end
  life = math.min(spent * window / requests, 1e17)
end
redis.call('SET', KEYS[1], string.format('%.17g %.0f', spent, now),
  'PX', string.format('%.0f', math.ceil(life / 1e3) + 1))
return 0
)";

// Only an error's code is repeated: its text may quote the command, and so the password.
absl::Status Unexpected(const redisReply& reply) {
  if (reply.type != REDIS_REPLY_ERROR) return absl::UnavailableError("it gave an unexpected reply");
  const std::string_view text(reply.str, std::min<size_t>(reply.len, 16));
  const std::string code(text.begin(), std::ranges::find_if_not(text, absl::ascii_isupper));
  const bool login = code == "WRONGPASS" || code == "NOAUTH";
  return absl::UnavailableError(absl::StrCat("it answered with the error ", code,
                                             login ? "; check the username and the password" : ""));
}

}  // namespace

Store::Store(sdk::Config config, StoreOptions options, const Limit& limit)
    : config_(config),
      options_(std::move(options)),
      limit_{limit.fixed_window ? "1" : "0", absl::StrCat(limit.requests),
             absl::StrCat(limit.burst), absl::StrCat(limit.window.count())} {}

std::shared_ptr<const Store::Answer> Store::Take(std::string_view key, cuttle_ticket ticket) {
  if (down_) return nullptr;
  if (++outstanding_ > kMaxOutstanding) {
    --outstanding_;
    return nullptr;
  }
  auto answer = std::make_shared<Answer>();
  Command command{absl::StrCat(options_.key_prefix, ":", key), Clock::now() + options_.timeout,
                  answer, ticket};
  {
    const std::scoped_lock lock(incoming_mutex_);
    incoming_.push_back(std::move(command));
  }
  config_.Wake();
  return answer;
}

void Store::OnWake() {
  std::vector<Command> commands;
  {
    const std::scoped_lock lock(incoming_mutex_);
    commands.swap(incoming_);
  }
  for (Command& command : commands) Submit(std::move(command));
}

void Store::Tick() {
  config_.SetIoTimer(kTick);
  const Clock::time_point now = Clock::now();
  if (phase_ == Phase::kDown) {
    Resolve();
  } else if (!sent_.empty() && now - last_progress_ > options_.timeout + kGrace) {
    OnBroken(absl::DeadlineExceededError("it does not answer"));
  } else if (phase_ == Phase::kReady) {
    const bool late = last_late_ && now - *last_late_ < kLateInterval;
    Report(late ? "it answers later than store.timeout" : "");
    if (sent_.empty() && now - last_progress_ > kProbeInterval) Probe();
  }
}

void Store::Resolve() {
  phase_ = Phase::kResolving;
  last_resolve_ = Clock::now();
  config_.Resolve(options_.host);
}

void Store::OnResolved(const sdk::ResolveResult& result) {
  if (!result.error.empty()) {
    return GoDown(absl::UnavailableError(absl::StrCat("DNS: ", result.error)));
  }
  untried_ips_.assign(result.addresses.begin(), result.addresses.end());
  if (untried_ips_.size() > kMaxAddresses) untried_ips_.resize(kMaxAddresses);
  Connect(absl::PermissionDeniedError("its address is loopback or link-local, and not allowed"));
}

void Store::Connect(const absl::Status& last_error) {
  while (!untried_ips_.empty()) {
    const bool allowed = config_.Connect(untried_ips_.front(), options_.port);
    untried_ips_.pop_front();
    if (allowed) return Handshake();
  }
  GoDown(last_error);
}

void Store::Handshake() {
  phase_ = Phase::kHandshaking;
  reader_ = ReplyReader();
  handshake_replies_due_ = 0;
  const auto send = [this](std::initializer_list<std::string_view> command) {
    config_.Send(FormatCommand(command));
    ++handshake_replies_due_;
  };
  if (options_.password && options_.username.empty()) send({"AUTH", *options_.password});
  if (!options_.username.empty()) send({"AUTH", options_.username, *options_.password});
  if (options_.database != 0) send({"SELECT", absl::StrCat(options_.database)});
  Probe();
}

// A real call, as a store that is read-only, full or without scripts would still answer PING.
void Store::Probe() {
  Send({.key = absl::StrCat(options_.key_prefix, ":probe"),
        .deadline = Clock::now() + options_.timeout});
}

void Store::Submit(Command command) {
  if (down_ || Clock::now() > command.deadline) {
    Complete(command);
  } else if (phase_ == Phase::kReady) {
    Send(std::move(command));
  } else {
    unsent_.push_back(std::move(command));
  }
}

void Store::Send(Command command) {
  // A probe has a limit of its own, so that it always writes, and its key goes at once.
  static const auto& probe = *new std::vector<std::string>{"0", "1000000", "1000000", "1000"};
  const std::vector<std::string>& limit = command.answer == nullptr ? probe : limit_;
  config_.Send(FormatCommand(std::to_array<std::string_view>(
      {"EVAL", kScript, "1", command.key, limit[0], limit[1], limit[2], limit[3]})));
  if (sent_.empty()) last_progress_ = Clock::now();
  sent_.push_back(std::move(command));
}

void Store::OnData(std::string_view data) {
  const absl::Status status =
      reader_.Feed(data, [this](const redisReply& reply) { return OnReply(reply); });
  if (!status.ok()) OnBroken(status);
}

absl::Status Store::OnReply(const redisReply& reply) {
  if (handshake_replies_due_ > 0) {
    --handshake_replies_due_;
    return reply.type == REDIS_REPLY_STATUS ? absl::OkStatus() : Unexpected(reply);
  }
  // Any error ends the connection: after a failover, a new one finds the new primary.
  if (sent_.empty() || reply.type != REDIS_REPLY_INTEGER) return Unexpected(reply);
  last_progress_ = Clock::now();
  const Command command = std::move(sent_.front());
  sent_.pop_front();
  if (command.answer != nullptr) {
    command.answer->wait = Micros(reply.integer);
    if (last_progress_ > command.deadline) last_late_ = last_progress_;
  }
  Complete(command);

  if (phase_ == Phase::kHandshaking) {
    phase_ = Phase::kReady;
    down_ = false;
    for (Command& waiting : std::exchange(unsent_, {})) Submit(std::move(waiting));
  }
  return absl::OkStatus();
}

void Store::OnBroken(const absl::Status& why) {
  config_.Disconnect();
  // They may have been counted, so they are not sent again.
  Abandon(sent_);
  if (phase_ == Phase::kHandshaking) return Connect(why);
  // A server that merely dropped the connection costs no further request.
  if (!absl::IsDeadlineExceeded(why) && Clock::now() - last_resolve_ > kTick) return Resolve();
  GoDown(why);
}

void Store::GoDown(const absl::Status& why) {
  phase_ = Phase::kDown;
  down_ = true;
  Abandon(unsent_);
  Report(why.message());
}

void Store::Complete(const Command& command) {
  if (command.answer == nullptr) return;
  --outstanding_;
  sdk::Resume(command.ticket);
}

void Store::Abandon(std::deque<Command>& commands) {
  for (const Command& command : std::exchange(commands, {})) Complete(command);
}

void Store::Report(std::string_view trouble) {
  if (trouble == reported_) return;
  reported_ = trouble;
  config_.Report(trouble.empty() ? ""
                                 : absl::StrCat("the rate limit store at ", options_.address,
                                                " is failing: ", trouble));
}

}  // namespace cuttle::filters::rate_limit
