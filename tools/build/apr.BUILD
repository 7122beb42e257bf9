# The one function of tools/packages/apr.txt that we call is apr_md5_encode.

cc_library(
    name = "md5",
    srcs = [
        # do not sort: this is the order in which they are linked.
        "lib/libaprutil-1.a",
        "lib/libapr-1.a",
    ],
    hdrs = glob(["include/apr-1/*.h"]),
    includes = ["include/apr-1"],
    linkopts = ["-pthread"],
    visibility = ["//visibility:public"],
)
