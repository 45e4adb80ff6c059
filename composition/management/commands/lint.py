from typing import Any

from django.core.management import BaseCommand, CommandError
from django.template.defaultfilters import pluralize

from composition import lint


class Command(BaseCommand):
    help = "Lists the library's problems, and fails if any of them is an error."

    def handle(self, *args: Any, **options: Any) -> None:
        findings = lint.problems()
        for level, code, kind, identifier, message, _ in findings:
            self.stdout.write(f"{level} {code}: {kind} '{identifier}': {message}")
        errors = sum(finding.level == "error" for finding in findings)
        warnings = len(findings) - errors
        summary = f"{errors} error{pluralize(errors)}, {warnings} warning{pluralize(warnings)}."
        if errors:
            raise CommandError(summary)
        self.stderr.write(summary, style_func=str)
