//! What each element and attribute of HTML means here.

use super::Attributes;
use crate::pass::Pass;
use crate::pictures;

const BLOCKS: &str = "address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure footer form \
    h1 h2 h3 h4 h5 h6 header hr legend li main nav ol option p pre section summary table textarea title tr ul";
const OTHERS: &str = "a abbr b bdi bdo big br button cite code col colgroup del dfn em font head html i img input ins kbd label mark \
    optgroup q rp rt ruby s samp select small span strike strong style sub sup tbody td tfoot th thead time tt u var wbr";
const VOID: &str = "area base br col embed frame hr img input link meta source track wbr";
/// These need no end tag, so many may seem to be open.
const SELF_ENDING: &str = "a dd dt font li option p tbody td th tr";
const PRESENTATION: &str = "align valign width height border cellpadding cellspacing colspan rowspan span bgcolor color face size dir lang \
    start type checked selected open rows cols scope nowrap hidden readonly disabled";

fn is_in(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|own| own == name)
}

pub(super) fn is_block(name: &str) -> bool {
    is_in(BLOCKS, name)
}

pub(super) fn is_styled_as_block(attributes: &Attributes) -> bool {
    attributes.get("style").is_some_and(|style| style.replace(' ', "").contains("display:block"))
}

/// The tags of any other element are not written, though its text is.
pub(super) fn is_known(name: &str) -> bool {
    is_block(name) || is_in(OTHERS, name)
}

pub(super) fn is_void(name: &str) -> bool {
    is_in(VOID, name)
}

pub(super) fn must_be_closed(name: &str) -> bool {
    is_known(name) && !is_void(name) && !is_in(SELF_ENDING, name)
}

pub(super) fn is_verbatim(name: &str) -> bool {
    name == "pre" || name == "textarea"
}

/// Whether an element goes with all that is in it, and what to call it if a reader would miss it.
pub(super) fn unwanted(name: &str, attributes: &Attributes) -> Option<Option<&'static str>> {
    match name {
        "script" => Some(Some("a script")),
        "svg" | "canvas" => Some(Some("a drawing")),
        "iframe" | "frame" | "object" | "embed" | "applet" | "video" | "audio" => {
            Some(Some("an embedded object"))
        }
        "input" => {
            attributes.get("type").filter(|kind| is_in("hidden password", &kind.to_lowercase())).map(|_| None)
        }
        "template" | "meta" | "link" | "base" | "xml" | "noscript" | "noframes" | "noembed" => Some(None),
        _ => None,
    }
}

/// Whether an `input` shows its value as text.
pub(super) fn shows_value(attributes: &Attributes) -> bool {
    attributes.get("type").is_none_or(|kind| !is_in("checkbox radio image range color", &kind.to_lowercase()))
}

pub(super) fn is_presentation(key: &str, value: &str) -> bool {
    is_in(PRESENTATION, key) && (key == "face" || !value.trim().contains([' ', '@']))
}

/// The `source` of a picture that stays. Only one that lies in the page or in its mail can: the name of a file may be anybody's.
pub(super) fn picture(source: &str, pass: &mut Pass) -> Option<String> {
    let embedded = || {
        let (start, encoded) = source
            .split_once(";base64,")
            .filter(|(start, _)| ["data:image/png", "data:image/jpeg"].contains(start))?;
        let bare = pictures::bare(&mail_parser::decoders::base64::base64_decode(encoded.as_bytes())?)?;
        Some(format!("{start};base64,{}", base64::Engine::encode(&base64::prelude::BASE64_STANDARD, bare)))
    };
    let kept = match source.strip_prefix("cid:") {
        _ if !pass.keeps_pictures => None,
        Some(id) => Some(format!("cid:{}", pass.value(id))),
        None => embedded(),
    };
    if kept.is_none() {
        pass.remove("a picture");
    }
    kept
}
