"""What runs in the web server's event loop, once a request to a session has been admitted."""
