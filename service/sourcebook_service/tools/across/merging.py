"""Runs a tool that knows only one project over several, and merges its results."""

import re
import time
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from typing import Any, Generic, NamedTuple

from msgspec.structs import replace

from sourcebook_indexer.base.errors import NotFound, SourcebookError
from sourcebook_indexer.bundle import Bundle
from sourcebook_service.tools.across.choice import (
    OVERFETCH,
    PREFACE_SHARE,
    all_projects,
    blend,
    is_reexported,
    labelled,
    named_projects,
    reexport_remark,
    some_labels,
    unready_remarks,
)
from sourcebook_service.tools.answering import holds
from sourcebook_service.tools.paging import byte_length, clip
from sourcebook_service.tools.tool import REPLY_BYTES, SHORT_REPLY_BYTES, A, Context, Notice, R, Tool

SHOWN_PROJECTS = 8
MAX_HOPS = 6
SUGGESTING_SECONDS = 1


class Answer(NamedTuple):
    bundle: Bundle
    arguments: Any
    result: Any
    hits: list[Any]


def answer_across(tool: Tool[A, R], context: Context, arguments: A) -> R:
    return _Call(tool, context, arguments).answer()


class _Call(Generic[A, R]):
    def __init__(self, tool: Tool[A, R], context: Context, arguments: Any) -> None:
        assert tool.across
        self._tool, self._across, self._arguments = tool, tool.across, arguments
        self._context, self._projects = replace(context, share=1 - PREFACE_SHARE), context.projects
        self._is_ranked = hasattr(arguments, "max_results")
        self._subject: str = getattr(arguments, self._across.named_by, "")
        self._errors: dict[Bundle, SourcebookError] = {}
        self._answered: set[Bundle] = set()
        self._followed: set[tuple[Bundle, str]] = set()
        self._reexporters: dict[Bundle, Bundle] = {}
        self._prefaces: list[str] = []

    def answer(self) -> R:
        arguments, projects = self._arguments, self._projects
        continues = getattr(arguments, "offset", 1) > 1 or getattr(arguments, "start", "")
        if continues:
            return self._tool.run(self._context, arguments)
        if arguments.project:
            asked = projects.pick(arguments.project)
            return self._joined(self._with_reexports(asked, arguments), asked)
        found = named_projects(self._context, self._subject, is_query=self._is_ranked)
        named = found.meant
        if self._is_ranked:
            arguments = replace(arguments, **{self._across.named_by: found.rest})
        leading = [answer for bundle in named for answer in self._with_reexports(bundle, arguments)]
        if named and not leading and named[0].manifest.ecosystem == "cargo" and not self._is_ranked:
            # Cargo.toml may give a crate another name, which the crate itself does not know.
            own = re.sub(
                r"^\w+(?=::)", named[0].manifest.name.rpartition(":")[2].replace("-", "_"), self._subject
            )
            leading = self._with_reexports(named[0], replace(arguments, **{self._across.named_by: own}))
        if leading and not self._is_ranked:
            return self._joined(leading, named[0])
        if not (named or found.by_chance or projects.has_choice):
            only = projects.pick()
            return self._joined(self._with_reexports(only, arguments), only)
        bundles = all_projects(self._context, found)
        others = self._in_all(bundles, named)
        self._prefaces += unready_remarks(self._context, but=[*bundles, *self._answered])
        return self._joined(others, None, leading)

    def _in_all(self, bundles: list[Bundle], named: list[Bundle]) -> list[Answer]:
        if path := getattr(self._arguments, "path", ""):
            bundles = [bundle for bundle in bundles if holds(bundle, "", path)] or bundles
        ask = self._one if self._is_ranked else self._with_reexports
        answers: list[Answer] = []
        for bundle in (each for each in bundles if each not in named):
            # Past the limit, `_shared` asks again those that it shows, and chooses them by one hit.
            is_full = not self._is_ranked and self._are_too_many(answers)
            answers += ask(bundle, replace(self._arguments, limit=1) if is_full else self._arguments)
        return answers

    def _are_too_many(self, answers: list[Answer]) -> bool:
        count: int = sum(getattr(hit, "is_match", True) for answer in answers for hit in answer.hits)
        return count > (self._arguments.limit or self._across.default_limit)

    def _one(self, bundle: Bundle, arguments: Any) -> list[Answer]:
        """Empty for a bundle that has nothing, or has answered already."""
        if bundle in self._answered:
            return []
        try:
            answer = self._run(
                bundle, replace(arguments, project=bundle.label), replace(self._context, suggests=False)
            )
        except SourcebookError as error:
            self._errors.setdefault(bundle, error)
            return []
        self._answered.add(bundle)
        return [answer]

    def _run(self, bundle: Bundle, arguments: Any, context: Context) -> Answer:
        result = self._tool.run(context, arguments)
        hits = getattr(result, self._across.hits)
        # A terminal's search of one project is printed as it goes.
        is_streamed = self._arguments.project and not isinstance(hits, Sequence)
        return Answer(bundle, arguments, result, hits if is_streamed else list(hits))

    def _with_reexports(self, bundle: Bundle, arguments: Any, hops: int = 0) -> list[Answer]:
        answers = self._one(bundle, arguments)
        if getattr(arguments, "path", "") or hops == MAX_HOPS:
            return answers
        if self._is_ranked:
            return answers + self._searched_providers(bundle, arguments)
        if not self._across.onward or (answers and answers[0].result.notice):
            return answers
        field = self._across.named_by
        for provider, name in self._across.onward(self._context, bundle, getattr(arguments, field)):
            # Packages may re-export from each other.
            if (provider, name) in self._followed:
                continue
            self._followed.add((provider, name))
            onward = self._with_reexports(provider, replace(arguments, **{field: name}), hops + 1)
            if onward and not hops:
                origin = onward[0].bundle.label
                self._prefaces.append(f"In {bundle.label}, {self._subject} is re-exported from {origin}.")
            answers += onward
        return answers

    def _searched_providers(self, bundle: Bundle, arguments: Any) -> list[Answer]:
        answers = []
        wider = replace(arguments, max_results=arguments.max_results * OVERFETCH)
        for provider, names in self._projects.reexported(bundle).items():
            for answer in self._one(provider, wider):
                if hits := [hit for hit in answer.hits if is_reexported(names, f"{hit.name} {hit.path}")]:
                    answers.append(answer._replace(hits=hits))
                    self._reexporters[provider] = bundle
        return answers

    def _joined(self, answers: list[Answer], asked: Bundle | None, leading: Sequence[Answer] = ()) -> R:
        """`asked` is the project that the reply is about, if it is about one."""
        if not answers and not leading:
            raise self._nothing(asked)
        failed = {bundle: error for bundle, error in self._errors.items() if not isinstance(error, NotFound)}
        for bundle, error in list(failed.items())[:2]:
            self._prefaces.append(clip(f"Not searched: {bundle.label}: {error}", 200))
        if [answer.bundle for answer in answers] == [asked]:
            first, hits, notice = answers[0], answers[0].hits, answers[0].result.notice
            notice = notice if self._arguments.project else self._continuing_in(first)
        elif self._is_ranked:
            first, hits, notice = self._best(answers, leading, asked)
        else:
            first, hits, notice = self._shared(answers, asked)
        result = first.result if first.bundle is asked else labelled(first.result, first.bundle.label)
        if isinstance(hits, list):
            result = replace(
                result, project=asked.label if asked else "", notice=notice, **{self._across.hits: hits}
            )
        joined: R = result
        room = self._context.room(SHORT_REPLY_BYTES if self._is_ranked else REPLY_BYTES)
        joined.preface = clip(" ".join(dict.fromkeys(self._prefaces)), int(room * PREFACE_SHARE))
        return joined

    def _best(
        self, answers: list[Answer], leading: Sequence[Answer], asked: Bundle | None
    ) -> tuple[Answer, list[Any], Notice | None]:
        def ranked(answers: Iterable[Answer]) -> list[tuple[Answer, Any]]:
            # A remark says that a word is missing or was corrected, so such a project's scores mean less.
            pairs = ((answer, hit) for answer in answers for hit in answer.hits)
            return sorted(pairs, key=lambda pair: (bool(pair[0].result.remarks), -pair[1].score))

        if all(each.result.remarks for each in leading) and not all(each.result.remarks for each in answers):
            answers, leading = [*leading, *answers], ()
        chosen = blend(ranked(leading), ranked(answers), self._arguments.max_results)
        first = chosen[0][0]
        for answer, _ in reversed(chosen):
            if library := self._reexporters.get(answer.bundle):
                self._prefaces.insert(0, reexport_remark(library, answer.bundle))
        hits = [_labelled_unless(hit, answer.bundle, asked) for answer, hit in chosen]
        while hits[1:] and self._size(first, hits) > self._context.room(SHORT_REPLY_BYTES):
            hits.pop()
        cut = len(hits) < len(chosen)
        return first, hits, Notice(f"Showing {len(hits)} of {len(chosen)} hits to fit") if cut else None

    def _shared(self, answers: list[Answer], asked: Bundle | None) -> tuple[Answer, list[Any], Notice | None]:
        """If not all of it fits, the first few projects get an equal part of the reply each."""

        def all_hits(answers: list[Answer]) -> list[Any]:
            hits = (_labelled_unless(hit, each.bundle, asked) for each in answers for hit in each.hits)
            return sorted(hits, key=self._across.order)

        answers.sort(
            key=lambda answer: self._across.order(answer.hits[0]) if answer.hits and not asked else 0
        )
        limit, room = self._arguments.limit or self._across.default_limit, self._context.room()
        shown, hits, count = answers, all_hits(answers), min(len(answers), SHOWN_PROJECTS, limit)
        share = self._context.share / count
        is_too_many = self._are_too_many(answers)
        while is_too_many or (self._context.capped and self._size(shown[0], hits) > room and share > 0.01):
            context = replace(self._context, share=share)
            shown = [
                self._run(each.bundle, replace(each.arguments, limit=limit // count), context)
                for each in answers[:count]
            ]
            # The labels take room too, which the tool knows nothing of.
            hits, is_too_many, share = all_hits(shown), False, share * 0.7
        cut = [answer for answer in shown if answer.result.notice] + answers[len(shown) :]
        if len(cut) == 1 and len(shown) == len(answers):
            return shown[0], hits, self._continuing_in(cut[0])
        labels = some_labels(each.bundle.label for each in cut)
        more = f"More in {labels}. Set {self._projects.chosen_with} to see all of one"
        return shown[0], hits, Notice(more) if cut else None

    def _continuing_in(self, answer: Answer) -> Notice | None:
        if not (notice := answer.result.notice):
            return None
        label, field = answer.bundle.label, self._across.named_by
        name = getattr(answer.arguments, field, "")
        elsewhere = {"project": label} | ({field: name} if name != self._subject else {})
        return Notice(f"{notice.summary} in {label}", notice.resume and elsewhere | notice.resume)

    def _size(self, answer: Answer, hits: list[Any]) -> int:
        return byte_length(self._tool.render(replace(answer.result, **{self._across.hits: hits})))

    def _add_suggestions(self, bundles: list[Bundle]) -> None:
        deadline = time.monotonic() + SUGGESTING_SECONDS
        for bundle in takewhile(lambda _: time.monotonic() < deadline, bundles):
            try:
                self._tool.run(self._context, replace(self._arguments, project=bundle.label))
            except SourcebookError as error:
                self._errors[bundle] = error

    def _nothing(self, asked: Bundle | None) -> SourcebookError:
        """The most helpful of the projects' own refusals."""
        if self._across.onward:
            self._add_suggestions([asked] if asked else list(self._errors))
        if asked and asked in self._errors:
            return self._errors[asked]
        if not self._errors:
            return NotFound("nothing matches.")
        errors = list(self._errors.items())
        empty = [(bundle, error) for bundle, error in errors if isinstance(error, NotFound)]
        bundle, error = max(empty or errors, key=lambda each: _help(self._subject, *each))
        if empty:
            others = some_labels(each.label for each, _ in empty if each is not bundle)
            remarks = [
                f"That is {bundle.label}'s answer."
                + (f" There is none in {others} either." if others else ""),
                *(
                    f"Not searched: {each.label}: {why}"
                    for each, why in errors
                    if not isinstance(why, NotFound)
                ),
                *self._prefaces,
            ]
            if self._projects.is_live:
                remarks.append(
                    f"Any other installed package is searched when {self._projects.chosen_with} names it."
                )
            error.args = (f"{error}\n[{' '.join(remarks)}]",)
        return error


def _labelled_unless(hit: Any, bundle: Bundle, asked: Bundle | None) -> Any:
    return hit if bundle is asked else labelled(hit, bundle.label)


def _help(subject: str, bundle: Bundle, error: SourcebookError) -> tuple[float, bool, int]:
    """How near the best spelling that an error suggests is, and then how much else it has to say."""
    suggested = re.search(r"Did you mean one of: ([^,?]+)", str(error))
    nearness = SequenceMatcher(None, subject, suggested[1]).ratio() if suggested else 0
    # One without source says so at length, which is not true of the others.
    return nearness, bool(bundle.manifest.counts.source_files), len(str(error))
