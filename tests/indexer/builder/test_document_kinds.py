"""Which files of the less usual formats become documents, and what a build says about the others."""

import pytest

from sourcebook_indexer.builder.stages import build
from sourcebook_indexer.project import stored_text
from sourcebook_indexer.project.model import Reason, Role

TOKEN = "ghp_" + "Zq8vN3pL0wXr7Kd2Tm5Yb9Hc4Jf6Gs1AeUo0"
MAN, API = ".TH TEA 1\n.SH NAME\ntea \\- brews\n", "openapi: 3.0.0\ninfo: {title: Tea}\npaths: {}\n"


def pdf(*pages, size="612 792", trailer=""):
    """PDFium does without the table of offsets."""
    kids = " ".join(f"{10 + 2 * number} 0 R" for number in range(len(pages)))
    objects = {1: "<</Type/Catalog/Pages 2 0 R>>", 2: f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"}
    fonts = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    for number, text in enumerate(pages):
        own, stream = 10 + 2 * number, f"BT /F 9 Tf 20 100 Td ({text}) Tj ET"
        objects[own] = f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 {size}]{fonts}/Contents {own + 1} 0 R>>"
        objects[own + 1] = f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream"
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in objects.items())
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{trailer}>>\n%%EOF\n"


LOCKED = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]"
DOCUMENTS = {
    "docs/manual.pdf": pdf("Brewing tea", "", f"Sign in with {TOKEN}"),
    "docs/openapi.yaml": API,
    "man/tea.1": MAN,
    "man/pour.Rd": "\\name{pour}\\title{Pour}",
    "vignettes/brew.Rmd": "# Brew",
    "README.md": "# Tea\n\n[a](docs/manual.pdf#page=3) [b](man/tea.1#name) [c](README.pdf)",
    "man/cup.1.md": "# Cup",
    "figures/named.pdf": pdf("This one is named."),
}
LEFT_OUT = {
    "docs/locked.pdf": (pdf("Some words are here.", trailer=LOCKED), Reason.PDF_ENCRYPTED),
    "docs/scan.pdf": (pdf("", ""), Reason.PDF_NO_TEXT),
    "docs/broken.pdf": ("%PDF-1.4\n", Reason.PDF_DAMAGED),
    "docs/plot.pdf": (pdf("Time in minutes 0 5 10", size="300 200"), Reason.PDF_FIGURE),
    "figures/pot.pdf": (pdf("A pot is shown here."), Reason.BINARY),
    "docs/slides.pptx": ("PK", Reason.BINARY),
    "man/cup.1": (MAN, Reason.OTHER),
    "libtea.so.1": ("\x7fELF\0\0\0", Reason.OTHER),
    "CHANGES.1": ("Mended the lid.\n.TH is a macro.\n", Reason.OTHER),
    "tea.org": ("@ IN SOA ns.tea.org.\n", Reason.OTHER),
    "values.yaml": ("paths: [a]\ninfo: b\napp:\n  openapi: 3.0.0\n", Reason.DATA),
    "versions.json": ('{"dependencies": {"swagger": "2.0.1", "info": {}}}', Reason.DATA),
    "fixtures/openapi.yaml": (API, Reason.DATA),
    "private/openapi.yaml": (API, Reason.EXCLUDED),
}
SOURCE = {
    "README.Rmd": "# Tea",
    "tea.proto": "// Holds oolong.\nmessage Pot {}\n",
    "pot.c": "int pot;\n",
    "sourcebook.yaml": "docs:\n  include: [figures/named.pdf, '*.{pptx,c}', gone.md]\n  exclude: [private]\n",
}


def built(folder, files):
    for path, text in files.items():
        (folder / "tea" / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / "tea" / path).write_text(text)
    return build(folder / "tea", folder / "bundle").bundle


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    left_out = {path: text for path, (text, _) in LEFT_OUT.items()}
    return built(tmp_path_factory.mktemp("kinds"), DOCUMENTS | SOURCE | left_out)


def test_only_real_ones_are_documents(bundle):
    assert set(bundle.snapshot.paths(Role.DOCUMENT)) == set(DOCUMENTS)
    reasons = {left.path: left.reason for left in bundle.omissions()}
    assert {path: reasons[path] for path in LEFT_OUT} == {path: why for path, (_, why) in LEFT_OUT.items()}


def test_protobuf_is_both_source_and_reference(bundle):
    assert "tea.proto" in bundle.snapshot.paths(Role.SOURCE)
    assert [entry.id for entry in bundle.docs.entries if entry.kind == "api" and "proto" in entry.path] == [
        "tea.proto"
    ]


def test_a_pdf_is_held_as_masked_text_by_page(bundle):
    text = bundle.snapshot.text("docs/manual.pdf")
    assert text == "--- Page 1 ---\nBrewing tea\n\n--- Page 3 ---\nSign in with [REDACTED]\n"
    document = bundle.docs.document("manual.pdf")
    assert (document.title, [s.anchor for s in document.sections]) == ("Brewing tea", ["page=1", "page=3"])


def test_links_lead_to_them_and_to_no_namesake(bundle):
    links = [(link.id, link.anchor) for link in bundle.docs.parsed("README").links]
    assert links == [("manual.pdf", "page=3"), ("man/tea.1", "name"), ("", None)]


def test_the_build_names_what_cannot_be_a_document(bundle):
    notes = "\n".join(bundle.manifest.notes)
    assert "docs.include names docs/slides.pptx, which cannot be a document: binary." in notes
    assert "docs.include names pot.c, which cannot be a document: source code." in notes
    assert '"gone.md" in docs.include matches no file' in notes
    assert "docs/locked.pdf cannot be a document: encrypted PDF." in notes
    assert "named.pdf" not in notes and "plot.pdf" not in notes


def test_a_pdf_that_takes_too_long_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(stored_text, "PDF_SECONDS", 0.001)
    bundle = built(tmp_path, {"README.md": "# Tea", "slow.pdf": pdf(*["Some words."] * 2000)})
    assert [(left.path, left.reason) for left in bundle.omissions()] == [("slow.pdf", Reason.PDF_STOPPED)]
    assert bundle.manifest.counts.documents == 1
