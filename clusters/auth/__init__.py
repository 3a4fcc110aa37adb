"""Signing in to a cluster, whose account that is, and the credential that the portal then keeps."""
