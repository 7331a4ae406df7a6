"""Which texts two versions of Python may normalize differently."""

import unicodedata


def depends_on_unicode_version(text: str) -> bool:
    """Whether another Python may normalize or case-fold a text differently from this one.

    Unicode never changes either for a character that it has. But an older Python leaves alone a
    character that it does not know, where a newer one may change it. Python keeps no table of when
    each was added, only that of Unicode 3.2, so all that are newer than that are suspect.
    """
    newer = "".join(char for char in text if unicodedata.ucd_3_2_0.category(char) == "Cn")
    if any(unicodedata.category(char) == "Cn" or unicodedata.combining(char) for char in newer):
        return True
    return unicodedata.normalize("NFKC", newer).casefold() != newer
