"""Names that tell records apart."""

from django.db.models import Count

from foundation.models import Record


class Names:
    """Asks once for each model which names are shared, so make one for each page."""

    def __init__(self) -> None:
        self._shared: dict[type[Record], set[str]] = {}

    def of(self, record: Record) -> str:
        """The name, with the identifier where another record of its kind has that name too."""
        model = type(record)
        if model not in self._shared:
            counted = model._default_manager.order_by().values("name").annotate(count=Count("pk"))
            self._shared[model] = set(counted.filter(count__gt=1).values_list("name", flat=True))
        is_shared = record.name in self._shared[model]
        return f"{record} ({record.identifier})" if is_shared else str(record)
