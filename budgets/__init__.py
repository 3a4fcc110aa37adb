"""What is left of a user's allocations and disk quotas."""
