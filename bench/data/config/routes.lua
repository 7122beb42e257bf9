require "summary"

-- Goes round a shuffled list of requests. Its length is the same however many routes it names, so
-- the client's work is too.
local requests, last = {}, 0

function init(arguments)
  local host, path, routes, length = arguments[1], arguments[2], tonumber(arguments[3]), tonumber(arguments[4])
  for i = 1, length do
    local route, place = i % routes * math.floor(length / routes), math.random(i)
    requests[i] = requests[place]
    requests[place] = string.format("GET %s/items HTTP/1.1\r\nHost: %s\r\n\r\n", path:format(route), host:format(route))
  end
end

function request()
  last = last % #requests + 1
  return requests[last]
end
