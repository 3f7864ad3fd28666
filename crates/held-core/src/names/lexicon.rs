//! The few words that stand around names in the commoner languages, folded. Training adds the titles that its groups show.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// What a title says of its bearer. Two that contradict each other are two people.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Address {
    /// Mr, Herr, Sr.
    Male,
    /// Ms, Frau, Sra.
    Female,
    /// Mrs, where the language has a Miss beside it.
    Married,
    /// Miss
    Unmarried,
    /// There is no title, or one like Dr.
    #[default]
    Unknown,
}

impl Address {
    /// Whether one person cannot be called both.
    pub fn contradicts(self, other: Self) -> bool {
        use Address::{Female, Male, Unknown};
        let is_open = |one, other| one == Unknown || (one == Female && other != Male);
        self != other && !is_open(self, other) && !is_open(other, self)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Title(Address),
    /// An article or a preposition, which people write or leave out.
    Particle,
    /// It says nothing of who is meant, also where a sentence starts with it.
    Epithet,
    /// After a name it tells a son from his father. It holds the spelling under which it is compared.
    Generation(&'static str),
    /// Before a name it makes another place.
    Direction(&'static str),
}

const MALE: &str = "mr mister sir lord master uncle brother father king prince duke herr herrn hr senhor sr dom tio senor don \
    monsieur signor signore sig dhr meneer heer pan pana panu panem bay господин господина";
const FEMALE: &str = "ms madam madame mme lady dame aunt sister mother queen princess frau senhora sra dona dra doutora \
    doctora tia senora signora mevrouw mevr mw pani bayan госпожа госпожи delegada juiza jueza";
const MARRIED: &str = "mrs missus widow";
const UNMARRIED: &str = "miss mademoiselle mlle fraulein senhorita senorita srta signorina";
const RANKS: &str = "dr doctor prof professor judge justice magistrate officer constable pc detective det sergeant sgt \
    inspector insp deputy sheriff trooper chief agent lieutenant lt captain capt major colonel col general gen corporal \
    cpl private pvt commander admiral president senator sen governor gov mayor minister rev reverend pastor parson bishop \
    cardinal hon nurse attorney doktor richter richterin kommissar kommissarin hauptkommissar hauptkommissarin zeuge zeugin \
    doutor delegado juiz sargento soldado cabo tenente capitao coronel deputado deputada senador senadora presidente \
    ministro ministra padre agente juez teniente capitan comisario docteur maitre juge dott dottor dottore avv";
const PARTICLES: &str = "the a an of and de da do das dos e o os as del la las los el y di della le les du des van von der \
    den dem die zu ten ter und al bin ibn";
const EPITHETS: &str = "old young poor little dear good honest late";
/// Each line has the spellings of one word.
const GENERATIONS: [&str; 6] = ["jr junior jun filho hijo", "senior snr", "neto", "sobrinho", "ii", "iii"];
const DIRECTIONS: [&str; 5] = [
    "new nova novo nueva nuevo neu",
    "north northern nord",
    "south southern sud",
    "east eastern ost",
    "west western",
];

static KINDS: LazyLock<FxHashMap<&str, Kind>> = LazyLock::new(|| {
    let first = |spellings: &'static str| spellings.split(' ').next().unwrap_or(spellings);
    let lists = [
        (MALE, Kind::Title(Address::Male)),
        (FEMALE, Kind::Title(Address::Female)),
        (MARRIED, Kind::Title(Address::Married)),
        (UNMARRIED, Kind::Title(Address::Unmarried)),
        (RANKS, Kind::Title(Address::Unknown)),
        (PARTICLES, Kind::Particle),
        (EPITHETS, Kind::Epithet),
    ];
    let lists = (lists.into_iter())
        .chain(GENERATIONS.map(|spellings| (spellings, Kind::Generation(first(spellings)))))
        .chain(DIRECTIONS.map(|spellings| (spellings, Kind::Direction(first(spellings)))));
    lists.flat_map(|(words, kind)| words.split(' ').map(move |word| (word, kind))).collect()
});

pub(super) fn kind(folded: &str) -> Option<Kind> {
    KINDS.get(folded).copied()
}
