"""Works out what an import would change, or lists all that is wrong with it. It writes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db.models import PROTECT, Count

from engine import jsontext
from engine.model_settings import NAMES as SETTING_NAMES
from engine.problems import Problem, suggestion
from foundation.models import Record
from transfer import records
from transfer.records import Values
from transfer.sections import CONFIGURATIONS, FACETS, SWITCHES, Section
from transfer.source import Source, shown
from transfer.values import EntryReader

# Finding the nearest name takes a pass over all names, so a file full of mistakes gets only some.
_SUGGESTIONS = 50


@dataclass(frozen=True)
class Change:
    """`before` is empty for a record that is created, `after` for one that is deleted.

    `record` is as it was read from the database, or else blank.
    """

    section: Section
    record: Record
    before: Values
    after: Values

    @property
    def identifier(self) -> str:
        return str((self.after or self.before)["identifier"])

    @property
    def action(self) -> Literal["create", "update", "delete"]:
        if not self.after:
            return "delete"
        return "update" if self.before else "create"

    @cached_property
    def fields(self) -> list[str]:
        """Compared as written, because to Python 1 equals true and keys have no order."""
        return [
            name
            for name in self.section.fields
            if repr(self.before.get(name)) != repr(self.after.get(name))
        ]


@dataclass(frozen=True, slots=True)
class Difference:
    changes: list[Change]
    unchanged: int
    notes: list[str]

    def digest(self) -> str:
        """Equal for two differences only if they do the same to the same records."""
        changes = [(change.section.key, change.before, change.after) for change in self.changes]
        return jsontext.digest(repr(changes).encode())


def compare(source: Source, *, prune: bool = False) -> Difference:
    comparison = _Comparison(source)
    given = [change for section in source.sections for change in comparison.given(section)]
    comparison.check_facets(prune)
    pruned = list(comparison.pruned()) if prune else []
    if errors := comparison.source.errors:
        count = f"{len(errors)} errors" if len(errors) > 1 else "an error"
        heading = f"{source.name} has {count}, so nothing was imported."
        raise Problem("invalid", heading, errors)
    changes = [change for change in given if change.fields]
    return Difference(changes + pruned, len(given) - len(changes), comparison.source.notes)


class _Comparison:
    def __init__(self, source: Source) -> None:
        self.source = source.for_comparing()
        self.stored: dict[Section, dict[str, Record]] = {
            section: {record.identifier: record for record in section.records()}
            for section in source.sections
        }
        self.named: dict[Section, dict[str, str]] = {section: {} for section in source.sections}
        self.offers: list[tuple[EntryReader, str]] = []

    def given(self, section: Section) -> Iterator[Change]:
        for entry in self.source.entries:
            if entry.section is section:
                yield self._change(EntryReader(self.source, entry))

    def _change(self, reader: EntryReader) -> Change:
        section, path = reader.entry.section, reader.entry.path
        given = reader.read()
        identifier = given.get("identifier", "")
        if identifier and (first := self.named[section].setdefault(identifier, path)) != path:
            reader.refuse("identifier", f"This is a duplicate: {first} has the same identifier.")
        self.offers += [(reader, facet) for facet in given.get("facets", ())]
        stored = self.stored[section].get(identifier)
        before = records.values_of(section, stored) if stored else {}
        after = records.named({**records.defaults(section), **self._kept(before), **given})
        change = Change(section, stored or section.model(), before, after)
        if change.fields:
            _validate(reader, records.filled(section, change.record, after))
        for switch in SWITCHES:
            if (
                switch in after.keys() - given
                and after[switch] != records.defaults(section)[switch]
            ):
                state = "hidden" if switch == "hidden" else "inactive"
                self.source.notes.append(
                    f"The {section.noun} '{identifier}' stays {state}: "
                    f"the file does not set {switch}."
                )
        return change

    def _kept(self, before: Values) -> Values:
        if self.source.whole_records:
            return {name: before[name] for name in SWITCHES if name in before}
        return before

    def check_facets(self, prune: bool) -> None:
        named, stored = self.named.get(FACETS, {}), self.stored.get(FACETS, {})
        missing = [(reader, facet) for reader, facet in self.offers if facet not in named]
        for index, (reader, facet) in enumerate(missing):
            if facet not in stored:
                nearest = suggestion(facet, {*named, *stored}) if index < _SUGGESTIONS else ""
                reader.refuse("facets", f"There is no facet '{shown(facet)}'.{nearest}")
            elif prune:
                reader.refuse("facets", f"Pruning would delete '{facet}'. Add it to the file.")

    def pruned(self) -> Iterator[Change]:
        if not self.source.entries and any(self.stored.values()):
            self.source.refuse("prune", "The file has no records, so everything would be deleted.")
            return
        for section in reversed(self.source.sections):
            for identifier in sorted(self.stored[section].keys() - self.named[section]):
                record = self.stored[section][identifier]
                if section is CONFIGURATIONS:
                    self._check_unused(record)
                yield Change(section, record, records.values_of(section, record), {})

    def _check_unused(self, configuration: Record) -> None:
        # By relation, because conversations belong to a package above this one.
        for relation in configuration._meta.related_objects:
            if relation.on_delete is PROTECT:
                row = CONFIGURATIONS.model._default_manager.filter(pk=configuration.pk)
                if count := row.aggregate(count=Count(relation.name))["count"]:
                    self.source.refuse(
                        f"configuration {configuration.identifier}",
                        f"Pruning cannot delete it, because it has {relation.name} ({count}). "
                        "Keep it in the file with 'is_active: false'.",
                    )


def _validate(reader: EntryReader, record: Record) -> None:
    """The models' own rules. Those that need a query are met by construction or by `clean`."""
    try:
        record.full_clean(validate_unique=False, validate_constraints=False)
    except ValidationError as error:
        for column, faults in error.error_dict.items():
            name = f"settings.{column}" if column in SETTING_NAMES else column
            if name not in reader.failed:
                details = " ".join(_explained(record, column, fault) for fault in faults)
                reader.refuse("" if column == NON_FIELD_ERRORS else name, details)


def _explained(record: Record, column: str, fault: ValidationError) -> str:
    if fault.code == "blank":
        return "This field is required."
    if fault.code != "invalid_choice":
        return " ".join(fault.messages)
    choices = [choice for choice, _ in getattr(record._meta.get_field(column), "choices", ())]
    value = getattr(record, column)
    nearest = suggestion(value.lower(), choices)
    return f"'{shown(value)}' is not one of {', '.join(choices)}.{nearest}"
