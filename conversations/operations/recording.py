"""Writing a planned turn: the steps that new and adopted turns share."""

from collections.abc import Iterable
from uuid import UUID

from conversations.models import FileUse
from conversations.storage.records import RebaseCounts, TurnRecord
from conversations.storage.values import Values
from engine.plan import Plan
from engine.turns import Turn


def record_of(
    turn: Turn, plan: Plan, values: Values, rebases: RebaseCounts, cut: int = 0
) -> TurnRecord:
    choices = plan.choices
    return TurnRecord(
        input=turn.input,
        directives=turn.directives,
        marker=turn.marker,
        reminders=turn.reminders,
        adopted=turn.adopted,
        selected=choices.facets,
        platform=choices.platform,
        target=choices.target,
        settings=choices.settings,
        tool_choice=choices.tool_choice,
        explain=choices.explain,
        strict=choices.strict,
        references=values.refer(
            baseline=plan.baseline,
            variables=plan.variables,
            tools=choices.tools,
            output_schema=choices.output_schema,
            standing=turn.carried.facets,
            imported=turn.carried.imported,
        ),
        release=plan.release,
        epoch=rebases,
        facets=tuple(turn.carried.facets),
        in_effect=plan.in_effect,
        imported_count=turn.carried.imported_count,
        withdrawn=plan.withdrawn,
        baseline_stale=plan.baseline_stale,
        notices=plan.boundary_notices,
        inherited_cut=cut,
        joined_names=choices.action is not None,
    )


def hold_files(conversation_id: UUID, ids: Iterable[str]) -> None:
    if uses := [FileUse(conversation_id=conversation_id, file_id=id) for id in ids]:
        FileUse.objects.bulk_create(uses, ignore_conflicts=True)
