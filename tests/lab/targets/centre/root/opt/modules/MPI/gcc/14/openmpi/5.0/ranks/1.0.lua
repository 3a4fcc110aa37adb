prepend_path("PATH", "/opt/ranks/bin")
