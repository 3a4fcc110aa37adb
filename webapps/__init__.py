"""Web applications on compute nodes: their pages, and the proxy that leads a browser to them."""
