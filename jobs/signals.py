from django.dispatch import Signal

# Sent with `job` when its user cancels it, even after its end. A receiver returns whether it has anything to stop.
cancelling = Signal()

# Sent with `registration` before its jobs from a shell are listed. A receiver returns the ids of those that it follows.
adopting = Signal()

# Sent with `user`. A receiver returns that user's ended jobs whose own jobs may still be in the queue.
finding_leftovers = Signal()
