"""Turns the references of a page into edges."""

import re

from workbench.source.languages.base import Links, Project
from workbench.source.languages.css.assets import Assets, Miss, Outcome, is_url, record, url_path
from workbench.source.languages.markup.scan import ASSET, HOLE, JINJA, SMARTY, STATIC
from workbench.source.languages.markup.templates import Templates

# ThinkPHP's __PUBLIC__ and its like, and Create React App's %PUBLIC_URL%.
_SERVED_FROM = re.compile(r"(?:__(PUBLIC|STATIC|ROOT|JS|CSS|IMG)__|%PUBLIC_URL%)/")
_COMPUTED = re.compile(rf"[{HOLE}{{<$]")
# The URLs of a partial template start from the page that it ends up in.
_PARTIAL = re.compile(r"(?i)(^|/)_?(templates?|views?|partials|includes|tpl)/")
_HOLES = re.compile(f"{HOLE}+")


class Resolver:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._assets = Assets(project)
        self._templates = Templates(project, self._assets)

    def links(self, path: str) -> Links:
        links = Links(path)
        references, has_tags, base = self._project.body(path)
        is_page = not has_tags and path.lower().endswith((".html", ".htm"))
        tagged = {line for kind, _, line in references if kind.endswith(":static")}
        for kind, name, line in references:
            family, _, construct = kind.partition(":")
            outcome: Outcome = Miss.UNRESOLVED
            if family == ASSET:
                if name.startswith("#") or (name.startswith(HOLE) and line in tagged):
                    continue  # a part of the page, or counted with its `static` tag
                outcome = self._asset(path, name, base, is_page)
            elif family == STATIC:
                static = self._templates.static
                outcome = Miss.EXTERNAL if is_url(name) else static(path, url_path(name))
            elif family == JINJA:
                outcome = self._templates.jinja(path, name)
            elif family == SMARTY:
                outcome = self._templates.smarty(path, name)
            record(links, outcome, kind=construct, name=_HOLES.sub("{...}", name), line=line)
        return links

    def _asset(self, path: str, url: str, base: str, is_page: bool) -> Outcome:
        if is_url(url) or is_url(base):
            return Miss.EXTERNAL
        if not url.startswith("/") and not _COMPUTED.search(base):
            url = base[: base.rfind("/") + 1] + url
        name = url_path(url)
        if not name or _COMPUTED.search(name):
            return Miss.UNRESOLVED
        if served := _SERVED_FROM.match(name):
            rest = name[served.end() :]
            if served[1] == "ROOT":
                return self._assets.from_web_root(path, rest)
            folder = f"{served[1].lower()}/" if served[1] in ("JS", "CSS", "IMG") else ""
            return self._templates.static(path, folder + rest)
        outcome = self._assets.find(path, name, served_as_is=is_page)
        if outcome is Miss.DANGLING and _PARTIAL.search(path):
            return Miss.UNRESOLVED
        return outcome
