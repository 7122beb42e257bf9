# shellcheck shell=bash
# What tests/cluster/run and tests/conformance/run share: the tools, the images and a node's life.
set -euo pipefail

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
WORK=$(mktemp -d)
readonly ROOT WORK
readonly MINICLUSTER=$ROOT/tests/cluster/minicluster NODE=$WORK/node
readonly GO=$ROOT/tools/go
# The exit code of a run that the machine cannot host.
readonly SKIPPED=77

say() { printf '%s\n' "$*" >&2; }

clean_up() {
  local status=$?
  if ((status != 0)) && [[ -d $NODE/logs ]]; then
    save_logs "$(mktemp -d -t cuttle-node-logs.XXXXXX)"
  fi
  "$MINICLUSTER" down "$NODE"
  rm -rf "$WORK"
}
trap clean_up EXIT
trap 'exit 130' INT TERM

save_logs() {
  cp -r "$NODE/logs" "$1/node"
  cp -r "$NODE/var/log/pods" "$1/pods" 2>/dev/null || true
  cp "$WORK"/*.log "$1" 2>/dev/null || true
  say "The logs are in $1"
}

use_packages() {
  local list
  for list; do PATH=$("$ROOT/tools/env" "$list")/bin:$PATH; done
}

skip_unless_a_node_can_run() {
  local reason
  use_packages node
  PATH+=:/usr/sbin:/sbin
  reason=$("$MINICLUSTER" check 2>&1) && return
  say "SKIPPED: this machine cannot host a Kubernetes node: ${reason#minicluster: }"
  exit $SKIPPED
}

# build_image FILE [BAZEL-FLAG...]
build_image() {
  (cd "$ROOT" && tools/bazel build //deploy:image)
  cp "$ROOT/bazel-bin/deploy/image.tar" "$1"
}

image_name() { tar -xOf "$1" manifest.json | sed -E 's/.*"RepoTags": ?\["([^"]*)".*/\1/'; }

# go_module_folder OURS MODULE: prints where MODULE is, at the version that tests/OURS/go.mod names.
go_module_folder() {
  "$GO" -C "$1" mod download "$2"
  "$GO" -C "$1" list -m -f '{{.Dir}}' "$2"
}

# Builds Gateway API's echo server, which is the backend of every test.
build_echo_basic() {
  "$GO" -C conformance build -o "$WORK/echo-basic/echo-basic" sigs.k8s.io/gateway-api-conformance-images/echo-basic
}

on_node() { "$MINICLUSTER" exec "$NODE" "$@"; }

load_image() { "$MINICLUSTER" load "$NODE" "$1" >/dev/null; }

# load_program NAME:TAG PROGRAM: loads an image that holds WORK/PROGRAM and runs /PROGRAM.
load_program() {
  "$MINICLUSTER" pack "$1" "$WORK/$2" "/$2" "$WORK/packed.tar"
  load_image "$WORK/packed.tar"
}

# start_node CHANNEL [FILE...]: starts a node that has Gateway API's CRDs of that channel, and those of the files.
start_node() {
  local crds files=() file
  crds=$(go_module_folder conformance sigs.k8s.io/gateway-api)/config/crd/$1
  for file in "$crds"/gateway*.yaml "${@:2}"; do files+=(--filename "$file"); done
  "$MINICLUSTER" up "$NODE"
  on_node kubectl apply --server-side "${files[@]}" >/dev/null
  on_node kubectl wait crd --all --for condition=Established --timeout 2m >/dev/null
}
