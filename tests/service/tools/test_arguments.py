from typing import Annotated

import msgspec
import pytest

from sourcebook_indexer import SourcebookError
from sourcebook_service.tools.arguments import input_schema, read_arguments
from sourcebook_service.tools.tool import ProjectArguments


class Pour(ProjectArguments, frozen=True, kw_only=True):
    tea: Annotated[str, msgspec.Meta(description="Which tea", max_length=10)]
    cups: Annotated[int, msgspec.Meta(description="How many", ge=1, le=6)] = 2
    milk: Annotated[bool, msgspec.Meta(description="With milk")] = False


@pytest.mark.parametrize(
    ("name", "given", "read"),
    [
        ("cups", "3", 3),
        ("cups", 3.0, 3),
        ("cups", "3.0", 3),
        ("cups", None, 2),
        ("cups", "", 2),
        ("cups", 0, 1),
        ("cups", 10**30, 6),
        ("tea", 404, "404"),
        ("tea", "a\ud800", "a\ufffd"),
        ("milk", "true", True),
        ("milk", 0, False),
    ],
)
def test_arguments_are_forgiving(name, given, read):
    assert getattr(read_arguments(Pour, {"tea": "assam", name: given}), name) == read


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, '"tea" is required'),
        ({"tea": "a", "cup": 1}, "Did you mean one of: cups.*tea, cups, milk"),
        ({"tea": "a", "cups": 2.5}, "must be a whole number"),
        ({"tea": "a", "cups": True}, "must be a whole number"),
        ({"tea": ["a"]}, "must be text"),
        ({"tea": "a" * 11}, "the limit is 10"),
    ],
)
def test_a_bad_argument_is_explained(given, message):
    with pytest.raises(SourcebookError, match=message):
        read_arguments(Pour, given)


def test_project_is_listed_only_among_several():
    assert list(input_schema(Pour, with_project=False)["properties"]) == ["tea", "cups", "milk"]
    assert list(input_schema(Pour, with_project=True)["properties"]) == ["tea", "cups", "milk", "project"]


def test_an_unknown_argument_gets_the_names_that_the_tool_lists(own_server):
    assert own_server.call("code__ls", folder="x").endswith("The arguments are: path, limit, offset.")
