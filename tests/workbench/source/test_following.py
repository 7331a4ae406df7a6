import shutil
import textwrap

import pytest

from tests.helpers import git, write
from workbench.source.following import Follower
from workbench.source.place import Place, Trail
from workbench.store.memo import Memo
from workbench.workspace import locate

CHARGE = """def charge(card, amount):
    if amount > card.limit:
        raise Declined(card.number)
    receipt = gateway.send(card, amount)
    ledger.record(receipt, kind="sale")
    return receipt.total
"""
REFUND = "def refund(order):\n    entry = books.find(order.id)\n    return books.undo(entry)\n"
AUDIT = "def audit(rows):\n    for row in sorted(rows):\n        print(row.name, file=log)\n"
RATE = "def rate():\n    return 20\n"
SMALL = "@cached\ndef is_v%d(self):\n    return self.server.version >= %d\n"
PAY = CHARGE + REFUND


def in_class(name, *functions):
    methods = "".join(one.replace("(", "(self, ", 1) for one in functions)
    return f"class {name}:\n{textwrap.indent(methods, '    ')}"


class Repo:
    def __init__(self, root):
        self.root = root

    def git(self, *args):
        return git(self.root, *args)

    def edit(self, files):
        """Write files, and delete those whose content is None."""
        for path, content in files.items():
            if content is None:
                (self.root / path).unlink()
            else:
                write(self.root, {path: content})

    def commit(self, files=None):
        self.edit(files or {})
        self.git("add", "-A")
        self.git("commit", "-qm", "Change")
        return self.git("rev-parse", "HEAD")

    def trail(self, place, tip=None):
        place = Place(*place.split("#"))
        memo = Memo(self.root.parent / "memo.db")
        trail = Follower(locate(self.root), memo, tip).follow([place])[place]
        memo.save()
        return trail

    def where(self, place, tip=None):
        """The new place, the candidates, or else the status."""
        trail = self.trail(place, tip)
        if trail.status == "moved":
            return str(trail.place)
        return [str(one) for one in trail.candidates] or trail.status

    def candidates(self, place):
        follower = Follower(locate(self.root), Memo(self.root.parent / "memo.db"))
        return [str(one) for one in follower.candidates(Place(*place.split("#")))]


@pytest.fixture
def repo(tmp_path):
    git(tmp_path, "init", "-qb", "main", "shop")
    return Repo(tmp_path / "shop")


JAVA = "class %s {\n%s}\n"
JAVA_METHOD = (
    "  int total(Cart cart) { return cart.items().stream().mapToInt(Item::price).sum(); }\n"
)
GO = "func %s(rows []Row) error {\n\tfor _, row := range rows {\n\t\tdb.Put(row.Key)\n\t}\n\treturn nil\n}\n"
SECTION = "Cards are charged once the parcel leaves, and never twice for one order.\n"
LICENCE = "".join(f"# Licence, line {number}\n" for number in range(20))

# The files at first, their edits, and where places are then.
STEPS = {
    "a file": (
        {"pay.py": PAY},
        {"pay.py": None, "billing/cärds.py": PAY},
        {"pay.py": "billing/cärds.py", "pay.py#charge": "billing/cärds.py#charge"},
    ),
    "a file that is also reformatted": (
        {"pay.py": PAY},
        {"pay.py": None, "cards.py": PAY.replace("    ", "\t").replace("(", "( ")},
        {"pay.py": "cards.py"},
    ),
    "files that share only a licence": (
        {"pay.py": LICENCE + CHARGE},
        {"pay.py": None, "audit.py": LICENCE + AUDIT},
        {"pay.py": "gone"},
    ),
    "a file copied twice": (
        {"pay.py": PAY},
        {"pay.py": None, "a.py": PAY, "b.py": PAY},
        {"pay.py": ["a.py", "b.py"], "pay.py#charge": ["a.py#charge", "b.py#charge"]},
    ),
    "folders with empty files": (
        {"a/__init__.py": "", "a/pay.py": PAY, "b/__init__.py": "", "b/audit.py": AUDIT},
        dict.fromkeys(["a/__init__.py", "a/pay.py", "b/__init__.py", "b/audit.py"])
        | {"z/y/__init__.py": "", "z/y/pay.py": PAY, "x/__init__.py": "", "x/audit.py": AUDIT},
        {
            "a": "z/y",
            "b": "x",
            "a/__init__.py": "z/y/__init__.py",
            "b/__init__.py": "x/__init__.py",
        },
    ),
    "a folder split evenly": (
        {"a/pay.py": PAY, "a/audit.py": AUDIT},
        {"a/pay.py": None, "a/audit.py": None, "b/pay.py": PAY, "c/audit.py": AUDIT},
        {"a": ["b", "c"]},
    ),
    "a deleted folder": ({"a/pay.py": PAY, "b": "b"}, {"a/pay.py": None}, {"a": "gone"}),
    "a renamed function": (
        {"pay.py": PAY},
        {"pay.py": PAY.replace("charge", "collect")},
        {"pay.py#charge": "pay.py#collect", "pay.py#refund": "here"},
    ),
    "a function renamed and edited": (
        {"pay.py": PAY},
        {"pay.py": PAY.replace("charge", "collect").replace("sale", "debit")},
        {"pay.py#charge": "pay.py#collect"},
    ),
    "a function renamed into a file that was there": (
        {"pay.py": PAY, "audit.py": AUDIT},
        {"pay.py": REFUND, "audit.py": AUDIT + CHARGE.replace("charge", "collect")},
        {"pay.py#charge": "audit.py#collect"},
    ),
    "a function that becomes a method": (
        {"pay.py": PAY},
        {"pay.py": REFUND, "till.py": in_class("Till", CHARGE)},
        {"pay.py#charge": "till.py#Till.charge"},
    ),
    "another function of the same name": (
        {"pay.py": PAY},
        {"pay.py": REFUND, "audit.py": AUDIT.replace("audit", "charge")},
        {"pay.py#charge": "gone"},
    ),
    "a copy that was there before": (
        {"pay.py": PAY, "old.py": CHARGE},
        {"pay.py": REFUND, "old.py": CHARGE + AUDIT},
        {"pay.py#charge": "gone"},
    ),
    "a copy that was there under another name": (
        {"pay.py": PAY, "old.py": CHARGE},
        {"pay.py": REFUND, "old.py": CHARGE.replace("charge", "collect")},
        {"pay.py#charge": "gone", "old.py#charge": "old.py#collect"},
    ),
    "a function copied twice": (
        {"pay.py": PAY},
        {"pay.py": REFUND, "a.py": CHARGE, "b.py": CHARGE + AUDIT},
        {"pay.py#charge": ["a.py#charge", "b.py#charge"]},
    ),
    "small functions that differ in one word": (
        {"pay.py": PAY + SMALL % (11, 11)},
        {"pay.py": PAY + SMALL % (14, 14)},
        {"pay.py#is_v11": "gone"},
    ),
    "a function moved into a file that imported it and lost other code": (
        {
            "pay.py": PAY,
            "till.py": "from pay import charge\n"
            + CHARGE.replace("charge", "old")[:-1]
            + " + fee(card, amount)\n",
        },
        {"pay.py": REFUND, "till.py": CHARGE},
        {"pay.py#charge": "till.py#charge"},
    ),
    "a trivial function": (
        {"pay.py": PAY + RATE},
        {"pay.py": PAY, "tax.py": RATE},
        {"pay.py#rate": "gone"},
    ),
    "a renamed class": (
        {"pay.py": in_class("Till", CHARGE, RATE)},
        {"pay.py": in_class("Desk", CHARGE, RATE)},
        {"pay.py#Till": "pay.py#Desk", "pay.py#Till.rate": "pay.py#Desk.rate"},
    ),
    "a new base class": (
        {"pay.py": in_class("Till", CHARGE, REFUND, RATE, AUDIT)},
        {
            "pay.py": in_class("Till(Base)", AUDIT),
            "base.py": in_class("Base", CHARGE, REFUND, RATE),
        },
        {"pay.py#Till.charge": "base.py#Base.charge", "pay.py#Till.rate": "base.py#Base.rate"},
    ),
    "a file that no longer parses": (
        {"pay.py": PAY},
        {"pay.py": REFUND + "de f charge(((:\n"},
        {"pay.py#charge": "unknown"},
    ),
    "a Java class with its file": (
        {"Till.java": JAVA % ("Till", JAVA_METHOD)},
        {"Till.java": None, "Desk.java": JAVA % ("Desk", JAVA_METHOD)},
        {"Till.java": "Desk.java", "Till.java#Till.total": "Desk.java#Desk.total"},
    ),
    "a Go function": (
        {"a.go": "package a\n" + GO % "Save"},
        {"a.go": "package a\n", "b.go": "package a\n" + GO % "Store"},
        {"a.go#Save": "b.go#Store"},
    ),
    "a section": (
        {"a.md": f"# Shop\n\n## Paying\n\n{SECTION}"},
        {"a.md": "# Shop\n", "b.md": f"# Money\n\nAll of it.\n\n## Cards\n\n{SECTION}"},
        {"a.md#paying": "b.md#cards"},
    ),
}


@pytest.mark.parametrize("files, edits, expected", STEPS.values(), ids=STEPS)
def test_a_step_is_followed_before_and_after_it_is_committed(repo, files, edits, expected):
    repo.commit(files)
    repo.edit(edits)
    assert {place: repo.where(place) for place in expected} == expected
    repo.commit()
    assert {place: repo.where(place) for place in expected} == expected


def test_a_chain_of_moves_is_followed_past_heavy_edits(repo):
    repo.commit({"pay.py": PAY})
    first = repo.commit({"pay.py": None, "cards.py": PAY})
    repo.commit({"cards.py": PAY.replace("charge", "collect")})
    repo.commit({"cards.py": AUDIT.replace("audit", "collect")})
    repo.git("mv", "cards.py", "till.py")
    assert repo.where("pay.py#charge") == "till.py#collect"
    assert repo.where("pay.py#charge", tip="HEAD") == "cards.py#collect"
    assert repo.where("pay.py#charge", tip=first) == "cards.py#charge"


def test_many_places_are_followed_at_once(repo, tmp_path):
    repo.commit({"a/pay.py": PAY})
    commit = repo.commit({"a/pay.py": None, "b/pay.py": PAY})
    old, new = ([Place(f), Place(f"{f}/pay.py"), Place(f"{f}/pay.py", "charge")] for f in "ab")
    trails = Follower(locate(repo.root), Memo(tmp_path / "memo.db")).follow(old)
    assert list(trails.values()) == [Trail("moved", place, commit) for place in new]


def test_what_is_gone_names_its_commit(repo):
    repo.commit({"pay.py": PAY})
    repo.edit({"pay.py": REFUND})
    assert repo.trail("pay.py#charge") == Trail("gone")
    commit = repo.commit()
    repo.commit({"pay.py": AUDIT})
    assert repo.trail("pay.py#charge") == Trail("gone", commit=commit)


def test_moves_on_two_branches_are_joined(repo):
    repo.commit({"pay.py": PAY})
    repo.git("switch", "-qc", "side")
    repo.commit({"pay.py": PAY.replace("charge", "collect") + AUDIT})
    repo.git("switch", "-q", "main")
    repo.commit({"pay.py": None, "cards.py": PAY})
    repo.git("merge", "-q", "side", "-m", "Merge")
    assert repo.where("pay.py#charge") == "cards.py#collect"
    assert repo.where("pay.py#audit") == "cards.py#audit"


def test_settings_of_git_change_no_answer(repo):
    repo.commit({"[a].py": PAY})
    repo.commit({"[a].py": None, "b.py": PAY})
    for setting in (
        "log.follow true",
        "color.ui always",
        "diff.renames copies",
        "log.decorate full",
    ):
        repo.git("config", *setting.split())
    assert repo.where("[a].py") == "b.py"


def test_bytecode_left_behind_does_not_keep_a_folder(repo):
    repo.commit({"a/pay.py": PAY, ".gitignore": "__pycache__\n"})
    repo.commit({"a/pay.py": None, "b/pay.py": PAY, "a/__pycache__/pay.pyc": "x"})
    assert repo.where("a") == "b"


def test_git_is_not_run_for_what_is_here_or_was_followed_before(repo, monkeypatch):
    repo.commit({"pay.py": PAY})
    repo.commit({"pay.py": None, "a/cards.py": PAY})
    assert repo.where("pay.py#charge") == "a/cards.py#charge"
    monkeypatch.setenv("PATH", "")
    assert repo.where("pay.py#charge") == "a/cards.py#charge"
    assert {repo.where(one) for one in (".", "a", "a/cards.py#refund")} == {"here"}
    assert "git cannot be run" in repo.trail("pay.py#refund").reason


def test_without_history_it_says_why(repo):
    repo.edit({"a/pay.py": PAY})
    assert "no commit yet" in repo.trail("pay.py").reason
    assert repo.candidates("pay.py") == ["a/pay.py"]
    repo.commit()
    for place in ("pay.py", "a/pay.py#never", "../pay.py", "a\nb"):
        assert "no commit of this branch" in repo.trail(place).reason
    assert "no commit nowhere" in repo.trail("pay.py", tip="nowhere").reason
    shutil.rmtree(repo.root / ".git")
    assert "no git checkout" in repo.trail("pay.py").reason
    assert repo.where("a/pay.py#charge") == "here"


def test_a_shallow_clone_knows_more_once_it_is_deepened(repo, tmp_path):
    repo.commit({"pay.py": PAY, "audit.py": AUDIT})
    repo.commit({"pay.py": None, "cards.py": PAY})
    git(tmp_path, "clone", "-q", "--depth=1", repo.root.as_uri(), "clone")
    clone = Repo(tmp_path / "clone")
    clone.git("mv", "audit.py", "log.py")
    assert "shallow" in clone.trail("pay.py").reason
    assert clone.where("audit.py#audit") == "log.py#audit"
    clone.git("fetch", "-q", "--unshallow")
    assert clone.where("pay.py") == "cards.py"


def test_a_partial_clone_still_uses_its_working_tree(repo, tmp_path):
    repo.commit({"pay.py": PAY, "audit.py": AUDIT})
    repo.commit({"pay.py": None, "cards.py": PAY + RATE})
    repo.git("config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", "--filter=blob:none", repo.root.as_uri(), "clone")
    git(tmp_path / "clone", "mv", "audit.py", "log.py")
    places = [Place("pay.py"), Place("pay.py", "charge"), Place("audit.py", "audit")]
    trails = Follower(locate(tmp_path / "clone"), Memo(tmp_path / "memo.db")).follow(places)
    assert [trails[place].status for place in places] == ["unknown", "unknown", "moved"]


def test_what_a_sparse_checkout_leaves_out_is_not_gone(repo):
    repo.commit({"a/pay.py": PAY, "b/audit.py": AUDIT})
    repo.git("sparse-checkout", "set", "b")
    assert {repo.where(one) for one in ("a", "a/pay.py", "a/pay.py#charge")} == {"unknown"}


def test_a_symbol_that_was_never_committed(repo):
    repo.commit({"pay.py": PAY, "other.py": RATE})
    repo.edit({"pay.py": None, "cards.py": PAY + AUDIT})
    assert repo.where("pay.py#audit") == "cards.py#audit"
    assert repo.where("pay.py#inspect") == "unknown"
    assert repo.candidates("pay.py#inspect") == [
        f"cards.py#{name}" for name in ("audit", "charge", "refund")
    ]
