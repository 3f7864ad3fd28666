//! Tells the kinds of file apart.

use std::io::Cursor;

use zip::ZipArchive;

const OLE: &[u8] = b"\xd0\xcf\x11\xe0";

/// A kind of file that can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Kind {
    Word,
    OpenDocument,
    Pdf,
    Page,
    Mail,
}

const ALL: [Kind; 5] = [Kind::Word, Kind::OpenDocument, Kind::Pdf, Kind::Page, Kind::Mail];

impl Kind {
    /// A copy has the first.
    pub const fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Word => &["docx", "docm", "dotx"],
            Self::OpenDocument => &["odt"],
            Self::Pdf => &["pdf"],
            Self::Page => &["html", "htm", "xhtml"],
            Self::Mail => &["eml"],
        }
    }

    /// The `extension` is in lower case.
    pub fn named(extension: &str) -> Option<Self> {
        ALL.into_iter().find(|kind| kind.extensions().contains(&extension))
    }

    /// Web pages and mail cannot be told by their content.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        if bytes.starts_with(b"%PDF-") {
            return Some(Self::Pdf);
        }
        let archive = ZipArchive::new(Cursor::new(bytes)).ok().filter(|_| bytes.starts_with(b"PK"))?;
        let has = |name| archive.index_for_name(name).is_some();
        if has("[Content_Types].xml") && archive.file_names().flatten().any(|name| name.starts_with("word/"))
        {
            Some(Self::Word)
        } else {
            let is_text =
                memchr::memmem::find(&bytes[..bytes.len().min(200)], b"opendocument.text").is_some();
            (has("content.xml") && is_text).then_some(Self::OpenDocument)
        }
    }

    /// Whether a redacted copy can be of the same kind.
    pub fn has_copies(self) -> bool {
        self != Self::OpenDocument
    }
}

/// Why a file that people take for a document cannot be read, and a command that converts it.
pub fn obstacle(bytes: &[u8]) -> Option<&'static str> {
    let has = |stream: &str| {
        bytes.starts_with(OLE)
            && cfb::CompoundFile::open(Cursor::new(bytes)).is_ok_and(|file| file.exists(stream))
    };
    Some(match bytes {
        [b'{', b'\\', b'r', b't', b'f', ..] => {
            "this is an RTF file; convert it with `soffice --headless --convert-to docx FILE`"
        }
        [0x89, b'P', b'N', b'G', ..]
        | [0xff, 0xd8, 0xff, ..]
        | [b'I', b'I', b'*', 0, ..]
        | [b'M', b'M', 0, b'*', ..] => {
            "this is a picture, which has no text layer; make one with `ocrmypdf --image-dpi 300 FILE OUT.pdf`"
        }
        _ if has("WordDocument") => {
            "this is an old Word file (.doc); convert it with `soffice --headless --convert-to docx FILE`"
        }
        _ if has("__properties_version1.0") => {
            "this is an Outlook message (.msg); convert it to .eml with `msgconvert FILE`"
        }
        _ if has("EncryptedPackage") => {
            "this Office file has a password; remove it with `msoffcrypto-tool -p PASSWORD FILE OUT`"
        }
        _ => return None,
    })
}
