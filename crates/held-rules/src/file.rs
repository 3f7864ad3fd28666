//! Reads a file of rules. Every mistake is named with its line and its remedy.

use std::path::Path;

use held_core::document::label_problem;
use held_core::error::quoted;
use held_core::{Error, Place, Result};
use held_formats::read::Source;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::Rules;
use crate::checks::Check;
use crate::list::{Entries, List};
use crate::rule::{Rule, Sought, compile};

const FILE_KEYS: [&str; 3] = ["never", "never_list", "rule"];
const RULE_KEYS: [&str; 6] = ["label", "list", "words", "pattern", "check", "near"];
/// Parsing takes many times a file's size. Lists have no limit.
const LARGEST_FILE: usize = 16 << 20;
/// Each rule is a pass over the text.
const MOST_RULES: usize = 1000;

type Value<'a> = Spanned<DeValue<'a>>;

struct File<'a> {
    place: Place,
    text: &'a str,
    folder: &'a Path,
}

pub(crate) fn read(path: &Path) -> Result<Rules> {
    if path.as_os_str().is_empty() {
        return Err(Place::file("rules:")
            .error("this names no file; write rules:FILE or rules:builtin, with no space"));
    }
    let source = Source::open(path)?;
    let place = source.place().at(0);
    let text = &source.into_text()?;
    if text.len() > LARGEST_FILE {
        let limit = LARGEST_FILE >> 20;
        return Err(place.error(format!(
            "this is larger than the limit of {limit} MB; move its words into a `list` file"
        )));
    }
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut file = File { place, text, folder };
    let table = DeTable::parse(text).map_err(|problem| file.syntax_error(&problem))?;
    file.rules(table.get_ref())
}

impl File<'_> {
    fn error<T>(&self, at: &Spanned<T>, problem: impl std::fmt::Display) -> Error {
        self.place.at_byte(self.text.as_bytes(), at.span().start).error(problem)
    }

    fn syntax_error(&self, problem: &toml::de::Error) -> Error {
        let place = self.place.at_byte(self.text.as_bytes(), problem.span().map_or(0, |span| span.start));
        let line = self.text.lines().nth(place.line as usize - 1).unwrap_or_default();
        let remedy = match problem.message() {
            _ if line.contains(['“', '”', '„', '‘']) => "write straight quotes, not curly ones",
            _ if line.matches('\'').count() % 2 == 1 && !line.contains('"') => {
                r#"close each quote, and write a name with an apostrophe between double quotes, as in "O'Neill""#
            }
            message if message.contains("escape") || message.contains("unicode") => {
                r"write a pattern or a path between single quotes, as in pattern = '\d{4}'"
            }
            message if message.contains("duplicate") => "start each rule with a line [[rule]]",
            _ => r#"write [[rule]], and under it lines such as label = "OFFICER" and list = "officers.txt""#,
        };
        place.error(format!("{}; {remedy}", problem.message().trim_end()))
    }

    fn check_keys(&self, table: &DeTable, known: &[&str]) -> Result<()> {
        let Some(key) = table.keys().find(|key| !known.contains(&&**key.get_ref())) else { return Ok(()) };
        let name = &**key.get_ref();
        let remedy = match name {
            _ if RULE_KEYS.contains(&name) => "write a line [[rule]] above it".into(),
            _ if FILE_KEYS.contains(&name) => "move it above the first [[rule]]".into(),
            _ => format!("choose from: {}", known.join(", ")),
        };
        Err(self.error(key, format!("there is no key {} here; {remedy}", quoted(name))))
    }

    fn rules(&mut self, table: &DeTable) -> Result<Rules> {
        self.check_keys(table, &FILE_KEYS)?;
        let never = self.entries(table.get("never"), table.get("never_list"))?;
        let rules = match table.get("rule").map(|value| (value, value.get_ref())) {
            None if never.entries() == 0 => {
                let remedy = r#"write [[rule]], and under it label = "OFFICER" and list = "officers.txt""#;
                return Err(self.place.error(format!("this has no rule; {remedy}")));
            }
            None => Vec::new(),
            Some((_, DeValue::Array(rules))) if rules.len() > MOST_RULES => {
                let problem =
                    format!("there are more than the limit of {MOST_RULES} rules; join some in a `list`");
                return Err(self.error(&rules[MOST_RULES], problem));
            }
            Some((_, DeValue::Array(rules))) => {
                rules.iter().map(|rule| self.rule(rule)).collect::<Result<_>>()?
            }
            Some((value, _)) => return Err(self.error(value, "write [[rule]], with two brackets")),
        };
        Ok(Rules { rules, has_builtin: false, never })
    }

    fn rule(&mut self, rule: &Value) -> Result<Rule> {
        let DeValue::Table(table) = rule.get_ref() else {
            return Err(self.error(rule, "start each rule with a line [[rule]]"));
        };
        self.check_keys(table, &RULE_KEYS)?;
        let missing = || self.error(rule, r#"this rule has no label; add one, as in label = "OFFICER""#);
        let written = table.get("label").ok_or_else(missing)?;
        let label = self.string(written)?.trim().to_owned();
        label_problem(&label).map_or(Ok(()), |problem| Err(self.error(written, problem)))?;
        let sought = match ["pattern", "words", "list"].map(|key| table.get(key)) {
            [Some(pattern), None, None] => Sought::Pattern(
                compile(self.string(pattern)?).map_err(|problem| self.error(pattern, problem))?,
            ),
            [Some(pattern), ..] => {
                return Err(
                    self.error(pattern, "this rule has both a pattern and words; make two rules of it")
                );
            }
            [None, words, list] => {
                let missing =
                    || self.error(rule, "this rule finds nothing; give it a `list`, `words` or a `pattern`");
                let first = list.or(words).ok_or_else(missing)?;
                Sought::List(self.some_entries(first, words, list)?)
            }
        };
        let check = |name| Check::named(self.string(name)?).map_err(|problem| self.error(name, problem));
        let check = table.get("check").map(check).transpose()?;
        let near = table.get("near").map(|near| self.some_entries(near, Some(near), None)).transpose()?;
        Ok(Rule { label, sought, check, near })
    }

    fn string<'v>(&self, value: &'v Value) -> Result<&'v str> {
        let written = &self.text[value.span()];
        let problem = || format!("{} is not one text; write one, between quotes", quoted(written));
        value.get_ref().as_str().ok_or_else(|| self.error(value, problem()))
    }

    fn some_entries(&mut self, at: &Value, words: Option<&Value>, list: Option<&Value>) -> Result<List> {
        let entries = Some(self.entries(words, list)?).filter(|list| list.entries() > 0);
        entries.ok_or_else(|| self.error(at, "this list is empty; give it an entry, or take it out"))
    }

    /// Those of a key that holds `words`, and of one that names a `list`.
    fn entries(&mut self, words: Option<&Value>, list: Option<&Value>) -> Result<List> {
        let mut entries = Entries::default();
        if let Some(words) = words {
            let remedy =
                r#"write these in brackets, as in ["one", "two"]; only `list` and `never_list` take a file"#;
            for word in words.get_ref().as_array().ok_or_else(|| self.error(words, remedy))? {
                entries.add(self.string(word)?).map_err(|problem| self.error(word, problem))?;
            }
        }
        if let Some(list) = list {
            if list.get_ref().is_array() {
                return Err(self.error(
                    list,
                    r#"this names one file, as in "officers.txt"; words go under `words` or `never`"#,
                ));
            }
            let path = self.folder.join(self.string(list)?);
            let remedy =
                |problem| self.error(list, format!("{problem} (it is taken from the folder of the rules)"));
            let mut source = Source::open(&path).map_err(remedy)?;
            while let Some(line) = source.next_line()? {
                entries.add(unquoted(line.trim())).map_err(|problem| source.place().error(problem))?;
            }
        }
        Ok(entries.into_list())
    }
}

/// A spreadsheet saves "Quill, Ada" between quotes, and may add empty cells.
fn unquoted(line: &str) -> &str {
    let line = line.trim_end_matches([',', ';', '\t']);
    line.strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .filter(|rest| !rest.contains('"'))
        .unwrap_or(line)
}
