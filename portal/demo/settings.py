from portal.settings import *  # noqa: F403
from portal.settings import DATA_DIR

LOCAL_HOME = DATA_DIR / "home"
ROOT_URLCONF = "portal.demo.urls"
# Cookies are shared between the ports of a host, and a real portal may run beside the demo.
SESSION_COOKIE_NAME = "hpcportal_demo_session"
