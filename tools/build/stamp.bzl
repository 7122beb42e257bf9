"""Defines the constants of common/version.h from what tools/build/status prints."""

_SCRIPT = """
set -eu
define() {
  value=$(sed -n "s/^STABLE_CUTTLE_$2 //p" "$STATUS")
  [ -n "$value" ] || { echo "The workspace status lacks STABLE_CUTTLE_$2." >&2; exit 1; }
  echo "const std::string_view cuttle::$1 = \\"$value\\";"
}
{
  echo '#include "common/version.h"'
  define kVersion VERSION
  define kRegistry REGISTRY
  define kImagePath IMAGE_PATH
  define kDeployVersion DEPLOY_VERSION
} >"$OUT"
"""

def _stamp(ctx):
    out = ctx.actions.declare_file(ctx.label.name + ".cc")
    ctx.actions.run_shell(
        command = _SCRIPT,
        inputs = [ctx.info_file],
        outputs = [out],
        env = {"OUT": out.path, "STATUS": ctx.info_file.path},
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([out]))]

stamp = rule(implementation = _stamp)
