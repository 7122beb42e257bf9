-- With no other hook than this one, wrk runs no Lua for each request.
function done(summary)
  local e = summary.errors
  io.write(string.format("summary: %d requests, %d errors\n", summary.requests,
    e.connect + e.read + e.write + e.status + e.timeout))
end
