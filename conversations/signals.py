from django.dispatch import Signal

# Sent with `format` and `usage`, as the API gives it, for each stored reply that has usage.
replied = Signal()
