//! What a part of a Word file refers to, and what becomes of that.

use std::collections::HashSet;

use indexmap::IndexMap;
use quick_xml::escape::escape;

use crate::markup::package::Package;
use crate::markup::xml::{DECLARATION, Xml};
use crate::pass::Result;

/// The parts that are XML of Word's own, all of which is looked at.
const INSPECTED: &str = "officeDocument header footer footnotes endnotes comments commentsExtended styles numbering settings fontTable theme";
/// A link whose target is gone leads here.
const NOWHERE: &str = "about:blank";

#[derive(PartialEq)]
pub(super) enum Fate {
    Inspected,
    Link,
    Picture,
    /// It shows something that we cannot read, and is removed.
    Foreign(&'static str),
    /// Nobody sees it, and it is removed.
    Unseen,
}

pub(super) struct Relation {
    kind: String,
    /// The last word of that.
    pub role: String,
    pub target: String,
    /// The name that the target has in the package. It is empty for one outside it.
    pub part: String,
}

pub(super) struct Relations {
    file: String,
    pub all: IndexMap<String, Relation>,
}

impl Relation {
    pub fn fate(&self) -> Fate {
        match &*self.role {
            "hyperlink" => Fate::Link,
            "image" => Fate::Picture,
            role if !self.part.is_empty() && INSPECTED.split(' ').any(|own| own == role) => Fate::Inspected,
            "chart" | "chartEx" => Fate::Foreign("a chart"),
            "diagramData" => Fate::Foreign("a SmartArt diagram"),
            "oleObject" | "package" | "control" => Fate::Foreign("an embedded object"),
            "aFChunk" | "subDocument" => {
                Fate::Foreign("an embedded document; open the file in Word and save it, which takes that in")
            }
            _ => Fate::Unseen,
        }
    }
}

/// The name of the part that a `target` means, as seen from a `folder`.
fn resolve(folder: &str, target: &str) -> String {
    let mut steps = Vec::from_iter(folder.split('/').filter(|_| !target.starts_with('/')));
    for step in target.split('/') {
        match step {
            ".." => _ = steps.pop(),
            _ => steps.push(step),
        }
    }
    steps.retain(|&step| !["", "."].contains(&step));
    steps.join("/")
}

impl Relations {
    /// Those of the `part` with this name, or of the package if it is empty.
    pub fn of(part: &str, package: &mut Package) -> Result<Self> {
        let (folder, name) = part.rsplit_once('/').unwrap_or(("", part));
        let file = resolve(folder, &format!("_rels/{name}.rels"));
        let mut all = IndexMap::new();
        if let Some(xml) = package.text(&file)?.map(Xml::parse).transpose()? {
            for node in xml.children(0).filter(|&node| xml.name(node) == "Relationship") {
                let [id, kind, target, mode] = ["Id", "Type", "Target", "TargetMode"]
                    .map(|key| xml.attribute(node, key).unwrap_or_default().into_owned());
                let role = kind.rsplit('/').next().unwrap_or_default().to_owned();
                let part = if mode == "External" { String::new() } else { resolve(folder, &target) };
                all.insert(id, Relation { kind, role, target, part });
            }
        }
        Ok(Self { file, all })
    }

    /// The name and the role of each part that is inspected.
    pub fn inspected(&self) -> impl Iterator<Item = (String, String)> + use<> {
        let inspected = self.all.values().filter(|one| one.fate() == Fate::Inspected);
        Vec::from_iter(inspected.map(|one| (one.part.clone(), one.role.clone()))).into_iter()
    }

    /// Its file, with the inspected parts and the others that are still `used`. Links that are `cut` lose their target.
    pub fn written(&self, used: &HashSet<String>, cut: &HashSet<String>) -> (String, Vec<u8>) {
        let mut xml = format!(
            r#"{DECLARATION}<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">"#
        );
        for (id, one) in
            self.all.iter().filter(|(id, one)| one.fate() == Fate::Inspected || used.contains(*id))
        {
            let mode = if one.fate() == Fate::Link { r#" TargetMode="External""# } else { "" };
            let [id, kind, target] =
                [id.as_str(), &one.kind, if cut.contains(id) { NOWHERE } else { &one.target }].map(escape);
            xml += &format!(r#"<Relationship Id="{id}" Type="{kind}" Target="{target}"{mode}/>"#);
        }
        (self.file.clone(), (xml + "</Relationships>").into_bytes())
    }
}
