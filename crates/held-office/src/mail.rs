//! Mail. The copy is built anew, from a few headers and the parts that can be inspected.

use std::borrow::Cow;
use std::io::BufRead;

use mail_builder::headers::address::Address;
use mail_builder::headers::content_type::ContentType;
use mail_builder::headers::raw::Raw;
use mail_builder::headers::text::Text;
use mail_builder::mime::{BodyPart, MimePart};
use mail_parser::decoders::{base64::base64_decode, quoted_printable::quoted_printable_decode};
use mail_parser::mailbox::mbox::MessageIterator;
use mail_parser::{Encoding, Message, MessageParser, MessagePart, MimeHeaders, PartType};

use crate::markup::page;
use crate::pass::{Pass, Reading, Result, damaged, edited};
use crate::{Kind, limits, obstacle, pictures};

/// Every address in a copy's headers.
pub const ANONYMOUS_ADDRESS: &str = "redacted@redacted.invalid";
/// A shorter body may just say "View this in HTML".
const STUB_BYTES: usize = 200;
const NOT_READ: &str = "attachments that are not read";

type Copy = MimePart<'static>;

/// The messages of a mailbox.
pub fn messages(mailbox: impl BufRead) -> impl Iterator<Item = std::io::Result<Vec<u8>>> {
    MessageIterator::new(mailbox).map(|message| message.map(|message| message.unwrap_contents()))
}

/// Reads the header with this `name`. A name there has no sentence around it, so the copy keeps only what was replaced.
fn people(name: &str, people: &mail_parser::Address, pass: &mut Pass) -> Address<'static> {
    pass.body(&format!("{name}: "));
    let person = |(at, person): (usize, &mail_parser::Addr)| {
        pass.body(if at == 0 { "" } else { ", " });
        let edits = pass.body(person.name().unwrap_or_default());
        let shown = Vec::from_iter(edits.into_iter().map(|edit| edit.stand_in)).join(" ");
        if let Some(address) = person.address() {
            pass.body(&if person.name.is_some() { format!(" <{address}>") } else { address.to_owned() });
        }
        Address::new_address((!shown.trim().is_empty()).then_some(shown), ANONYMOUS_ADDRESS)
    };
    let list = Address::new_list(people.iter().enumerate().map(person).collect());
    pass.body("\n");
    list
}

fn message(message: &Message, depth: usize, pass: &mut Pass) -> Result<Copy> {
    let mut headers = vec![("MIME-Version".into(), Raw::new("1.0").into())];
    for (name, value) in
        [("From", message.from()), ("To", message.to()), ("Cc", message.cc()), ("Bcc", message.bcc())]
    {
        headers.extend(value.map(|value| (name.into(), people(name, value, pass).into())));
    }
    if let Some(subject) = message.subject() {
        pass.body("Subject: ");
        headers.push(("Subject".into(), Text::new(edited(subject, &pass.body(subject))).into()));
    }
    if let Some(date) = message.date() {
        pass.reading.date.get_or_insert(date.to_rfc3339());
        // It stays unless dates are masked.
        let date = date.to_rfc822();
        headers.extend(pass.aside(&date).is_empty().then(|| ("Date".into(), Raw::new(date).into())));
    }
    pass.remove("the addresses, and all headers but the sender, the recipients, the subject and the date");
    let mut copy = Walk { message, pass }.part(0, depth)?.unwrap_or_else(|| MimePart::new("text/plain", ""));
    copy.headers.splice(..0, headers);
    Ok(copy)
}

struct Walk<'a, 'b> {
    message: &'a Message<'a>,
    pass: &'a mut Pass<'b>,
}

fn subtype<'a>(part: &'a MessagePart) -> &'a str {
    part.content_type().and_then(|kind| kind.subtype()).unwrap_or("plain")
}

/// The parser reads a multipart that was cut off as if it were whole.
fn check_end(message: &Message, part: &MessagePart) -> Result<()> {
    let end = format!(
        "--{}--",
        part.content_type().and_then(|kind| kind.attribute("boundary")).unwrap_or_default()
    );
    let rest = message.raw_message.get(part.offset_body as usize..).unwrap_or_default();
    memchr::memmem::find(rest, end.as_bytes()).map(drop).ok_or_else(|| damaged("its last part has no end"))
}

/// The parser takes a text that declares no charset for UTF-8, and garbles the names that are not.
fn decoded<'a>(
    message: &Message,
    part: &'a MessagePart<'a>,
    pass: &Pass,
) -> Result<Cow<'a, MessagePart<'a>>> {
    let (PartType::Text(text) | PartType::Html(text)) = &part.body else { return Ok(Cow::Borrowed(part)) };
    if !text.contains([char::REPLACEMENT_CHARACTER, '\0']) {
        return Ok(Cow::Borrowed(part));
    }
    let raw =
        message.raw_message.get(part.offset_body as usize..part.offset_end as usize).unwrap_or_default();
    let bytes = match part.encoding {
        Encoding::None => Some(raw.to_vec()),
        Encoding::QuotedPrintable => quoted_printable_decode(raw),
        Encoding::Base64 => base64_decode(raw),
    };
    let bytes = bytes.ok_or_else(|| damaged("its text is not encoded as it says"))?;
    let (text, encoding, has_failed) = pass.encoding.unwrap_or(encoding_rs::UTF_8).decode(&bytes);
    if has_failed || text.contains('\0') {
        let name = encoding.name();
        return Err(format!(
            "its text is neither as it declares nor {name}; name its encoding: --encoding windows-1252 is the likeliest"
        ));
    }
    let text = Cow::Owned(text.into_owned());
    let body = if part.is_text_html() { PartType::Html(text) } else { PartType::Text(text) };
    Ok(Cow::Owned(MessagePart { body, ..part.clone() }))
}

impl Walk<'_, '_> {
    /// The copy of a part, unless it is removed.
    fn part(&mut self, id: u32, depth: usize) -> Result<Option<Copy>> {
        let Self { message, pass } = self;
        let Some(part) = message.part(id) else { return Ok(None) };
        if depth > limits::MAIL_DEPTH {
            return Err(limits::too_deep(limits::MAIL_DEPTH));
        }
        // Of two renderings of one body, the plain one is the text, unless it may only point to the other.
        let plain = message.text_body.iter().filter_map(|&id| message.part(id));
        let is_stub =
            plain.map(MessagePart::len).sum::<usize>() < STUB_BYTES && !message.html_body.is_empty();
        let is_read = if is_stub { &message.html_body } else { &message.text_body }.contains(&id);
        let is_body = (message.text_body.contains(&id) || message.html_body.contains(&id))
            && part.attachment_name().is_none();
        let part = &*if is_body { decoded(message, part, pass)? } else { Cow::Borrowed(part) };
        if is_body && is_read && part.is_text() {
            pass.paragraph();
        }
        let read = if is_read {
            |pass: &mut Pass, text: &str| pass.body(text)
        } else {
            |pass: &mut Pass, text: &str| pass.aside(text)
        };
        Ok(match &part.body {
            PartType::Multipart(children) => {
                check_end(message, part)?;
                let kind = ["alternative", "related"]
                    .into_iter()
                    .find(|kind| subtype(part).eq_ignore_ascii_case(kind))
                    .unwrap_or("mixed");
                let copies = children.iter().filter_map(|&child| self.part(child, depth + 1).transpose());
                let copies = copies.collect::<Result<Vec<_>>>()?;
                (!copies.is_empty())
                    .then(|| MimePart::new(ContentType::new(format!("multipart/{kind}")), copies))
            }
            _ if is_body && part.is_encoding_problem => {
                return Err(damaged("its text is not encoded as it says"));
            }
            PartType::Text(text) if is_body => {
                let text = text.replace("\r\n", "\n");
                Some(MimePart::new("text/plain", edited(&text, &read(pass, &text))))
            }
            PartType::Html(html) if is_body => {
                Some(MimePart::new("text/html", page::rewrite(html, pass, read)?))
            }
            _ => self.attachment(part, depth)?,
        })
    }

    fn attachment(&mut self, part: &MessagePart, depth: usize) -> Result<Option<Copy>> {
        let pass = &mut *self.pass;
        let name = part.attachment_name().unwrap_or("attachment");
        let around = pass.parts_attachments.then(|| {
            let name =
                Some(pass.reading.name.as_ref().map_or(name.to_owned(), |outer| format!("{outer}/{name}")));
            (
                std::mem::replace(&mut pass.reading, Reading { name, ..Reading::default() }),
                pass.attachments.len(),
            )
        });
        pass.paragraph();
        let copy = decoded(self.message, part, pass).and_then(|part| inspect(&part, name, depth, pass));
        if let Some((outer, place)) = around {
            let own = std::mem::replace(&mut pass.reading, outer);
            pass.attachments.splice(place..place, (copy.is_ok() && !own.body.is_empty()).then_some(own));
        }
        let (kind, extension, content) = match copy {
            Ok(copy) => copy,
            Err(problem) if problem == limits::too_deep(limits::MAIL_DEPTH) => return Err(problem),
            Err(problem) => {
                pass.warn(NOT_READ, format!("{name}: {problem}"));
                pass.remove(format!("the attachment {name}"));
                return Ok(None);
            }
        };
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem).replace(['_', '.', '/', '\\'], " ");
        let mut copy = MimePart::new(kind, content);
        if kind == "message/rfc822" {
            copy = copy.transfer_encoding("8bit");
        }
        Ok(Some(match part.content_id().filter(|_| kind.starts_with("image/")) {
            Some(id) => copy.inline().cid(pass.value(id)),
            None => copy.attachment(format!("{}.{extension}", edited(&stem, &pass.aside(&stem)))),
        }))
    }
}

/// The media type, the extension and the content of an attachment's copy.
fn inspect(
    part: &MessagePart,
    name: &str,
    depth: usize,
    pass: &mut Pass,
) -> Result<(&'static str, &'static str, BodyPart<'static>)> {
    let extension = name.rsplit_once('.').map_or(String::new(), |(_, extension)| extension.to_lowercase());
    let bytes = part.contents();
    let plain = |text: &str, pass: &mut Pass| {
        let (kind, extension) = if extension == "csv" { ("text/csv", "csv") } else { ("text/plain", "txt") };
        Ok((kind, extension, edited(text, &pass.body(text)).into()))
    };
    match (&part.body, Kind::of(bytes).or(Kind::named(&extension))) {
        (PartType::Message(inner), _) => {
            Ok(("message/rfc822", "eml", written(message(inner, depth + 1, pass)?).into()))
        }
        (_, Some(Kind::Mail)) => {
            Ok(("message/rfc822", "eml", written(message(&parsed(bytes)?, depth + 1, pass)?).into()))
        }
        (PartType::Html(html), _) => {
            Ok(("text/html", "html", page::rewrite(html, pass, |pass, text| pass.body(text))?.into()))
        }
        (PartType::Text(text), None)
            if ["plain", "csv", "markdown"].contains(&&*subtype(part).to_lowercase()) =>
        {
            plain(text, pass)
        }
        (_, None)
            if ["txt", "csv"].contains(&&*extension)
                && let Ok(text) = str::from_utf8(bytes) =>
        {
            plain(text, pass)
        }
        (_, Some(Kind::OpenDocument)) => {
            let mut own = Pass::default();
            crate::walk(Kind::OpenDocument, bytes, &mut own).and_then(|_| plain(&own.reading.body, pass))
        }
        (_, Some(kind)) => {
            let media = match kind {
                Kind::Word => "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
                Kind::Pdf => "application/pdf",
                _ => "text/html; charset=utf-8",
            };
            Ok((media, kind.extensions()[0], crate::walk(kind, bytes, pass)?.into()))
        }
        (_, None) => match pictures::bare(bytes).filter(|_| pass.keeps_pictures) {
            Some(bare) if bare[0] == 0xff => Ok(("image/jpeg", "jpg", bare.into())),
            Some(bare) => Ok(("image/png", "png", bare.into())),
            None => Err(obstacle(bytes)
                .unwrap_or("this is of another kind; save it, and name it as an input")
                .into()),
        },
    }
}

fn parsed(bytes: &[u8]) -> Result<Message<'_>> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    if bytes.trim_ascii_end().contains(&b'\r') && !bytes.trim_ascii_end().contains(&b'\n') {
        return Err(
            "the lines of this mail end in a bare carriage return; convert it with `mac2unix FILE`".into()
        );
    }
    let has_headers = |message: &Message| message.headers().iter().any(|header| !header.name.is_other());
    MessageParser::new()
        .parse(bytes)
        .filter(has_headers)
        .ok_or_else(|| "this is no mail, as it has no headers; give --from text to read it as it is".into())
}

fn written(copy: Copy) -> Vec<u8> {
    let mut bytes = Vec::new();
    copy.write_part(&mut bytes);
    bytes
}

pub(crate) fn walk(bytes: &[u8], pass: &mut Pass) -> Result<Vec<u8>> {
    let copy = message(&parsed(bytes)?, 0, pass)?;
    Ok(if pass.writes() { written(copy) } else { Vec::new() })
}
