"""Manual pages, API descriptions, R's formats, and the markups that are only skimmed."""

import json

import pytest
import yaml

from sourcebook_indexer.formats.as_markdown import sections_as_markdown
from sourcebook_indexer.formats.readers import read_document


def outline(document):
    return [(s.heading, s.anchor, document.line(s.row)) for s in document.sections if s.heading]


def shown(document):
    return dict(zip((s.anchor for s in document.sections), sections_as_markdown(document), strict=True))


MAN = r""".\" A comment
.de XX
unseen
.  .
.ie n .ds Aq \(aq
.el \{\
.ds Aq unseen
.\}
.TH TEA 1
.SH NAME
tea \- brew a pot
.SH "THE OPTIONS"
.TP
.BR \-s ", " \-\-steep =\fIminutes\fP
Don\*(Aqt exceed \fB5\fR for gr\(:un or caf\[u00E9].
.PP
\fB\-\-pour\fR
.RS 4
Pour it.
.RE
.nf
tea \-s 3
  | cup
.fi
.IP \(bu 2
Hot
.TS
tab(:);
l l.
Kind:Heat
green:T{
low
T}
.TE
"""


def test_a_manual_page_has_a_section_for_each_option():
    page = read_document("man/tea.1", MAN)
    assert (page.title, page.summary) == ("tea(1)", "tea - brew a pot")
    assert outline(page)[1:] == [
        ("NAME", "name", 10),
        ("THE OPTIONS", "the-options", 12),
        ("-s, --steep=minutes", "steep", 14),
        ("--pour", "pour", 17),
    ]
    assert page.sections[3].defines == ["-s", "--steep"]
    assert shown(page)["steep"] == "Don't exceed `5` for grün or café."
    assert shown(page)["pour"].startswith("Pour it.\n\n```\ntea -s 3\n  | cup\n```\n\n- Hot")
    assert "| green | low |" in page.text and "unseen" not in page.text


MDOC = """.Dd May 1, 2024
.Dt TEA 1
.Sh NAME
.Nm tea
.Nd brew a pot
.Sh SYNOPSIS
.Nm
.Op Fl s Ar minutes
.Bl -tag -width Ds
.It Fl p Xo
.Sm off
.Oo Ar host : Oc
.Ar port
.Sm on
.Xc
See
.Xr cup 5 ,
or
.Dq Pa pot .
.It Cm Strength
How strong.
.El
"""


@pytest.mark.parametrize("name", ["tea.1", "tea.mdoc", "tea.8.in"])
def test_mdoc(name):
    page = read_document(name, MDOC)
    assert page.summary == "tea - brew a pot"
    assert outline(page)[3:] == [("-p [host:]port", "p", 10), ("Strength", "Strength", 20)]
    assert shown(page)["synopsis"] == r"`tea` \[`-s` *minutes*\]"
    assert shown(page)["p"] == "See cup(5), or “`pot`”."


API = """openapi: 3.1.0
info: {title: Teapots, version: 1.10, description: "Brews tea.\\n\\n# Limits"}
components:
  parameters:
    id: {name: id, in: path, required: true, description: Which pot, schema: {type: integer}}
  schemas:
    Pot:
      required: [size]
      properties:
        size: {type: string, enum: [small, on], description: 🍵 cups}
        twin: {$ref: "#/components/schemas/Pot"}
paths:
  /pots/{id}:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getPot
      summary: Fetch a pot
      responses:
        200:
          description: The pot
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Pot"}}}}
    delete: {deprecated: True}
"""


def test_an_api_description_has_a_section_for_each_operation_and_schema():
    page = read_document("openapi.yaml", API)
    assert (page.title, page.summary) == ("Teapots", "Brews tea.")
    assert outline(page)[1:] == [
        ("Schemas", "schemas", 6),
        ("Pot", "schema-pot", 7),
        ("Operations", "operations", 12),
        ("GET /pots/{id}: Fetch a pot", "getPot", 15),
        ("DELETE /pots/{id}", "delete-pots-id", 22),
    ]
    assert page.sections[4].defines[:2] == ["GET /pots/{id}", "getPot"]
    assert "Version: `1.10`" in page.text and "Deprecated" in shown(page)["delete-pots-id"]
    assert "- `size` (required, string, one of `small` `on`): 🍵 cups" in shown(page)["schema-pot"]
    assert "- `id` (path, required, integer): Which pot" in shown(page)["getPot"]
    assert "`application/json` (array of [Pot](#schema-pot))" in shown(page)["getPot"]


@pytest.mark.parametrize("indent", [0, "\t"])
def test_json_reads_as_yaml_does(indent):
    text = json.dumps(yaml.load(API, yaml.BaseLoader), indent=indent)[:-2] + ",}"
    assert read_document("openapi.json", text).text == read_document("openapi.yaml", API).text


def test_openapi_2():
    body = {"name": "pot", "in": "body", "schema": {"$ref": "#/definitions/Pot"}}
    paths = {"/pots": {"post": {"parameters": [body], "responses": {"201": {"schema": {"type": "string"}}}}}}
    described = {"swagger": "2.0", "info": {}, "paths": paths, "definitions": {"Pot": {"type": "object"}}}
    sections = shown(read_document("swagger.json", json.dumps(described, sort_keys=True, indent=1)))
    assert "- `pot` (body, [Pot](#schema-pot))" in sections["post-pots"]
    assert "- `201`\n  - `body` (string)" in sections["post-pots"]
    assert sections["schema-pot"] == "Type: object"


ALIASES = "".join(
    f"  s{n}: &s{n} {{properties: {{{', '.join(f'p{k}: *s{n - 1}' for k in range(30))}}}}}\n"
    for n in range(1, 9)
)


@pytest.mark.parametrize("rest", ["paths: [", f"definitions:\n  s0: &s0 {{}}\n{ALIASES}", "a: " + "[" * 9999])
def test_a_description_that_cannot_be_read_is_searchable_as_text(rest):
    page = read_document("api.yaml", f"swagger: '2.0'\ninfo: {{title: Teapots}}\n{rest}")
    assert page.markup == "plain" and "Teapots" in page.sections[0].prose
    assert page.summary.startswith("Read as plain text: ")


RD = r"""% Generated
\name{pour}
\alias{pour_out}
\title{Pour tea}
\usage{\method{pour}{pot}(x, \dots)}
\arguments{
\item{x, y}{A \code{\link{pot}}, 50\% full. % unseen
}
}
\description{Fills a \emph{cup}.}
\section{Safety}{\itemize{\item Hot \item Wet}}
"""


def test_rd():
    page = read_document("man/pour.Rd", RD)
    assert (page.title, page.summary) == ("pour: Pour tea", "Fills a cup.")
    assert [line for *_, line in outline(page)] == [2, 5, 6, 10, 11]
    assert "pour_out" in page.sections[0].defines and page.sections[2].defines == ["x", "y"]
    assert shown(page)["usage"] == "```r\npour.pot(x, ...)\n```"
    assert shown(page)["arguments"] == "- `x`, `y`: A `pot`, 50% full."
    assert shown(page)["safety"] == "- Hot\n- Wet"


@pytest.mark.parametrize(
    ("name", "heading", "opening", "closing"),
    [
        ("a.Rmd", "Heat {-}", "::: callout-warning", ":::"),
        ("a.qmd", "Hot {#heat}", '::: {.callout-warning collapse="true"}', ":::"),
        ("a.mdoc", "Hot {% #heat %}", '{% callout type="warning" %}', "{% /callout %}"),
    ],
)
def test_dialects_of_markdown(name, heading, opening, closing):
    page = read_document(name, f"# {heading}\n\n{opening}\nHot.\n{closing}\n\n```{{r a}}\n# pour\n```\n")
    assert shown(page) == {"heat": "> [!WARNING]\n> Hot.\n\n```r\n# pour\n```"}


SKIMMED = {
    "a.org": "#+title: Tea\n\n\n\n* Pots\nCall ~pour~ now.\n#+begin_src\n* a < b\n#+end_src\n- Hot\n",
    "a.pod": "=head1 NAME\n\nTea - brews\n\n=head1 Pots\n\n"
    "Call C<< pour >> B<now>.\n\n  * a < b\n\n=item *\n\nHot\n",
    "a.rdoc": "= Tea\n\n\n\n== Pots\nCall +pour+ now.\n\n  * a < b\n\n* Hot\n",
    "a.tex": "\\title{Tea}\n\n\n\n\\section*{Pots}\\label{p}\n"
    "Call \\texttt{pour} % unseen\n\\emph{now}.\n"
    "\\begin{verbatim}\n* a < b\n\\end{verbatim}\n\\begin{itemize}\n\\item Hot\n",
    "a.texi": "@settitle Tea\n\n\n@node Pots\n@chapter Pots\nCall @code{pour} now.\n@example\n* a < b\n"
    "@end example\n@menu\n* Unseen::\n@end menu\n@item\nHot\n",
}


@pytest.mark.parametrize("name", SKIMMED)
def test_skimmed_markups(name):
    page = read_document(name, SKIMMED[name])
    assert (page.title, page.text, outline(page)[-1]) == ("Tea", SKIMMED[name], ("Pots", "pots", 5))
    assert shown(page)["pots"] == "Call `pour` now.\n\n```\n* a < b\n```\n\n- Hot"


def test_protobuf_keeps_a_comment_with_its_declaration():
    text = "package tea;\n\n// Holds tea.\nmessage Pot {}\nservice Brewer {\n  /** Pours. */\n"
    text += "  rpc Pour(Pot);\n}"
    page = read_document("tea.proto", text)
    assert outline(page) == [("Pot", "Pot", 3), ("Brewer", "Brewer", 5), ("Pour", "Pour", 6)]
    assert [section.prose for section in page.sections[1:]] == ["Holds tea.", "", "Pours."]
