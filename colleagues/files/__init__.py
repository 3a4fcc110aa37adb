"""What the other person can read on the cluster, and the ACL entries that let them."""
