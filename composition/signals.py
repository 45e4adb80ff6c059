from django.dispatch import Signal

# A request was composed for a caller. Receivers get `report`, as the API shows it.
composed = Signal()
