"""A command-line flag that config_setting can test."""

string_flag = rule(
    implementation = lambda _ctx: [],
    build_setting = config.string(flag = True),
)
