from django.dispatch import Signal

# Sent with `registration` when the portal can log in for it again.
reconnected = Signal()

# Sent with `cluster` and `problem`, once, when a host shows a key other than its pinned one.
host_key_changed = Signal()

# Sent with `kept` and `absorbed`, two registrations of one login, just before the first gets the second's jobs.
joining = Signal()
