"""In a gateway: the sockets of open pages, and what is watched for them."""
