//! Files of rules. All names are fictional.

use held_rules::Rules;

fn load(rules: &str, list: &[u8]) -> Result<Rules, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("rules.toml"), rules).unwrap();
    std::fs::write(folder.path().join("list.txt"), list).unwrap();
    Rules::load(&folder.path().join("rules.toml")).map_err(|error| error.to_string())
}

/// The sure matches, which are the same once the rules were stored.
fn found<'a>(rules: &Rules, text: &'a str) -> Vec<&'a str> {
    let (stored, hashes) = rules.store();
    assert_eq!(Rules::restore(stored, &hashes).unwrap().find(text), rules.find(text));
    rules.find(text).into_iter().filter(|one| !one.is_doubtful).map(|one| &text[one.bytes]).collect()
}

fn rule(lines: &str) -> Rules {
    load(&format!("[[rule]]\nlabel = 'X'\n{lines}"), b"").unwrap()
}

#[test]
fn a_list_matches_whole_tokens_however_it_was_saved() {
    let list = "\u{feff}Zoë Quill\r\n\r\n  \"Marrow, Bo\"\r\nO'Hara;;\r\nZoë\r\n";
    let wide = Vec::from_iter(list.encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [list.as_bytes(), &wide] {
        let rules = load("[[rule]]\nlabel = 'X'\nlist = 'list.txt'", bytes).unwrap();
        let text = "ZOE\n QUILL, Zoella, zoe\u{308} Quills, Mar-\nrow,Bo and O’Hara";
        assert_eq!(found(&rules, text), ["ZOE\n QUILL", "zoe\u{308}", "Mar-\nrow,Bo", "O’Hara"]);
    }
}

#[test]
fn a_list_finds_what_a_naive_search_does() {
    for mut rng in (0..300).map(fastrand::Rng::with_seed) {
        let mut words =
            |most| Vec::from_iter((0..rng.usize(1..most)).map(|_| ["a", "b", "c"][rng.usize(..3)])).join(" ");
        let (entries, text) = ([words(5), words(5), words(4)], words(30));
        let rules = rule(&format!("words = {entries:?}"));
        let mut expected: Vec<std::ops::Range<usize>> = Vec::new();
        for start in 0..text.len() {
            let end = entries
                .iter()
                .filter(|entry| text[start..].starts_with(*entry))
                .map(|entry| start + entry.len())
                .max();
            expected.extend(
                end.filter(|&end| expected.iter().all(|earlier| earlier.end < end)).map(|end| start..end),
            );
        }
        assert_eq!(Vec::from_iter(rules.find(&text).into_iter().map(|one| one.bytes)), expected);
    }
}

#[test]
fn a_pattern_is_narrowed_checked_and_held_to_its_neighbourhood() {
    assert_eq!(
        found(&rule(r"pattern = '^Case (?<entity>\d+)$'"), "Case 7\r\nCase 8 x\r\nCase 9"),
        ["7", "9"]
    );
    assert_eq!(found(&rule(r"pattern = ',(?<entity>\d),'"), ",1,2,"), ["1", "2"]);
    let card = rule("pattern = '\\d{4}( ?\\d{4}){3}'\ncheck = 'luhn'\nnear = ['Cartão']");
    assert_eq!(found(&card, "cartao 2024 4111 1111 1111 1111 4111 1111 1111 1112"), ["4111 1111 1111 1111"]);
    assert_eq!(found(&card, "4111111111111111 (CARTÃO)").len(), 1);
    assert!(found(&card, &format!("cartão{} 4111111111111111", " é".repeat(30))).is_empty());
}

#[test]
fn the_earlier_of_two_rules_wins_and_nested_matches_stay() {
    let text = "[[rule]]\nlabel='A'\nwords=['Quill Road']\n[[rule]]\nlabel='B'\nwords=['Ada Quill']\n[[rule]]\nlabel='C'\nwords=['Road']";
    assert_eq!(found(&load(text, b"").unwrap(), "Ada Quill Road"), ["Quill Road", "Road"]);
}

#[test]
fn never_is_about_whole_texts() {
    let rules = load("never = ['Judge Quill']\nnever_list = 'list.txt'", b"Harwick").unwrap();
    assert_eq!(
        ["JUDGE  QUILL", "harwick", "Judge", "Quill"].map(|text| rules.forbids(text)),
        [true, true, false, false]
    );
    assert_eq!(rules.forbidden("Zoë, Judge Quill, Harwick"), [5..16, 18..25]);
}

#[test]
fn a_mistake_is_named_with_its_line_and_its_remedy() {
    for (lines, line, remedy) in [
        ("lable = 'X'", 2, "choose from: label"),
        ("words = ['a']", 1, "add one"),
        ("label = 'X'", 1, "give it a `list`"),
        ("label = 'X'\npattern = \"\\d\"", 3, "single quotes"),
        ("label = 'X'\npattern = \"\\bx\"", 3, "single quotes"),
        ("label = 'X'\npattern = '(a'", 3, "unclosed group"),
        ("label = 'X'\npattern = '(?<=a)b'", 3, "(?<entity>"),
        ("label = 'X'\npattern = 'a*'", 3, "write +"),
        ("label = 'X'\npattern = 'a'\ncheck = 'lun'", 4, "choose from: luhn"),
        ("label = 'X'\npattern = 'a'\nnever = ['b']", 4, "above the first"),
        ("label = 'X'\npattern = 'a'\nwords = ['b']", 3, "two rules"),
        ("label = 'X'\nlist = 'lost.txt'", 3, "check the path"),
        ("label = 'X'\nlist = ['a']", 3, "`words`"),
        ("label = 'X'\nwords = 'a'", 3, "brackets"),
        ("label = 'X'\nwords = [' ']", 3, "give it an entry"),
        ("label = “X”", 2, "straight quotes"),
        ("label = 'X'\nlist = 'list.txt'", 2, "save the file as UTF-8"),
    ] {
        let message = load(&format!("[[rule]]\n{lines}"), b"Ada\nZo\xeb").err().unwrap();
        assert!(
            message.contains(&format!(", line {line}: ")) && message.contains(remedy),
            "{lines}: {message}"
        );
    }
}
