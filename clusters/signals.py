from django.dispatch import Signal

# Sent with `registration` when the portal can log in for it again.
reconnected = Signal()
