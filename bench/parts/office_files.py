"""Makes an office's files with other people's programs, and reads them with those."""

import email
import email.policy
import html
import re
import subprocess
import zipfile
import zlib
from collections.abc import Iterator
from email.message import EmailMessage
from pathlib import Path

import pyarrow
import pyarrow.parquet

FILTERS = {"docx": "docx", "odt": "odt", "html": "html:HTML (StarWriter)", "pdf": "pdf"}
WORD_START = '<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>'


def output_of(*command: str | Path) -> bytes:
    return subprocess.run(command, capture_output=True, check=True).stdout


def convert(files: list[Path], to: str, folder: Path, *options: str) -> None:
    profile = f"-env:UserInstallation={(folder.parent / 'profile').resolve().as_uri()}"
    output_of("soffice", profile, "--headless", *options, "--convert-to", to, "--outdir", folder, *files)


def write_as(kind: str, texts: list[str], work: Path) -> Path:
    """A folder with the texts in this format, which is kept for the next run."""
    folder = work / kind
    if (folder / ".done").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    if kind in FILTERS:
        plain = sorted(write_as("txt", texts, work).glob("*.txt"))
        convert(plain, FILTERS[kind], folder, "--infilter=Text (encoded):UTF8")
    elif kind == "parquet":
        pyarrow.parquet.write_table(pyarrow.table({"id": range(len(texts)), "text": texts}), folder / "all.parquet")
    else:
        for number, text in enumerate(texts):
            (folder / f"{number:04}.{kind}").write_bytes(as_mail(text) if kind == "eml" else text.encode())
    (folder / ".done").touch()
    return folder


def as_mail(text: str) -> bytes:
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = "unit@a.example", "desk@a.example", "a report"
    mail.set_content(text, cte="quoted-printable")
    return mail.as_bytes()


def shown(copies: list[Path], scratch: Path) -> list[str]:
    """The text of each, all of one kind. It fails if one does not open."""
    if copies[0].suffix == ".pdf":
        return [output_of("pdftotext", "-layout", copy, "-").decode() for copy in copies]
    if copies[0].suffix == ".eml":
        return [insides(copy) for copy in copies]
    convert(copies, "txt:Text (encoded):UTF8", scratch)
    return [(scratch / f"{copy.stem}.txt").read_text(encoding="utf-8") for copy in copies]


def insides(copy: Path) -> str:
    """All of its parts, unpacked and decoded."""
    if copy.suffix == ".pdf":
        return output_of("qpdf", "--qdf", "--object-streams=disable", copy, "-").decode("latin-1")
    if copy.suffix == ".docx":
        with zipfile.ZipFile(copy) as archive:
            parts = [archive.read(name).decode(errors="replace") for name in archive.namelist()]
        return html.unescape("\n".join(parts))
    if copy.suffix == ".eml":
        mail = email.message_from_bytes(copy.read_bytes(), policy=email.policy.default)
        texts = [part.get_content() for part in mail.walk() if not part.is_multipart()]
        return "\n".join([*map(str, mail.values()), *texts])
    return html.unescape(copy.read_text(encoding="utf-8"))


def with_document(word: Path, path: Path, pieces: list[str]) -> Path:
    with zipfile.ZipFile(word) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            with new.open(name, "w") as part:
                part.writelines(map(str.encode, pieces) if name == "word/document.xml" else [old.read(name)])
    return path


def pdf_of(content: bytes) -> bytes:
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R/Resources<</XObject<</X 4 0 R>>>>>>",
        b"<</Subtype/Form/BBox[0 0 9 9]/Filter/FlateDecode/Length %d>>stream\n%s\nendstream" % (len(content), content),
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\nstartxref\n0\n%%EOF\n"


def hostile(word: Path, pdf: Path, folder: Path) -> Iterator[Path]:
    """Files that must be refused, some of them made from a good `word` file and `pdf`."""
    folder.mkdir(exist_ok=True)
    end, spaces = "</w:body></w:document>", [" " * 2**20] * 1000
    yield with_document(word, folder / "swelling.docx", [WORD_START, *spaces, end])
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(12))
    laughs = [f'<!DOCTYPE d [<!ENTITY e0 "ha">{entities}]>', WORD_START, "<w:p><w:r><w:t>&e12;</w:t></w:r></w:p>", end]
    yield with_document(word, folder / "expanding.docx", laughs)
    yield with_document(word, folder / "deep.docx", [WORD_START, "<w:p>" * 10**6, "</w:p>" * 10**6, end])
    packer = zlib.compressobj()
    levels = b"".join(b"Content-Type: multipart/mixed; boundary=b%d_\n\n--b%d_\n" % (at, at) for at in range(10**4))
    contents = {
        "cut.docx": word.read_bytes()[:-200],
        "cut.pdf": pdf.read_bytes()[: pdf.stat().st_size // 2],
        "swelling.pdf": pdf_of(b"".join(packer.compress(piece.encode()) for piece in spaces) + packer.flush()),
        "circular.pdf": pdf_of(zlib.compress(b"/X Do /X Do")),
        "deep.html": b"<div>" * 10**6,
        "deep.eml": b"From: a@a.example\n" + levels + b"".join(b"\n--b%d_--" % at for at in reversed(range(10**4))),
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content)
        yield folder / name


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text)
