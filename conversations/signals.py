from django.dispatch import Signal

# A reply was stored. Receivers get its `format` and its `usage`, as the API shows it.
replied = Signal()
