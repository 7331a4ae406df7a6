"""The words of a prompt or task that do not tell one task from another."""

from workbench.store.words import STOP_WORDS

# The words with which people steer an agent. They say nothing of what the work is about.
SMALL_TALK = STOP_WORDS.union(
    """
    about actually add after again ahead all also any anything back bad because before better both
    bug change changes check code continue d didn doesn doing don done each else everything explain
    file files fine first fix get give go going good got great hello help here hey hi hmm instead
    isn issue just keep know last let lets like little ll look looks m make many maybe mean more
    much need needs never new next nice no not nothing now off ok okay one only other out over
    perfect problem re really right run same see seems show some something sorry sounds start
    still stop sure t take tell thank thanks thing things think too try up us use used using ve very
    wait want way well while without work working works wrong yeah yes yet your
    """.split()  # noqa: SIM905
)

# The routine of any project. A rule may be about it, but two bugs that share only these are unlike.
ROUTINE = """
    branch break broken build bump ci class clean command comment commit compile conflict crash
    create debug delete dependency diff doc document documentation error exception fail failure
    feature format function implement import improve install latest line lint log main master merge
    message method move name open output pass pull push read readme rebase refactor release remove
    rename request resolve result return revert review script support test type typo unit unused
    update upgrade value variable version warning write
    """
