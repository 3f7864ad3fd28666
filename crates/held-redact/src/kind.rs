//! What sort of thing a mask hides. Users name their labels freely, so this is a guess from the label and the text.

use std::collections::HashMap;
use std::sync::LazyLock;

use held_core::names::{Part, folded, part};

/// It decides which parts of a name are sought on their own, and what a surrogate looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Kind {
    Person,
    Place,
    Street,
    Organisation,
    Date,
    /// A number or an address.
    Code,
    Other,
}

/// A name of more words is a phrase.
pub(crate) const LONGEST_NAME: usize = 6;

/// Words of labels. The first line that has one decides, so that `ID_PATIENT` and `NAME_HOSPITAL` are no people.
#[rustfmt::skip]
const LABEL_WORDS: [(Kind, &str); 7] = [
    (Kind::Other, "age edad idade alter sex sexo gender title profession profesion profissao beruf familiares otros misc dem norp \
        quantity money statute provision precedent law event product weapon"),
    (Kind::Date, "date dates datetime dob time fecha fechas data datum geburtsdatum"),
    (Kind::Code, "id code number num no numero nummer zip postcode plz cep phone fax telefono telefone telefon email mail correo url \
        ip iban card plate placa aktenzeichen"),
    (Kind::Street, "street address calle direccion rua endereco morada strasse adresse anschrift"),
    (Kind::Organisation, "org organisation organization organizacao organizacion company empresa firma hospital institucion \
        institution centro court"),
    (Kind::Place, "loc location place gpe fac city town state country local lugar territorio pais ciudad cidade ort stadt land"),
    (Kind::Person, "per pers person people name pessoa persona nome nombre patient paciente doctor arzt staff officer victim \
        suspect witness judge lawyer petitioner respondent vitima suspeito testemunha"),
];

impl Kind {
    /// For a `text` under a label with this `path`, whose root says most.
    pub fn of(path: &[String], text: &str) -> Self {
        path.iter().find_map(|label| Self::of_label(label)).unwrap_or_else(|| Self::of_text(text))
    }

    /// If the `label` has a word that tells.
    pub fn of_label(label: &str) -> Option<Self> {
        static RANKS: LazyLock<HashMap<&str, usize>> = LazyLock::new(|| {
            let lines = LABEL_WORDS.iter().enumerate().rev();
            lines
                .flat_map(|(rank, (_, words))| words.split_whitespace().map(move |word| (word, rank)))
                .collect()
        });
        let label = folded(&label.replace(' ', "_"));
        label
            .split(|c: char| !c.is_alphabetic())
            .filter_map(|word| RANKS.get(word))
            .min()
            .map(|&rank| LABEL_WORDS[rank].0)
    }

    fn of_text(text: &str) -> Self {
        let is_name =
            |word: &str| !word.starts_with(char::is_lowercase) || part(&folded(word)) == Part::Particle;
        if text.contains(|c: char| c.is_numeric() || c == '@') {
            if text.chars().filter(|c| c.is_numeric()).count() >= 4 { Self::Code } else { Self::Other }
        } else if text.split_whitespace().nth(LONGEST_NAME).is_none() && text.split_whitespace().all(is_name)
        {
            Self::Person
        } else {
            Self::Other
        }
    }
}
