import pytest

from helpers import apply, link, run, write

FILES = {
    "billing/fee.py": "def fee(): ...\n",
    "web/page.ts": "export {}\n",
    "billing/AGENTS.md": "# Rules\n\n- Amounts are whole cents.\n",
    "billing/CLAUDE.md": "# Rules\n\n- Amounts are whole cents.\n",
    ".cursor/rules/web.mdc": "---\nglobs: *.ts, *.tsx\n---\n- No default exports.\n",
    ".cursor/rules/ship.mdc": "---\ndescription: Cutting a release\n---\nSign the tag.\n",
}


def said(bench, task, *paths, **options):
    items = bench.context(task, paths=paths, **options).items
    return [item.text for item in items if item.kind != "code"]


def test_a_rule_comes_once_and_only_where_it_governs(bench, root):
    write(root, FILES)
    bench.build()
    task = "amounts in whole cents"
    pack = bench.context(task, paths=["billing/fee.py"])
    (rule,) = [item for item in pack.items if "cents" in item.text]
    assert rule.model_dump() == {
        "kind": "policy",
        "key": "billing/AGENTS.md:3",
        "text": "Rules: Amounts are whole cents. Applies to: billing.",
        "origin": "derived_from_code",
        "source": "file:billing/AGENTS.md#L3",
    }
    assert rule.key not in pack.recommended_next_action
    assert said(bench, task, "web/page.ts") == ["No default exports. Applies to: *.ts, *.tsx."]
    assert said(bench, "prepare the release") == ["Sign the tag."]


def test_a_long_file_gives_the_rules_that_bear_on_the_task(bench, root):
    filler = "".join(f"- Keep widget {n} tidy.\n" for n in range(200))
    write(root, {"AGENTS.md": f"{filler}- Refunds need a receipt.\n"})
    assert said(bench, "speed up a refund", budget=120) == ["Refunds need a receipt."]
    assert len(said(bench, "speed up a refund")) == 8


def test_the_ranked_files_bring_their_rules(bench, root):
    write(root, FILES)
    assert said(bench, "raise the fee") == ["Rules: Amounts are whole cents. Applies to: billing."]


@pytest.mark.parametrize("budget", [350, 450, 600, 2000])
def test_general_rules_take_no_room_from_what_is_known_of_the_code(bench, root, budget):
    general = "".join(f"- Do not run script {n} without a check.\n" for n in range(10))
    write(root, FILES | {"AGENTS.md": general})
    bench.build()
    bugs = [f"bug_pattern:b{n}" for n in range(4)]
    place = "code:shop:billing/fee.py"
    apply(bench, *(link(bug, "REPRODUCES", place, description=f"Seen as {bug}.") for bug in bugs))
    keys = [item.key for item in bench.context("do not run the fee check", budget=budget).items]
    has_background = any(key.startswith(("AGENTS.md", "code:")) for key in keys)
    assert set(bugs) & set(keys) and (set(bugs) <= set(keys) or not has_background)
    assert has_background or budget < 2000


def test_impact_lists_the_rules_of_its_targets(bench, root):
    write(root, FILES | {"AGENTS.md": "Be kind.\n"})
    found = bench.impact(["web/page.ts"]).instructions
    assert [rule.source for rule in found] == [".cursor/rules/web.mdc:4", "AGENTS.md:1"]
    assert "AGENTS.md:1: Be kind." in run(root, "impact", "web/page.ts").stdout.decode()


@pytest.mark.parametrize("budget", [100, 200, 300, 400, 2000])
def test_documents_come_last_and_take_no_room_from_knowledge(bench, root, budget):
    pages = {f"docs/p{n}.md": f"# Refund timeout {n}\n\nRefund timeout.\n" for n in range(6)}
    write(root, pages)
    bench.build()
    apply(
        bench,
        *(
            link(f"policy:p{n}", "POLICY_APPLIES_TO", "repo:shop", description=f"Rule {n}.")
            for n in range(4)
        ),
    )
    kinds = [item.kind for item in bench.context("refund timeout", budget=budget).items]
    assert "document" not in kinds or kinds[: kinds.index("document")].count("policy") == 4
    assert "policy" in kinds and ("document" in kinds or budget < 2000)


@pytest.mark.parametrize("path", ["CHANGELOG.md", "docs/releases/all.md", "doc/changes-2.x.md"])
def test_a_changelog_gives_one_section_after_other_documents(bench, root, path):
    log = "".join(f"## 1.{n}\n\nFixed refund timeout {n}.\n\n" for n in range(20))
    write(root, {path: log, "guide.md": "# Guide\n\nSet the refund timeout in the config.\n"})
    bench.build()
    found = [one.key for one in bench.context("refund timeout").items if one.kind == "document"]
    assert len(found) == 2 and found[0] == "document:shop:guide.md"
