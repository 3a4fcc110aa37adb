from django.dispatch import Signal

# Sent with `user` when an administrator disables one.
user_disabled = Signal()
