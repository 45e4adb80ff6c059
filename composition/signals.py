from django.dispatch import Signal

# Sent with `report`, as the API gives it, for each new request that a service is handed.
composed = Signal()
