"""For the metrics, which live above this package."""

from django.dispatch import Signal

# Sent with `kind`: new, recognised, adopted or unstored.
chat_found = Signal()
# Sent with `provider` and `outcome`: ok, stopped, or the cause of a failure.
provider_called = Signal()
# Sent with `provider` and `seconds`, when an answer begins.
answer_began = Signal()
