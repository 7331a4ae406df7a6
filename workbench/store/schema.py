"""The storage format. A released step never changes; a new format is a new step."""

from workbench.errors import StoreUnavailable

OPEN = 2**62  # `known_to` of a row that no commit has replaced

# Rows of `entities` and `claims` are versions: each is known from one log entry until another.
# The column `log.seal` holds the checksum of the rows of a commit; see row_checksum.py.
_FORMAT_1 = (
    """CREATE TABLE log (
        pot TEXT NOT NULL, seq BIGINT NOT NULL, id TEXT NOT NULL, chain TEXT NOT NULL,
        at TEXT NOT NULL, known_at TEXT NOT NULL, plan_id TEXT NOT NULL, seal TEXT NOT NULL,
        body TEXT NOT NULL,
        PRIMARY KEY (pot, seq))""",
    "CREATE UNIQUE INDEX log_by_id ON log (pot, id)",
    "CREATE UNIQUE INDEX log_by_plan ON log (pot, plan_id)",
    "CREATE INDEX log_by_time ON log (pot, known_at, seq)",
    """CREATE TABLE entities (
        num {serial}, pot TEXT NOT NULL, known_from BIGINT NOT NULL, known_to BIGINT NOT NULL,
        skeleton TEXT NOT NULL, key TEXT NOT NULL, type TEXT NOT NULL, name TEXT, title TEXT,
        summary TEXT, description TEXT, state TEXT, merged_into TEXT, merged_at TEXT,
        version INTEGER NOT NULL, retracted INTEGER NOT NULL, properties TEXT NOT NULL)""",
    "CREATE UNIQUE INDEX entities_by_key ON entities (pot, key, known_to)",
    "CREATE INDEX entities_by_skeleton ON entities (pot, skeleton)",
    "CREATE INDEX entities_by_winner ON entities (pot, merged_into) WHERE merged_into IS NOT NULL",
    "CREATE INDEX entities_by_commit ON entities (pot, known_from)",
    """CREATE TABLE claims (
        num {serial}, pot TEXT NOT NULL, known_from BIGINT NOT NULL, known_to BIGINT NOT NULL,
        id TEXT NOT NULL, claim_key TEXT NOT NULL, subject TEXT NOT NULL, predicate TEXT NOT NULL,
        object TEXT NOT NULL, environment TEXT NOT NULL, valid_from TEXT NOT NULL,
        valid_until TEXT, status TEXT NOT NULL, truth TEXT NOT NULL,
        confidence DOUBLE PRECISION NOT NULL, description TEXT, subgraph TEXT NOT NULL,
        observed_at TEXT NOT NULL, stated_by TEXT NOT NULL, reason TEXT, evidence TEXT NOT NULL,
        extra TEXT NOT NULL)""",
    "CREATE INDEX claims_by_subject ON claims (pot, subject, predicate, object)",
    "CREATE INDEX claims_by_object ON claims (pot, object, predicate)",
    "CREATE INDEX claims_by_key ON claims (pot, claim_key)",
    "CREATE INDEX claims_by_commit ON claims (pot, known_from)",
    """CREATE TABLE plans (
        pot TEXT NOT NULL, id TEXT NOT NULL, status TEXT NOT NULL, risk TEXT,
        proposer TEXT NOT NULL, created_at TEXT NOT NULL, expires_at TEXT NOT NULL,
        idempotency_key TEXT, mutation_id TEXT, details TEXT NOT NULL, work TEXT,
        PRIMARY KEY (pot, id))""",
    "CREATE INDEX plans_by_status ON plans (pot, status, created_at)",
    "CREATE INDEX plans_by_key ON plans (pot, idempotency_key) WHERE idempotency_key IS NOT NULL",
    """CREATE TABLE inbox (
        pot TEXT NOT NULL, id TEXT NOT NULL, status TEXT NOT NULL, created_at TEXT NOT NULL,
        fingerprint TEXT, item TEXT NOT NULL, PRIMARY KEY (pot, id))""",
    "CREATE UNIQUE INDEX inbox_by_fingerprint ON inbox (pot, fingerprint)",
    """CREATE TABLE settings (
        pot TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (pot, name))""",
    # The words of each row, under that row's `num`.
    "{entities_words}",
    "{claims_words}",
)

# upgrade.py fills the new columns from the log.
_FORMAT_2 = (
    # A JSON list of the names of the approved fields, or '' for none.
    "ALTER TABLE entities ADD approved TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE claims ADD approved_by TEXT NOT NULL DEFAULT ''",
    # The marks of open clashes: for an entity, a JSON object by field. '' for none.
    "ALTER TABLE entities ADD clashes TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE claims ADD clash TEXT NOT NULL DEFAULT ''",
    "CREATE INDEX entities_in_clash ON entities (pot, clashes) WHERE clashes > ''",
    "CREATE INDEX claims_in_clash ON claims (pot, clash) WHERE clash > ''",
    # log.py describes these.
    "ALTER TABLE log ADD format INTEGER NOT NULL DEFAULT 1",
    "ALTER TABLE log ADD parents TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE log ADD heads TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE log ADD seen TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE log ADD reviewed INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE log ADD merges TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE log ADD redacts INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE log ADD erased TEXT NOT NULL DEFAULT ''",
    "CREATE INDEX log_of_redactions ON log (pot, redacts, seq) WHERE redacts > 0",
    "CREATE INDEX log_with_merges ON log (pot, merges) WHERE merges > ''",
    "ALTER TABLE plans ADD fingerprint TEXT",
    "ALTER TABLE plans ADD operations TEXT",
    "CREATE INDEX plans_by_fingerprint ON plans (pot, fingerprint) WHERE fingerprint IS NOT NULL",
    # The idempotency keys of requests that were answered with a plan that was waiting already.
    """CREATE TABLE plan_keys (
        pot TEXT NOT NULL, idempotency_key TEXT NOT NULL, plan_id TEXT NOT NULL,
        content TEXT NOT NULL, PRIMARY KEY (pot, idempotency_key))""",
    # One row for each change that a person turned down. It outlives the pruning of its plan.
    """CREATE TABLE rejections (
        pot TEXT NOT NULL, fingerprint TEXT NOT NULL, plan_id TEXT NOT NULL,
        rejected_by TEXT NOT NULL, rejected_at TEXT NOT NULL, reason TEXT NOT NULL,
        PRIMARY KEY (pot, fingerprint))""",
    # The repositories that the log names; see repository_table.py.
    """CREATE TABLE repositories (
        pot TEXT NOT NULL, name TEXT NOT NULL, root TEXT NOT NULL, head TEXT NOT NULL,
        first_at TEXT NOT NULL, PRIMARY KEY (pot, name, root))""",
    # What `status` reports; see count_table.py.
    """CREATE TABLE counts (
        pot TEXT NOT NULL, moment TEXT NOT NULL, name TEXT NOT NULL, amount BIGINT NOT NULL,
        PRIMARY KEY (pot, moment, name))""",
)

MIGRATIONS: list[tuple[str, ...]] = [_FORMAT_1, _FORMAT_2]


def check_format(version: int, latest: int, place: object) -> int:
    if version > latest:
        message = (
            f"The store {place} has format {version}, which is newer than the format "
            f"{latest} that this release reads. Upgrade graph-workbench."
        )
        raise StoreUnavailable("store_too_new", message)
    return version
