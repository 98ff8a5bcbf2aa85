# Some containers cannot tell their time zone, and warn when asked.
withr::local_envvar(TZ = "UTC", .local_envir = teardown_env())
