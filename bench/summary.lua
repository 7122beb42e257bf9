-- Makes wrk's last line "REQUESTS MICROSECONDS P99-MICROSECONDS ERRORS". With no other hook
-- defined, wrk runs no Lua for each request.
function done(summary, latency)
  local e = summary.errors
  io.write(string.format("%d %d %d %d\n", summary.requests, summary.duration, latency:percentile(99),
    e.connect + e.read + e.write + e.status + e.timeout))
end
