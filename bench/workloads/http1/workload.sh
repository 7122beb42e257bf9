# shellcheck shell=bash disable=SC2034
# What bench/run needs of a workload, besides the four configuration files in its folder.

readonly DESCRIPTION="HTTP/1.1, 64 keep-alive connections, 64-byte replies, one worker"
readonly RATIO_LIMIT=1.10

# does_the_work PORT: the proxy sets the forwarded headers, and reuses its backend connection.
does_the_work() {
  local url=http://127.0.0.1:$1/check
  [[ $(curl --silent --noproxy '*' --max-time 5 --header 'Host: bench.test' "$url" "$url") == \
    *"bench.test 127.0.0.1 http bench.test reused" ]]
}

# generate_load PORT SECONDS: its last line is "REQUESTS MICROSECONDS P99-MICROSECONDS ERRORS".
generate_load() {
  taskset --cpu-list "$OTHER_CPUS" wrk --threads 1 --connections 64 --duration "$2s" \
    --header 'Host: bench.test' --script "$BENCH/summary.lua" "http://127.0.0.1:$1/"
}
