"""The numbers that jobs give and what they use: read on the cluster, kept, and shown as tables and charts."""
