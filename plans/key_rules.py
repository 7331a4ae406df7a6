"""The rules on keys and on the ends of a link, which payloads and builders both meet."""

from ontology import keys
from ontology.vocabulary import Ontology
from plans.issues import Invalid, did_you_mean, near
from plans.secrets import find_secret


def checked_key(text: str, ontology: Ontology) -> str:
    try:
        key = keys.normalize(text)
    except keys.BadKey as error:
        raise Invalid("bad_key", None, f"{error}.", "A key looks like service:checkout.") from None
    if key != text:
        refuse_credential(key)
    prefix, _, body = key.partition(":")
    if prefix not in ontology.prefixes:
        matches = [f"{match}:{body}" for match in near(prefix, ontology.prefixes, cutoff=55)]
        help_ = did_you_mean(matches[:1], "`graph catalog` lists the prefixes.")
        raise Invalid("unknown_entity_type", None, f"No type has the prefix {prefix!r}.", help_)
    return key


def refuse_credential(normal: str) -> None:
    """Check a name again once it is normalised, which can turn it into a credential's form."""
    if kind := find_secret(normal):
        message = f"In its normal form it looks like it holds {kind}. History is kept for good."
        raise Invalid("credential_in_text", None, message, "Name the secret; leave its value out.")


def check_link(
    ontology: Ontology, subject: str, predicate: str, target: str | None, field: str
) -> None:
    """Raise Invalid unless the predicate may link these types. A target of None is a value."""
    row = ontology.predicates[predicate]
    one = ontology.type_of(subject).name
    other = ontology.type_of(target).name if target else next(iter(ontology.objects[predicate]))
    if not ontology.allows(one, predicate, other):
        subjects, objects = (
            " or ".join(sorted(names)) if len(names) < len(ontology.types) else "anything"
            for names in (ontology.subjects[predicate], ontology.objects[predicate])
        )
        found = f"{one} to {other if target else 'a value'}"
        fitting = [name for name in ontology.predicates if ontology.allows(one, name, other)]
        help_ = f"Predicates that fit: {', '.join(fitting) if target else 'RELATED_TO'}."
        if target and ontology.allows(other, predicate, one):
            help_ = "Swap the subject and the object."
        message = f"{predicate} links {subjects} to {objects}, not {found}."
        raise Invalid("invalid_endpoints", field, message, help_)
    if subject == target and not row.reflexive:
        message = f"It links {subject} to itself."
        raise Invalid("self_link", field, message, "Name two different entities.")
