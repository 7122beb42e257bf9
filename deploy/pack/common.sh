# shellcheck shell=bash
# What the scripts of this folder share. DEPLOY, BUILD and APR name the folders that hold
# tools/packages/deploy.txt, build.txt and apr.txt.
set -euo pipefail
export LC_ALL=C PATH=$DEPLOY/bin:$PATH
umask 022

STAGE=$(mktemp -d)
readonly STAGE
trap 'rm -rf "$STAGE"' EXIT

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

# archive FOLDER MEMBER...: writes a tar whose bytes depend only on names and content.
archive() {
  tar --create --directory "$1" --format gnu --sort name --mtime @0 \
    --owner 0 --group 0 --numeric-owner --mode u+w,go=u-w "${@:2}"
}

# package_field PREFIX PACKAGE FIELD: prints what the installer recorded of a conda package.
package_field() {
  jq --raw-output --arg name "$2" --arg field "$3" 'select(.name == $name)[$field]' "$1/conda-meta/$2"-*.json
}

# copy_license PREFIX PACKAGE FOLDER: copies a conda package's licence texts to FOLDER/PACKAGE, and
# adds its line to FOLDER/index.txt.
copy_license() {
  local prefix=$1 name=$2 folder=$3 texts
  case $name in
    libgcc) texts=$prefix/share/licenses/gcc-libs ;;
    libstdcxx) texts=$prefix/share/licenses/libstdc++ ;;
    *) texts=$(package_field "$prefix" "$name" extracted_package_dir)/info/licenses ;;
  esac
  [[ -d $texts ]] ||
    die "the licence of $name is not in $texts. If the package cache was cleaned, remove $prefix" \
      "and run: tools/bazel clean --expunge"
  cp --recursive --dereference --no-preserve mode "$texts" "$folder/$name"
  printf '%s %s: %s\n' "$name" "$(package_field "$prefix" "$name" version)" \
    "$(package_field "$prefix" "$name" license)" >>"$folder/index.txt"
}
