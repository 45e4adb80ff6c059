import logging
import os
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from config import server

logger = logging.getLogger("facetry")


class Command(BaseCommand):
    help = "Runs the production server, static files included."
    requires_system_checks = []  # they would load the application before the server is set up

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="Default: %(default)s.")
        parser.add_argument(
            "--port", type=int, default=server.DEFAULT_PORT, help="Default: %(default)s."
        )
        parser.add_argument(
            "--workers",
            type=int,
            default=min(os.cpu_count() or 1, 4),
            help="Worker processes. Default: one for each core, up to 4.",
        )

    def handle(self, *args: Any, host: str, port: int, workers: int, **options: Any) -> None:
        if workers < 1:
            raise CommandError("--workers must be 1 or more.")
        address = server.free_address(host, port)
        server.serve(
            address, port, workers, lambda: logger.info("Listening on %s, port %s", host, port)
        )
