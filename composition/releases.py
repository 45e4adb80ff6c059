"""Publishing, moving labels and rebasing, for the API, the command and the admin alike."""

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Max

from composition import bundles
from composition.models import Configuration, Label, LabelMove, LibraryRevision, Rebase, Release
from engine.problems import Problem, suggestion


@transaction.atomic
def publish(configuration: Configuration, *, note: str = "", by: User | None = None) -> Release:
    """Freezes the saved records as the next release. No request gets it until it is asked for."""
    current = _locked(configuration)
    bundle = bundles.draft(current)
    bundles.store(bundle)
    latest = current.releases.aggregate(number=Max("number", default=0))["number"]
    return current.releases.create(
        number=latest + 1,
        bundle_id=bundle.digest,
        revision=LibraryRevision.library_state().revision,
        note=note,
        by=by,
    )


@transaction.atomic
def move_label(
    configuration: Configuration, name: str, release: Release | None, *, by: User | None = None
) -> None:
    """Points the label at the release, or removes it. Only a real move is recorded."""
    _check_name(name)
    if release and release.configuration_id != configuration.pk:
        raise Problem.at("/release", "That is a release of another configuration.")
    current = _locked(configuration)
    labels = dict(current.labels.values_list("name", "release_id"))
    if release is None:
        if name not in labels:
            detail = f"The configuration '{current.identifier}' has no label '{name}'."
            raise Problem("not_found", detail + suggestion(name, labels))
        current.labels.filter(name=name).delete()
    elif labels.get(name) == release.pk:
        return
    else:
        current.labels.update_or_create(name=name, defaults={"release": release})
    LabelMove.objects.create(configuration=current, name=name, release=release, by=by)


@transaction.atomic
def rebase(configuration: Configuration, *, by: User | None = None) -> Rebase:
    """Gives every conversation a new baseline at its next turn, without touching any of them."""
    # Under the lock, so that a later rebase always has the greater key.
    return Rebase.objects.create(configuration=_locked(configuration), by=by)


def _locked(configuration: Configuration) -> Configuration:
    """The configuration as it is saved, once no other writer of the library can interfere."""
    LibraryRevision.lock()
    current = Configuration.objects.filter(pk=configuration.pk).first()
    if current is None:
        raise Problem("not_found", f"The configuration '{configuration.identifier}' was deleted.")
    return current


def _check_name(name: str) -> None:
    try:
        Label._meta.get_field("name").clean(name, None)
    except ValidationError as error:
        raise Problem("invalid", f"'{name[:100]}' cannot be a label. {error.messages[0]}") from None
