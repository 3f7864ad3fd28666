//! The language of a record, and its country, by its commonest words.

pub(crate) use held_rules::months::Language;

/// The countries whose names and dates are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Country {
    Britain,
    America,
    Germany,
    Spain,
    Brazil,
    Portugal,
}

/// This many words are enough to tell.
const SAMPLE: usize = 2000;

#[rustfmt::skip]
const LANGUAGES: [(Country, &str); 4] = [
    (Country::Britain, "the and of was is that with for he she his her on at by had said to from it"),
    (Country::Germany, "der die und den von mit ist wurde nicht ein eine im am auf sie er hat bei zu dem herr frau aus"),
    (Country::Spain, "el los las del y en una con fue su al lo es le dijo años señor señora pero ella él un la hay"),
    (Country::Brazil, "o os do da dos das e em uma um com foi não ao na pelo pela é disse anos ela ele seu sua à"),
];
/// Each country shares its language with the one before it, and has the words of the second list where that has the first.
#[rustfmt::skip]
const SIBLINGS: [(Country, Country, [&str; 2]); 2] = [
    (Country::Britain, Country::America, [
        "£ nhs postcode constable pc centre colour neighbour offence defence licence flat solicitor mobile gp lorry crown",
        "$ ssn zip sheriff deputy trooper center color neighbor offense defense license apartment attorney county 911 interstate",
    ]),
    (Country::Brazil, Country::Portugal, [
        "$ cpf cnpj cep rg reais delegacia delegado bairro celular ônibus você fato equipe registro contato boletim pm rodovia",
        "€ nif euros esquadra psp gnr freguesia concelho telemóvel autocarro facto equipa registo contacto arguido utente morada lisboa",
    ]),
];

impl Country {
    pub fn of(text: &str) -> Self {
        let words = text.split(|c: char| !c.is_alphanumeric()).chain(text.matches(['£', '$', '€']).take(1));
        let words = Vec::from_iter(words.filter(|word| !word.is_empty()).take(SAMPLE).map(str::to_lowercase));
        let count = |list: &str| words.iter().filter(|word| list.split(' ').any(|own| own == *word)).count();
        let first = LANGUAGES
            .iter()
            .min_by_key(|(_, list)| std::cmp::Reverse(count(list)))
            .map_or(Self::Britain, |found| found.0);
        let sibling =
            SIBLINGS.iter().find(|(own, _, [ours, theirs])| *own == first && count(theirs) > count(ours));
        sibling.map_or(first, |&(_, sibling, _)| sibling)
    }

    pub fn language(self) -> Language {
        match self {
            Self::Britain | Self::America => Language::English,
            Self::Germany => Language::German,
            Self::Spain => Language::Spanish,
            Self::Brazil | Self::Portugal => Language::Portuguese,
        }
    }
}
